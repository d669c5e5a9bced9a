"""The methods, by name. Adding one is a new module and a line in `METHODS`."""

from importlib import import_module
from typing import TYPE_CHECKING

from offscope.errors import DataError

if TYPE_CHECKING:  # `offscope --help` reads the settings, and should not wait for NumPy
    from offscope.methods.protocol import Method

METHODS = {
    "kernel": "offscope.methods.kernel:Kernel",
    "fast": "offscope.methods.fast:Fast",
    "topics": "offscope.methods.topics:Topics",
    "tuned": "offscope.methods.tuned:Tuned",
    "gan": "offscope.methods.gan:Gan",
}


def method_named(name: str) -> "type[Method]":
    if name not in METHODS:
        raise DataError(f"There is no method {name!r}. Choose from: {', '.join(METHODS)}.")
    module, _, attribute = METHODS[name].partition(":")
    return getattr(import_module(module), attribute)
