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
# What each method that needs no intents is, when it is given documents.
WITH_DOCUMENTS = {
    "kernel": "offscope.methods.documents:Documented",
    "fast": "offscope.methods.fast.documented:FastDocumented",
}


def method_named(name: str, documents: bool = False) -> "type[Method]":
    if name not in METHODS:
        raise DataError(f"There is no method {name!r}. Choose from: {', '.join(METHODS)}.")
    if documents and name not in WITH_DOCUMENTS:
        raise DataError(
            f"The method {name} needs labelled examples of each intent, and cannot learn from "
            f"documents. Leave out --docs, or choose {' or '.join(WITH_DOCUMENTS)}."
        )
    module, _, attribute = (WITH_DOCUMENTS if documents else METHODS)[name].partition(":")
    return getattr(import_module(module), attribute)
