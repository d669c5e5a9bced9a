"""What logs taught, as a term that is added to the score. `studying.py` learns it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import linalg

from offscope.encoders.int8_rows import Int8Rows
from offscope.encoders.words import WordFeatures, times
from offscope.methods.kernel.features import Features
from offscope.support.arrays import Floats
from offscope.support.state import State

_MOST_CORRECTIONS, _MOST_ANCHORS = 700, 400
_OTHER_SUBJECT = 0.6  # of the distance between unrelated texts
_CORRECTION_RIDGE = 0.05  # nearly exact: the owner has said so


@dataclass(frozen=True)
class Lessons:
    """term(x) = Σ weights · exp(sharpness · (cos(x, centres) - 1)) + word_weights · words(x).

    Attributes:
        optimism: For some examples, how much higher their term is for having been fitted to 0.
        ceiling: The most that the term adds.
    """

    centres: Int8Rows
    weights: Floats
    word_weights: Floats
    sharpness: float
    optimism: dict[str, float]
    ceiling: float = 1.0

    def term(self, features: Features) -> Floats:
        by_centre = np.vecdot(
            closeness(self.centres, features.vectors, self.sharpness), self.weights
        )
        return np.minimum(by_centre + times(features.words, self.word_weights), self.ceiling)

    def for_words(self, new: WordFeatures, old: WordFeatures) -> Self:
        return replace(self, word_weights=new.carry_over(self.word_weights, old))

    def giving_way_to(self, examples: Features, texts: Sequence[str]) -> Self:
        """Without what speaks against new `examples`: the owner's word beats a guess from logs."""
        needed = -np.minimum(self.term(examples), 0)
        rows = np.argsort(-needed, kind="stable")[: min(np.sum(needed > 0), _MOST_CORRECTIONS)]
        if not len(rows):
            return self
        # Words such as "my" would carry the correction everywhere, and so would the wide kernel
        # unless it is held at 0 on the centres of other subjects.
        vectors, centres = examples.vectors[rows], self.centres.vectors()
        distances = 1 - (centres @ vectors.T).max(axis=1)
        far = np.flatnonzero(distances > _OTHER_SUBJECT * examples.spread)
        far = far[:: 1 + len(far) // _MOST_ANCHORS]
        points = np.vstack([vectors, centres[far]])
        gram = np.exp(self.sharpness * (points @ points.T - 1))
        inverse = linalg.inv(gram + _CORRECTION_RIDGE * np.eye(len(gram), dtype=np.float32))
        dual, held = np.split(inverse[:, : len(rows)] @ needed[rows], [len(rows)])
        gaps = dual / inverse.diagonal()[: len(rows)]  # what each would lack, had it been left out
        weights = np.concatenate([self.weights, dual], dtype=np.float32)
        weights[far] += held
        return replace(
            self,
            centres=self.centres.joined(Int8Rows.of(vectors)),
            weights=weights,
            optimism=self.optimism
            | {texts[row]: float(gap) for row, gap in zip(rows, gaps, strict=True)},
        )

    def state(self) -> State:
        values = {"sharpness": self.sharpness, "optimism": self.optimism, "ceiling": self.ceiling}
        arrays = {"weights": self.weights, "word_weights": self.word_weights}
        return State(values, arrays, parts={"centres": self.centres.state()})

    @classmethod
    def restore(cls, state: State) -> Self:
        arrays = state.arrays["weights"], state.arrays["word_weights"]
        return cls(Int8Rows.restore(state.parts["centres"]), *arrays, **state.values)


def closeness(centres: Int8Rows, vectors: Floats, sharpness: float) -> Floats:
    return np.exp(sharpness * (centres.products(vectors) - 1))
