"""The default method: a frozen sentence encoder and word features under a kernel classifier."""

from offscope.methods.kernel.method import Kernel

__all__ = ["Kernel"]
