"""Checks against real neighbours: a browser, a gateway, frameworks. Run by `make integration`."""

import os

from tests.conftest import bank, detector, model, offscope
from tests.server.conftest import mock, serve, upstream

__all__ = ["bank", "detector", "mock", "model", "offscope", "serve", "upstream"]

# The frameworks would send traces, or ask for their latest version. Some read these on import.
os.environ |= {
    "LANGSMITH_TRACING": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "true",
    "OTEL_SDK_DISABLED": "true",
    "PYDANTIC_AI_NO_VERSION_CHECK": "1",
}
