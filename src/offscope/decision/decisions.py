"""Verdicts in columns, until someone asks for them one by one."""

from dataclasses import dataclass

from offscope.support.arrays import Bools, Floats, Ints
from offscope.verdict import Verdict


@dataclass(slots=True)
class Decisions:
    """The fields of `Verdict`, by column.

    Attributes:
        best: Indexes of `intents`.
        rivals: (messages, intents): the chance of each intent but the best.
        alternatives: By row, where there are any.
    """

    intents: list[str]
    in_scope: Bools
    best: Ints
    score: Floats
    small_talk: Bools
    unsure: Bools
    confidence: Floats
    rivals: Floats
    alternatives: dict[int, list[str]]

    def columns(self) -> dict[str, list]:
        """By the names of `Verdict`'s fields, and in their order."""
        return {
            "in_scope": self.in_scope.tolist(),
            "intent": list(map(self.intents.__getitem__, self.best.tolist())),
            "score": self.score.tolist(),
            "small_talk": self.small_talk.tolist(),
            "unsure": self.unsure.tolist(),
            "confidence": self.confidence.tolist(),
            "alternatives": [self.alternatives.get(row) or [] for row in range(len(self.best))],
        }

    def verdicts(self) -> list[Verdict]:
        return list(map(Verdict, *self.columns().values()))
