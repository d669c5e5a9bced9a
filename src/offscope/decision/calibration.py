"""From a method's raw scores to a score in [0, 1] and a threshold with a stated error rate.

Between the two lies the *level*: the raw score on a scale that all methods share, where 0 is the
weak end (5th percentile) of new in-scope messages and 1 is a typical one.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from offscope.methods.settings import check_rate
from offscope.support.arrays import Floats
from offscope.support.state import State

EMPTY_LEVEL = -1e12  # scores exactly 0

_FEW_MESSAGES = 100


def to_score(level: float) -> float:
    """Rises with the level everywhere, and slowly enough at both ends to make no ties."""
    return 0.5 + 0.5 * level / math.hypot(1.0, level)


def blend(own: float, other: float, share: float) -> float:
    """The level `share` of the way from `own` to `other` in score, where no extreme dominates."""
    mixed = 2 * ((1 - share) * to_score(own) + share * to_score(other)) - 1
    return mixed / math.sqrt(max(1 - mixed * mixed, 1e-24))


def floor_for(count: int, unrelated: Floats, typical: float) -> float:
    """The lowest threshold that `count` in-scope messages may set, given `unrelated` phrases.

    Among few messages, one odd one could otherwise let everything through.
    """
    if count >= _FEW_MESSAGES:
        return -math.inf
    need = float(np.interp(count, [_FEW_MESSAGES / 3, _FEW_MESSAGES], [1, 0]))
    floor = float(np.quantile(unrelated, 0.5 + 0.4 * need))
    return floor + 0.1 * need * max(typical - floor, 0)


@dataclass(frozen=True)
class Scale:
    """level = (raw - zero) / unit."""

    zero: float
    unit: float

    @classmethod
    def fit(cls, held_out: Floats) -> Self:
        weak, typical = np.quantile(held_out, [0.05, 0.5])
        return cls(float(weak), float(max(typical - weak, 0.2 * abs(typical), 1e-6)))


@dataclass(frozen=True)
class Calibration:
    """The levels of in-scope messages that the model had not seen, and the rate to reject.

    `unrelated` are the levels of sample phrases on other subjects.
    `strictness` is how many times more live messages than these a threshold is known to reject.
    """

    levels: Floats
    unrelated: Floats
    rate: float
    strictness: float = 1.0

    @property
    def lowest_rate(self) -> float:
        """A new message falls below all n held-out ones once in n + 1 times."""
        return 1 / (len(self.levels) + 1)

    def threshold_level(self) -> float:
        """The split-conformal quantile, interpolated between the two nearest held-out levels."""
        if not len(self.levels):
            return 0.0
        quantile = float(np.quantile(self.levels, self.rate / self.strictness, method="weibull"))
        return max(
            quantile, floor_for(len(self.levels), self.unrelated, float(np.median(self.levels)))
        )

    def notes(self) -> list[str]:
        if self.rate >= self.lowest_rate:
            return []
        if not len(self.levels):
            return [
                "No example could be held out, so the threshold is a guess and supports no "
                "false-reject rate. Give each intent several examples."
            ]
        return [
            f"{len(self.levels)} held-out messages support a false-reject rate of "
            f"{self.lowest_rate:.1%} at best, not {100 * self.rate:g}%. That takes "
            f"{math.ceil(1 / self.rate) - 1} or more."
        ]

    def at_rate(self, rate: float) -> Self:
        check_rate(rate)
        return replace(self, rate=rate)

    def state(self) -> State:
        return State(
            {"rate": self.rate, "strictness": self.strictness},
            {"levels": self.levels, "unrelated": self.unrelated},
        )

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(state.arrays["levels"], state.arrays["unrelated"], **state.values)
