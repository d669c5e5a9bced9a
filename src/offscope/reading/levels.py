"""Readings, and the *level* in which they are given.

A level is a method's scope score on a scale that all methods share: 0 is the weak end (5th
percentile) of new in-scope messages, and 1 is a typical one. It knows nothing of a threshold.
"""

import math
from dataclasses import dataclass, field

from offscope.support.arrays import Floats


@dataclass(slots=True)
class Readings:
    """Messages as they were read, by column.

    Attributes:
        texts: Normalised.
        best: The likeliest intent's index.
        intents, vectors: As in `Scores`, for each message without its history.
        weak_parts: By row, the part that held the level down.
        alone: By row, the level without the history, where there was one.
        follow_ups: The rows that plainly have no meaning without their history.
    """

    texts: list[str]
    levels: list[float]
    best: list[int]
    intents: Floats
    vectors: Floats
    weak_parts: dict[int, str] = field(default_factory=dict)
    alone: dict[int, float] = field(default_factory=dict)
    follow_ups: set[int] = field(default_factory=set)

    def rows(self, rows: slice) -> "Readings":
        columns = self.texts, self.levels, self.best, self.intents, self.vectors
        return Readings(*(column[rows] for column in columns))  # type: ignore[arg-type]


def squash(level: float) -> float:
    """Into (-1, 1), slowly enough at both ends to make no ties."""
    return level / math.hypot(1.0, level)


def blend(own: float, other: float, share: float) -> float:
    """The level `share` of the way from `own` to `other`, squashed so that no extreme dominates."""
    mixed = (1 - share) * squash(own) + share * squash(other)
    return mixed / math.sqrt(max(1 - mixed * mixed, 1e-24))
