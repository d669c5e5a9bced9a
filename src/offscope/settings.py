"""The choices that training takes, apart from the data."""

from dataclasses import dataclass
from pathlib import Path

DEFAULT_FALSE_REJECT_RATE = 0.05


@dataclass(frozen=True)
class Settings:
    """How to train.

    Attributes:
        method: A key of `offscope.methods.METHODS`.
        encoder: A hub name or folder. None chooses by the examples' language.
        false_reject_rate: The share of in-scope messages that the threshold may reject.
        seed: Fixes every random choice.
        vectors: A fastText .vec file, for `gan`.
        checkpoints: A folder where long training keeps its finished stages, to resume from.
    """

    method: str = "kernel"
    encoder: str | None = None
    false_reject_rate: float = DEFAULT_FALSE_REJECT_RATE
    seed: int = 0
    vectors: Path | None = None
    checkpoints: Path | None = None
