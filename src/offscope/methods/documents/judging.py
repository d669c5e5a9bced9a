"""From the library's signals to a level, and a score for each intent.

`fitting/documents.py` fits the weights across apps, so that the score is a level as it stands: real
questions have their weak end near 0, and their middle near 1.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Self

import numpy as np

from offscope.encoders.int8_rows import Int8Rows
from offscope.methods.documents.corrections import Correction
from offscope.methods.documents.library import Library, Match, cosines_to
from offscope.support.arrays import Floats, Ints
from offscope.support.state import State

_RULING = 20.0  # levels for each unit of cosine: steep, to leave the order of other messages alone


@dataclass(frozen=True)
class Judge:
    """Attributes:
    weights: Of the library's signals, and then a constant.
    topics: The intent that each of the library's topics is.
    named, names: The centred vectors of labelled examples, and their intents, in order.
    """

    library: Library
    weights: Floats
    intents: int
    topics: Ints
    from_logs: Correction | None = None
    from_labels: Correction | None = None
    named: Int8Rows | None = None
    names: Ints | None = None

    def levels(self, match: Match, centred: Floats) -> Floats:
        levels = np.vecdot(match.signals, self.weights[:-1]) + self.weights[-1]
        if self.from_logs:
            levels += self.from_logs.term(centred)
        # What is closer to a ruled-out subject than to anything in the documents is out of scope.
        margins = match.topics.max(axis=1) - match.ruled_out
        levels = np.minimum(levels, np.maximum(_RULING * margins, -1))
        return levels + self.from_labels.term(centred) if self.from_labels else levels

    def scores(self, texts: Sequence[str], vectors: Floats) -> Floats:
        """(n, intents): the level, less for each intent how much farther it is than the nearest."""
        centred = self.library.centred(vectors)
        match = self.library.match(texts, centred)
        cosines = np.full((len(texts), self.intents), -1, np.float32)
        cosines[:, self.topics] = match.topics
        if self.named and self.names is not None:
            intents, rows = np.unique(self.names, return_index=True)
            for chunk, near in cosines_to(self.named, centred):
                near = np.maximum.reduceat(near, rows, axis=1)
                cosines[chunk, intents] = np.maximum(cosines[chunk, intents], near)
        cosines -= cosines.max(axis=1, keepdims=True)
        return self.levels(match, centred)[:, None] + self.weights[0] * cosines

    def state(self) -> State:
        arrays = {n: a for n in ("weights", "topics", "names") if (a := vars(self)[n]) is not None}
        names = "library", "from_logs", "from_labels", "named"
        parts = {name: part.state() for name in names if (part := vars(self)[name])}
        return State({"intents": self.intents}, arrays, parts=parts)

    @classmethod
    def restore(cls, state: State) -> Self:
        kinds: dict[str, Any] = {"library": Library, "named": Int8Rows.restore}
        parts = {n: kinds.get(n, Correction.restore)(part) for n, part in state.parts.items()}
        fields: dict[str, Any] = state.values | state.arrays | parts
        return cls(**fields)


@cache
def fitted() -> dict[str, Any]:
    """`weights`, and `expected`: the levels of real questions, spread as on other apps."""
    return json.loads(files(__package__).joinpath("weights.json").read_bytes())
