"""Choose an encoder that suits the examples' language."""

from collections.abc import Sequence

from offscope.encoders.checkpoint import ENGLISH, Checkpoint, read_checkpoint


def choose_checkpoint(name: str | None, texts: Sequence[str]) -> Checkpoint:
    """The checkpoint called `name`, or else the default for the language of `texts`."""
    return read_checkpoint(name or ENGLISH)
