"""From features to a score for each intent, and a scope score.

    intent = ridge output + 0.4 · cosine to its nearest example - 0.15 · word conflict
    scope  = the best intent - a weight · the ridge output for negatives

Word conflict catches "show my reminders" on a bot that shows alarms and sets reminders: each of
the two intents is ruled out by a common word that it never uses. For a term seen n times in an
intent where its overall frequency predicts e, the term's conflict is
max(0, log((e + 1) / (n + 1)) - 2); a message's is the root of the sum of squares.
"""

from typing import Self

import numpy as np
from scipy import sparse

from offscope.encoders.int8_rows import Int8Rows
from offscope.methods.kernel.experts import solve
from offscope.methods.kernel.features import Features
from offscope.methods.protocol import Scores
from offscope.support.arrays import Bools, Floats, Ints
from offscope.support.state import State

_NEAREST_WEIGHT = 0.4
_NEAREST_WEIGHT_WITHOUT_RIVALS = 1.4  # with one intent, regression has only ones to fit
_CONFLICT_WEIGHT = 0.15
_CONFLICT_SLACK = 2.0
_THIN_GAIN, _THIN_SLACK = 0.85, 1.15
_KERNEL_VALUES_AT_ONCE = 500_000


class Head:
    def __init__(self, state: State) -> None:
        self._state = state
        arrays = state.arrays
        self._centres = Int8Rows.restore(state.parts["centres"])
        self._label_rows, self._label_cells = arrays["label_rows"], arrays["label_cells"]
        self._word_weights = arrays["word_weights"].astype(np.float32)
        self._conflicts, self._conflict_rows = arrays["conflicts"], arrays["conflict_rows"]
        self._dual = sparse.csr_array(
            (arrays["dual"], arrays["dual_columns"], arrays["dual_ends"]),
            shape=(self._word_weights.shape[1], len(self._centres)),
        )

    @classmethod
    def fit(
        cls,
        features: Features,
        labels: Ints,
        intents: int,
        is_word: Bools,
        negative_weight: float,
        seed: int,
    ) -> Self:
        """`labels` holds each of 0..intents-1, and `intents` for a negative."""
        order = np.argsort(labels, kind="stable")
        features, labels = features[order], labels[order]
        experts = solve(features, labels, seed)
        conflicts, conflict_rows = _conflict_table(features.words, labels, intents, is_word)
        arrays = {
            "gains": _thin_gains(np.bincount(labels)[:intents]),
            "label_rows": np.unique(labels, return_index=True)[1],
            "label_cells": np.unique(experts.labels, return_index=True)[1],
            "word_weights": (experts.weights @ features.words).T.toarray("C").astype(np.float16),
            "conflicts": conflicts,
            "conflict_rows": conflict_rows,
            "dual": experts.weights.data,
            "dual_columns": experts.weights.indices,
            "dual_ends": experts.weights.indptr,
        }
        values = {"negative_weight": negative_weight, "sharpness": features.sharpness}
        return cls(State(values, arrays, parts={"centres": Int8Rows.of(features.vectors).state()}))

    def score(self, vectors: Floats, words: sparse.csr_array) -> Scores:
        step = max(8, _KERNEL_VALUES_AT_ONCE // self._dual.shape[1])
        outputs = words @ self._word_weights
        nearest = np.empty((len(vectors), len(self._label_rows)), np.float32)
        for start in range(0, len(vectors), step):
            rows = slice(start, start + step)
            kernel = self._centres.products(vectors[rows])
            nearest[rows] = np.maximum.reduceat(kernel, self._label_rows, axis=1)
            kernel -= 1
            kernel *= self._state.values["sharpness"]
            np.exp(kernel, out=kernel)
            outputs[rows] += (self._dual @ kernel.T).T
        outputs = np.maximum.reduceat(outputs, self._label_cells, axis=1)

        count = self._conflicts.shape[1]
        weight = _NEAREST_WEIGHT if count > 1 else _NEAREST_WEIGHT_WITHOUT_RIVALS
        intents = outputs[:, :count] + weight * nearest[:, :count]
        intents = intents * self._state.arrays["gains"] - self._conflict(words)
        scope = intents.max(axis=1)
        if outputs.shape[1] > count:
            scope -= self._state.values["negative_weight"] * np.maximum(outputs[:, count], 0)
        return Scores(intents, scope, vectors)

    def _conflict(self, words: sparse.csr_array) -> Floats:
        present = np.ones(words.nnz, np.float32), self._conflict_rows[words.indices], words.indptr
        terms = sparse.csr_array(present, shape=(words.shape[0], len(self._conflicts)))
        return _CONFLICT_WEIGHT * np.sqrt(terms @ self._conflicts)

    def state(self) -> State:
        return self._state


def _thin_gains(sizes: Ints) -> Floats:
    """Lifts intents far smaller than the typical example's, so one threshold serves all.

    A new message of an intent with n examples scores about √n / (√n + 2.3) of the most it could.
    """
    reach = np.sqrt(sizes) / (np.sqrt(sizes) + 2.3)
    shortfall = np.median(np.repeat(reach, sizes)) / reach
    return (np.maximum(shortfall / _THIN_SLACK, 1) ** _THIN_GAIN).astype(np.float32)


def _conflict_table(
    words: sparse.csr_array, labels: Ints, intents: int, is_word: Bools
) -> tuple[Floats, Ints]:
    """Squared conflicts (rows, intents), and each term's row. Row 0 serves terms with none."""
    in_scope = labels < intents
    present, labels = (words[in_scope] > 0).astype(np.float32), labels[in_scope]
    shares = np.bincount(labels) / len(labels)
    totals = present.sum(axis=0)
    common = np.flatnonzero(is_word & (np.log1p(totals * shares.max()) > _CONFLICT_SLACK))
    members = sparse.eye_array(intents, format="csr")[labels]
    seen = (present[:, common].T @ members).toarray()
    conflicts = np.log1p(np.outer(totals[common], shares)) - np.log1p(seen) - _CONFLICT_SLACK
    rows = np.zeros(words.shape[1], np.int32)
    rows[common] = np.arange(1, len(common) + 1)
    return np.vstack([np.zeros(intents), np.maximum(conflicts, 0) ** 2]).astype(np.float32), rows
