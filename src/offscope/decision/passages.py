"""The documents, kept in the model: to quote in explanations, and to train on again."""

from dataclasses import astuple
from functools import cached_property
from typing import Self

import numpy as np

from offscope.data.documents.records import Documents, Passage
from offscope.encoders.int8_rows import Int8Rows
from offscope.support.arrays import Floats
from offscope.support.state import State
from offscope.verdict import Neighbour


class KeptPassages:
    def __init__(self, state: State) -> None:
        self._state = state

    @classmethod
    def build(cls, documents: Documents, vectors: Floats) -> Self:
        """`vectors` has a row for each passage, then for each ruled-out subject."""
        values = {
            "passages": [astuple(passage) for passage in documents.passages],
            "ruled_out": [astuple(subject) for subject in documents.ruled_out],
        }
        return cls(State(values, parts={"vectors": Int8Rows.of(vectors).state()}))

    @cached_property
    def documents(self) -> Documents:
        values = self._state.values
        rows = ([Passage(*row) for row in values[name]] for name in ("passages", "ruled_out"))
        return Documents(*rows)

    def nearest(self, vector: Floats, count: int, topic: str | None = None) -> list[Neighbour]:
        """Of one `topic`, or else of all passages and ruled-out subjects."""
        passages, ruled_out = self.documents.passages, self.documents.ruled_out
        similarity = self._vectors.products(vector[None])[0]
        rows = np.arange(len(similarity))
        if topic is not None:
            rows = np.flatnonzero([passage.topic == topic for passage in passages])
        found = []
        for row in rows[np.argsort(-similarity[rows], kind="stable")[:count]].tolist():
            inside = row < len(passages)
            passage = passages[row] if inside else ruled_out[row - len(passages)]
            intent, cosine = passage.topic if inside else None, min(float(similarity[row]), 1.0)
            found.append(Neighbour(passage.text, intent, cosine, passage.source))
        return found

    @cached_property
    def _vectors(self) -> Int8Rows:
        return Int8Rows.restore(self._state.parts["vectors"])

    def state(self) -> State:
        return self._state
