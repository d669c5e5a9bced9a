"""The owner's examples, kept in the model: to quote in explanations, and to train on again."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np

from offscope.data.examples import Example, Turn
from offscope.data.training_set import TrainingSet
from offscope.encoders.int8_rows import Int8Rows
from offscope.support.arrays import Floats
from offscope.support.state import State
from offscope.verdict import Neighbour

_SOMETHING_SAID = Turn("user", "…")


class KeptExamples:
    def __init__(self, state: State) -> None:
        self._state = state

    @classmethod
    def build(cls, examples: Sequence[Example], data: TrainingSet, vectors: Floats) -> Self:
        """`vectors` has a row for each of `data.texts`, then for each of `data.negatives`."""
        quoted = [(example.text, example.intent) for example in data.originals]
        quoted += [(text, None) for text in data.negatives]
        # Training needs to know which rows are follow-ups and which share a conversation. It needs
        # neither what was said before nor the conversation's name, and both can be personal.
        names = sorted({e.dialogue for e in examples if e.dialogue is not None})
        numbers = {name: f"#{number:07}" for number, name in enumerate(names)}
        rows = [
            (
                e.text,
                e.intent,
                _has_spoken(e),
                numbers.get(e.dialogue or ""),
                e.turn,
                e.source,
                e.labelled,
                e.answers,
            )
            for e in examples
        ]
        values = {"quoted": quoted, "rows": sorted(rows, key=repr)}
        return cls(State(values, parts={"vectors": Int8Rows.of(vectors).state()}))

    @cached_property
    def all(self) -> list[Example]:
        return [
            Example(text, intent, (_SOMETHING_SAID,) * has_spoken, *rest)
            for text, intent, has_spoken, *rest in self._state.values["rows"]
        ]

    @property
    def quoted(self) -> list[tuple[str, str | None]]:
        """The text and intent of each row of the training set, and then of each negative."""
        return self._state.values["quoted"]

    def vectors(self) -> Floats:
        return self._vectors.vectors()

    def text_at(self, row: int) -> str:
        """The text, as it was typed, of a row of the training set."""
        return self._state.values["quoted"][row][0]

    def nearest(self, vector: Floats, count: int) -> list[Neighbour]:
        if not self._state.values["quoted"]:
            return []
        similarity = self._vectors.products(vector[None])[0]
        rows = np.argsort(-similarity, kind="stable")[:count]
        quoted = self._state.values["quoted"]
        return [Neighbour(quoted[r][0], quoted[r][1], min(float(similarity[r]), 1.0)) for r in rows]

    @cached_property
    def _vectors(self) -> Int8Rows:
        return Int8Rows.restore(self._state.parts["vectors"])

    def state(self) -> State:
        return self._state


def _has_spoken(example: Example) -> bool:
    return any(turn.role == "user" for turn in example.history)
