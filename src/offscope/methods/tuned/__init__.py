"""`kernel` on an encoder that is fine-tuned to the owner's intents."""

from offscope.methods.tuned.method import Tuned

__all__ = ["Tuned"]
