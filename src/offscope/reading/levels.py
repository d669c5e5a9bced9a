"""Readings, and the *level* in which they are given.

A level is a method's scope score on a scale that all methods share: 0 is the weak end (5th
percentile) of new in-scope messages, and 1 is a typical one. It knows nothing of a threshold.
"""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from offscope.support.arrays import Floats


@dataclass(slots=True)
class Readings:
    """Messages as they were read, by column.

    Attributes:
        texts: Cleaned.
        best: The likeliest intent's index.
        intents, vectors: As in `Scores`, for each message's request without its history.
        requests: By row, a message less its asides, where it has several clauses.
        weak_parts: By row, the clause that held the level down.
        alone: By row, the level and the intent without the history, where there was one.
        doubted: The rows that score as in scope, but are another kind of request.
        follow_ups: The rows that have no meaning without their history.
        steering: The rows that only call for a person, for help, or to call something off.
        small_talk: Those, and bare greetings, thanks and goodbyes.
        gaps: (n, intents): how far each intent's level lies under the best one's.
        subjects: By row, the gaps and vector of the turn that shows a follow-up's intent best.
        answers: (n, intents), if some only answer the bot: a message's level as such an answer.
    """

    texts: list[str]
    levels: list[float]
    best: list[int]
    intents: Floats
    vectors: Floats
    requests: dict[int, str] = field(default_factory=dict)
    weak_parts: dict[int, str] = field(default_factory=dict)
    alone: dict[int, tuple[Any, Any]] = field(default_factory=dict)
    doubted: set[int] = field(default_factory=set)
    follow_ups: set[int] = field(default_factory=set)
    steering: set[int] = field(default_factory=set)
    small_talk: set[int] = field(default_factory=set)
    gaps: Floats = field(default_factory=lambda: np.empty((0, 0)))
    subjects: dict[int, tuple[Floats, Floats]] = field(default_factory=dict)
    answers: Floats | None = None

    def update(self, rows: list[int], other: "Readings") -> None:
        """Put the readings of `other`, which had no histories, in the places `rows`."""
        for row, level, best in zip(rows, other.levels, other.best, strict=True):
            self.levels[row], self.best[row] = level, best
        self.intents[rows], self.vectors[rows] = other.intents, other.vectors
        self.requests.update((rows[place], text) for place, text in other.requests.items())
        self.weak_parts.update((rows[place], text) for place, text in other.weak_parts.items())
        self.doubted.update(rows[place] for place in other.doubted)
        self.steering.update(rows[place] for place in other.steering)
        self.small_talk.update(rows[place] for place in other.small_talk)


def squash(level: float) -> float:
    """Into (-1, 1), slowly enough at both ends to make no ties."""
    return level / math.hypot(1.0, level)


def squash_all(levels: Floats) -> Floats:
    return levels / np.hypot(1.0, levels)


def blend(own: float, other: float, share: float) -> float:
    """The level `share` of the way from `own` to `other`, squashed so that no extreme dominates."""
    mixed = (1 - share) * squash(own) + share * squash(other)
    return mixed / math.sqrt(max(1 - mixed * mixed, 1e-24))
