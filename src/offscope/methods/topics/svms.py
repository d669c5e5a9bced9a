"""Topic classification, section 2.1: a linear SVM tells each topic from all the others.

C(t | W) = sigmoid(slope * (w_t . W + b_t - midpoint))
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csc_array, csr_array, hstack
from scipy.special import expit

from offscope.support.arrays import Bools, Floats
from offscope.support.state import State

Group = tuple[int, ...]  # the topics that one SVM accepts: one, or several for a meta-topic

_SLOPE = 6.0  # steep, so that many faint confidences do not add up to one clear one
_MIDPOINT = 0.5
_SMALLEST_WEIGHT = 1e-3


@dataclass(frozen=True)
class Svms:
    """Hyperplanes, with a column of `normals` and one of `biases` for each."""

    normals: csr_array
    biases: Floats

    @classmethod
    def fit(cls, vectors: csr_array, targets: Iterable[Bools], weights: Floats, seed: int) -> Self:
        """One SVM for each of `targets`, which marks the rows of `vectors` to accept."""
        from sklearn.svm import LinearSVC

        used = np.unique(vectors.indices)
        compact = vectors[:, used] if len(used) else csr_array((vectors.shape[0], 1))
        normals, biases = [], []
        for target in targets:
            svm = LinearSVC(dual=True, tol=0.05, max_iter=10_000, random_state=seed)
            normal = svm.fit(compact, target, sample_weight=weights).coef_[0].astype(np.float32)
            kept = np.flatnonzero(np.abs(normal) >= _SMALLEST_WEIGHT)
            column = normal[kept], used[kept], np.array([0, len(kept)], dtype=used.dtype)
            normals.append(csc_array(column, shape=(vectors.shape[1], 1)))
            biases.append(svm.intercept_[0])
        return cls(hstack(normals).tocsr(), np.array(biases))

    @classmethod
    def join(cls, parts: Sequence["Svms"]) -> Self:
        normals = hstack([part.normals for part in parts]).tocsr()
        return cls(normals, np.concatenate([part.biases for part in parts]))

    def confidences(self, vectors: csr_array) -> Floats:
        """C(t | W): (messages, SVMs)."""
        margins = (vectors.astype(np.float32) @ self.normals).toarray() + self.biases
        return expit(_SLOPE * (margins - _MIDPOINT))

    def state(self) -> State:
        matrix = {name: getattr(self.normals, name) for name in ("data", "indices", "indptr")}
        return State(arrays={**matrix, "biases": self.biases})

    @classmethod
    def restore(cls, state: State) -> Self:
        data, indices, starts, biases = map(
            state.arrays.__getitem__, ("data", "indices", "indptr", "biases")
        )
        normals = csr_array((data, indices, starts), shape=(len(starts) - 1, len(biases)))
        normals.check_format()
        return cls(normals, biases)
