"""Verdicts in columns, until someone asks for them one by one."""

from dataclasses import dataclass

import numpy as np

from offscope.support.arrays import Bools, Floats, Ints
from offscope.verdict import Verdict

# Alternatives are offered once a rival has this chance, which on the small bots' traffic is so for
# just under a fifth of accepted messages. A user who is asked anyway may as well see lesser ones.
OFFERED_FROM, _LISTED_FROM = 0.035, 0.005
_MOST_ALTERNATIVES = 3


@dataclass(slots=True)
class Decisions:
    """The fields of `Verdict`, by column.

    Attributes:
        best: Indexes of `intents`.
        rivals: (messages, intents): the chance of each intent but the best.
    """

    intents: list[str]
    in_scope: Bools
    best: Ints
    score: Floats
    small_talk: Bools
    unsure: Bools
    confidence: Floats
    rivals: Floats

    def columns(self) -> dict[str, list]:
        """By the names of `Verdict`'s fields, and in their order."""
        return {
            "in_scope": self.in_scope.tolist(),
            "intent": list(map(self.intents.__getitem__, self.best.tolist())),
            "score": self.score.tolist(),
            "small_talk": self.small_talk.tolist(),
            "unsure": self.unsure.tolist(),
            "confidence": self.confidence.tolist(),
            "alternatives": self._alternatives(),
        }

    def verdicts(self) -> list[Verdict]:
        return list(map(Verdict, *self.columns().values()))

    def _alternatives(self) -> list[list[str]]:
        """A message that is plainly out of scope meant none of the intents."""
        found: list[list[str]] = [[] for _ in range(len(self.best))]
        rows = np.flatnonzero((self.in_scope | self.unsure) & (self.confidence <= 1 - OFFERED_FROM))
        chances = self.rivals[rows]
        offered = chances.max(axis=1) >= OFFERED_FROM
        rows, chances = rows[offered], chances[offered]
        for _ in range(_MOST_ALTERNATIVES if len(rows) else 0):
            top = np.arange(len(rows)), chances.argmax(axis=1)
            listed = chances[top] >= _LISTED_FROM
            for row, intent in zip(rows[listed].tolist(), top[1][listed].tolist(), strict=True):
                found[row].append(self.intents[intent])
            chances[top] = 0
        return found
