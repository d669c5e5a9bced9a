"""A lookup-table model taught by `kernel`: microseconds a message."""

from offscope.methods.fast.method import Fast

__all__ = ["Fast"]
