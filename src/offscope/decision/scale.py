"""From a method's raw scope score to a level (see `reading.levels`), and on to a score."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np

from offscope.methods.protocol import Method, Scorer, Scores
from offscope.reading.evidence import Scoring
from offscope.support.arrays import Floats

Level = TypeVar("Level", float, Floats)


def to_score(level: Level) -> Level:
    """In [0, 1], and rising with the level everywhere."""
    return 0.5 + 0.5 * level / (1 + level * level) ** 0.5


@dataclass(frozen=True)
class Scale:
    """level = (raw - zero) / unit."""

    zero: float
    unit: float

    @classmethod
    def fit(cls, held_out: Floats) -> Self:
        weak, typical = np.quantile(held_out, [0.05, 0.5])
        return cls(float(weak), float(max(typical - weak, 0.2 * abs(typical), 1e-6)))

    def levels(self, raw: Floats) -> Floats:
        return np.subtract(raw, self.zero, dtype=np.float64) / self.unit

    def applied_to(self, method: Method, score: Scorer | None = None) -> Scoring:
        """`method` on this scale, with its own scorer or else `score`."""
        score = score or method.score

        def scaled(texts: Sequence[str]) -> Scores:
            intents, raw, vectors = score(texts)
            return Scores(intents, self.levels(raw), vectors)

        can = method.abilities
        return Scoring(
            scaled, lambda found: method.gaps(found) / self.unit, can.instant, can.judges_clauses
        )
