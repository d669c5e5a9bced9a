"""The owner's examples, kept in the model: to quote in explanations, and to honour exactly."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np

from offscope.data.examples import Example, Turn
from offscope.data.training_set import TrainingSet
from offscope.support.arrays import Floats, round_to_int8, unit_rows
from offscope.support.state import State
from offscope.verdict import Neighbour


class Memory:
    """Attributes:
    labels: For each normalised text with one clear label, its intent's index, or None for a
        known negative.
    """

    def __init__(self, state: State) -> None:
        self._state = state
        self.labels: dict[str, int | None] = state.values["labels"]

    @classmethod
    def build(cls, examples: Sequence[Example], data: TrainingSet, vectors: Floats) -> Self:
        """`vectors` has a row for each of `data.texts`, then for each of `data.negatives`."""
        labels: dict[str, int | None] = {}
        for text, label, follows in zip(data.texts, data.labels, data.follow_up, strict=True):
            if not follows:
                labels.setdefault(text, int(label))
        labels.update(dict.fromkeys(data.negatives))
        quoted = [(example.text, example.intent) for example in data.originals]
        quoted += [(text, None) for text in data.negatives]
        rows = [(e.text, e.intent, e.history, e.dialogue, e.turn) for e in examples]
        rounded, _ = round_to_int8(vectors, axis=1)
        values = {"labels": labels, "quoted": quoted, "examples": sorted(rows, key=repr)}
        return cls(State(values, {"vectors": rounded}))

    @cached_property
    def examples(self) -> list[Example]:
        return [
            Example(text, intent, tuple(Turn(*earlier) for earlier in history), dialogue, turn)
            for text, intent, history, dialogue, turn in self._state.values["examples"]
        ]

    @cached_property
    def vectors(self) -> Floats:
        return unit_rows(self._state.arrays["vectors"].astype(np.float32))

    def nearest(self, vector: Floats, count: int) -> list[Neighbour]:
        similarity = self.vectors @ vector
        rows = np.argsort(-similarity, kind="stable")[:count]
        quoted = self._state.values["quoted"]
        return [Neighbour(quoted[r][0], quoted[r][1], min(float(similarity[r]), 1.0)) for r in rows]

    def state(self) -> State:
        return self._state
