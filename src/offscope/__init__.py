"""offscope knows when a message is not for your bot."""

from typing import TYPE_CHECKING, Any

from offscope.errors import OffscopeError
from offscope.verdict import Explanation, Verdict

if TYPE_CHECKING:
    from offscope.detector import Detector

__all__ = ["Detector", "Explanation", "OffscopeError", "Verdict"]


def __getattr__(name: str) -> Any:
    # Detector brings NumPy with it, which `offscope --help` should not wait for.
    if name == "Detector":
        from offscope.detector import Detector

        return Detector
    raise AttributeError(f"module 'offscope' has no attribute {name!r}")
