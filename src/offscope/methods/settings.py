"""The choices that training takes, apart from the data."""

from dataclasses import dataclass
from numbers import Real
from pathlib import Path

from offscope.errors import DataError

DEFAULT_METHOD = "kernel"
DEFAULT_FALSE_REJECT_RATE = 0.05


def check_rate(rate: float) -> None:
    if not (isinstance(rate, Real) and 0 < rate < 1):
        raise DataError(
            f"The false-reject rate is a share between 0 and 1, like 0.05; got {rate!r}."
        )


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

    method: str = DEFAULT_METHOD
    encoder: str | None = None
    false_reject_rate: float = DEFAULT_FALSE_REJECT_RATE
    seed: int = 0
    vectors: Path | None = None
    checkpoints: Path | None = None

    def __post_init__(self) -> None:
        check_rate(self.false_reject_rate)
        if not 0 <= self.seed < 2**31:
            raise DataError(f"The seed is a whole number from 0 to {2**31 - 1}; got {self.seed}.")
