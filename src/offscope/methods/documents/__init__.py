"""`kernel` for an app with documents: it needs no examples, and learns from any that it gets."""

from offscope.methods.documents.method import Documented

__all__ = ["Documented"]
