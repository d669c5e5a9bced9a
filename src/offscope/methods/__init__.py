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
# What stands in for a method that is given documents, or only a few unlabelled questions.
VARIANTS = {
    ("kernel", "documents"): "offscope.methods.documents:Documented",
    ("fast", "documents"): "offscope.methods.fast.documented:FastDocumented",
    ("kernel", "questions"): "offscope.methods.documents.questions:Questions",
}


def method_named(name: str, variant: str = "") -> "type[Method]":
    if name not in METHODS:
        raise DataError(f"There is no method {name!r}. Choose from: {', '.join(METHODS)}.")
    if variant and (name, variant) not in VARIANTS:
        able = [method for method, source in VARIANTS if source == variant]
        raise DataError(
            f"The method {name} needs labelled examples of each intent, and cannot learn from "
            f"{variant}. Choose {' or '.join(able)}."
        )
    module, _, attribute = VARIANTS.get((name, variant), METHODS[name]).partition(":")
    return getattr(import_module(module), attribute)
