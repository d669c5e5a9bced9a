"""What examples, negatives and logs add to the documents' level: a smooth term, 0 far from them.

term(x) = Σ weights · (exp(4 · (cos(x, centres) - 1)) - exp(-4))
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg

from offscope.data.examples import CROWD
from offscope.encoders.int8_rows import Int8Rows
from offscope.support.arrays import Floats, unit_rows
from offscope.support.clustering import split_by_size
from offscope.support.state import State

# Wider terms lift or sink whole apps; narrower ones reach little but the row itself.
_SHARPNESS = 4.0
_LABEL_RIDGE = 0.1  # nearly exact: the owner has said so
_MOST_LABELS = 1500
_CROWD_RIDGE = 1.0
_MOST_CROWDS = 700


@dataclass(frozen=True)
class Correction:
    centres: Int8Rows
    weights: Floats

    @classmethod
    def from_labels(cls, vectors: Floats, changes: Floats) -> Self | None:
        """The term that is `changes` at `vectors`. A change of 0 holds its surroundings still."""
        if not changes.any():
            return None
        rows = np.argsort(-np.abs(changes), kind="stable")[:_MOST_LABELS]
        return cls._solved(vectors[rows], changes[rows], _LABEL_RIDGE)

    @classmethod
    def from_logs(cls, vectors: Floats, levels: Floats, seed: int) -> Self:
        """Lifts what lies among log lines that are in scope, and sinks what lies among others.

        A line's own level is a noisy sign of its scope; its neighbours' are a second sign. Logs are
        private, so only crowds are kept: means of `CROWD` or more lines, no line in two.
        """
        fewest = max(CROWD, len(vectors) // _MOST_CROWDS)
        crowds = split_by_size(vectors, 2 * fewest - 1, seed)
        centres = unit_rows(np.array([vectors[rows].mean(axis=0) for rows in crowds]))
        usual = min(float(np.median(levels)), 1.0)
        changes = np.array([np.clip(levels[rows], -1, 1).mean() for rows in crowds]) - usual / 2
        return cls._solved(centres, changes, _CROWD_RIDGE)

    @classmethod
    def _solved(cls, vectors: Floats, changes: Floats, ridge: float) -> Self:
        gram = _kernel(vectors @ vectors.T) + ridge * np.eye(len(vectors))
        weights = linalg.solve(gram, changes, assume_a="pos")
        return cls(Int8Rows.of(vectors), weights.astype(np.float32))

    def averaged(self, other: "Correction") -> "Correction":
        weights = np.concatenate([self.weights, other.weights]) / 2
        return Correction(self.centres.joined(other.centres), weights)

    def term(self, vectors: Floats) -> Floats:
        return np.vecdot(_kernel(self.centres.products(vectors)), self.weights)

    def state(self) -> State:
        return State(arrays={"weights": self.weights}, parts={"centres": self.centres.state()})

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(Int8Rows.restore(state.parts["centres"]), state.arrays["weights"])


def _kernel(cosines: Floats) -> Floats:
    return np.exp(_SHARPNESS * (cosines - 1)) - np.float32(np.exp(-_SHARPNESS))
