"""Checks against real neighbours: a browser, a gateway, frameworks. Run by `make integration`."""

from tests.conftest import bank, detector, model, offscope
from tests.server.conftest import serve

__all__ = ["bank", "detector", "model", "offscope", "serve"]
