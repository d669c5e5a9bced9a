"""From features to a score for each intent, and the signals that a scope score is made of.

Kernel ridge regression gives each intent an output near 1 for its own messages, and near 0 for the
others'. The signals are:

    best       the highest output, less the output for the owner's negatives
    lowest     the lowest output. It falls far below 0 when a message mixes the words of several
               intents in a way that no example does, as "show my reminders" on a bot that shows
               alarms and sets reminders
    words_*    the same two, from a linear regression on the words alone
    nearest    the cosine to the nearest example of the best intent
    overlap    the most words that the message shares with one of its examples
    length     the logarithm of its count of words, since longer messages match less of any example
    negative   the output for negatives: the owner's, and sample phrases
"""

from typing import Self

import numpy as np
from scipy import sparse

from offscope.encoders.int8_rows import Int8Rows
from offscope.encoders.words import times
from offscope.methods.kernel.experts import Experts, solve, solve_on_words, still_right
from offscope.methods.kernel.features import Features
from offscope.support.arrays import Floats, Ints
from offscope.support.state import State

SIGNALS = "best", "lowest", "words_best", "words_lowest", "nearest", "overlap", "length", "negative"

# A negative is there to be rejected with its rewordings. `benchmarks/teach.py` shows the price.
OWNERS_SAY = 1.0
_THIN_GAIN, _THIN_SLACK = 0.85, 1.15
_KERNEL_VALUES_AT_ONCE = 500_000
_COMPARED_EXAMPLES = 32  # the nearest by cosine; the one with most words in common is among them
_COMPARED_TERMS = 128  # of each example

Earlier = tuple["Head", Ints]  # a head on nearly the same rows, and what its labels are now


class Head:
    def __init__(self, state: State) -> None:
        self._state = state
        arrays = state.arrays
        self._centres = Int8Rows.restore(state.parts["centres"])
        self._intents, self._sharpness = len(arrays["gains"]), state.values["sharpness"]
        self._label_rows = [*arrays["label_rows"].tolist(), len(self._centres)]
        self._word_weights = arrays["word_weights"].astype(np.float32)
        self._dual = sparse.csr_array(
            (arrays["dual"], arrays["dual_columns"], arrays["dual_ends"]),
            shape=(self._word_weights.shape[1] - self._intents, len(self._centres)),
        )

    @classmethod
    def fit(
        cls,
        features: Features,
        labels: Ints,
        intents: int,
        seed: int,
        earlier: Earlier | None = None,
    ) -> Self:
        """`labels` holds each of 0..intents-1, then that of samples, then that of negatives."""
        order = np.argsort(labels, kind="stable")
        features, labels = features[order], labels[order]
        centres = Int8Rows.of(features.vectors)
        settled = earlier and earlier[0]._still_right(earlier[1], features, labels, centres)
        experts = solve(features, labels, seed, settled)
        word_weights = (
            (experts.weights @ features.words).T.toarray("C"),
            solve_on_words(features, labels, intents, seed),
        )
        terms, term_values = _padded(features.words)
        arrays = {
            "gains": _thin_gains(np.bincount(labels)[:intents]),
            "label_rows": np.unique(labels, return_index=True)[1],
            "label_cells": np.unique(experts.labels, return_index=True)[1],
            "word_weights": np.hstack(word_weights).astype(np.float16),
            "terms": terms,
            "term_values": term_values,
            "dual": experts.weights.data,
            "dual_columns": experts.weights.indices,
            "dual_ends": experts.weights.indptr,
        }
        parts = {"centres": centres.state()}
        return cls(State({"sharpness": features.sharpness}, arrays, parts=parts))

    def _still_right(
        self, renumbered: Ints, features: Features, labels: Ints, centres: Int8Rows
    ) -> Experts:
        """A head keeps no texts, so it knows a row again by its label and its rounded vector."""
        renumbered = renumbered[: len(self._label_rows) - 1]
        rows = np.repeat(renumbered, np.diff(self._label_rows)).tolist()
        cells = np.diff([*self._state.arrays["label_cells"], self._dual.shape[0]])
        places = {row: n for n, row in enumerate(zip(labels.tolist(), centres.keys(), strict=True))}
        moved = [places.get(row, -1) for row in zip(rows, self._centres.keys(), strict=True)]
        earlier = Experts(np.repeat(renumbered, cells), self._dual)
        return still_right(earlier, np.array(moved), features, labels)

    def read(self, features: Features) -> tuple[Floats, Floats]:
        """(n, intents) outputs, and (n, SIGNALS)."""
        step = max(8, _KERNEL_VALUES_AT_ONCE // len(self._centres))
        arrays, words, count = self._state.arrays, features.words, self._intents
        linear = times(words, self._word_weights)
        linear, by_words = linear[:, :-count], linear[:, -count:]
        intents = np.empty((len(features), count), np.float32)
        signals = np.zeros((len(features), len(SIGNALS)), np.float32)
        typed = np.zeros(words.shape[1], np.float32)
        for start in range(0, len(features), step):
            rows = slice(start, start + step)
            cosines = self._centres.products(features.vectors[rows])
            outputs = linear[rows] + (self._dual @ np.exp(self._sharpness * (cosines.T - 1))).T
            outputs = np.maximum.reduceat(outputs, arrays["label_cells"], axis=1)
            intents[rows] = outputs[:, :count] * arrays["gains"]
            signals[rows, 1] = outputs[:, :count].min(axis=1)
            signals[rows, -1] = np.maximum(outputs[:, count:].sum(axis=1), 0)
            if outputs.shape[1] > count + 1:
                signals[rows, 0] = -OWNERS_SAY * np.maximum(outputs[:, -1], 0)
            for row, best in enumerate(intents[rows].argmax(axis=1).tolist(), start):
                own = slice(words.indptr[row], words.indptr[row + 1])
                typed[words.indices[own]] = words.data[own]
                signals[row, 2] = by_words[row, best]
                signals[row, 4:6] = self._closest(best, cosines[row - start], typed)
                typed[words.indices[own]] = 0
        signals[:, 0] += intents.max(axis=1)
        signals[:, 3] = by_words.min(axis=1)
        signals[:, 4] /= features.spread
        signals[:, 6] = features.lengths
        return intents, signals

    def _closest(self, intent: int, cosines: Floats, words: Floats) -> tuple[float, float]:
        """How close a message comes to one of an intent's examples, in meaning and in words."""
        first, end = self._label_rows[intent : intent + 2]
        rows: Ints | slice = slice(first, end)
        cosines = cosines[rows]
        if len(cosines) > _COMPARED_EXAMPLES:
            rows = first + np.argpartition(cosines, -_COMPARED_EXAMPLES)[-_COMPARED_EXAMPLES:]
        terms, values = self._state.arrays["terms"][rows], self._state.arrays["term_values"][rows]
        return cosines.max(), np.vecdot(words.take(terms), values).max()

    def state(self) -> State:
        return self._state


def _thin_gains(sizes: Ints) -> Floats:
    """Lifts intents far smaller than the typical example's, so one threshold serves all.

    A new message of an intent with n examples scores about √n / (√n + 2.3) of the most it could.
    """
    reach = np.sqrt(sizes) / (np.sqrt(sizes) + 2.3)
    shortfall = np.median(np.repeat(reach, sizes)) / reach
    return (np.maximum(shortfall / _THIN_SLACK, 1) ** _THIN_GAIN).astype(np.float32)


def _padded(words: sparse.csr_array) -> tuple[Ints, Floats]:
    """Each row's terms and values, filled up with zeros to one width."""
    counts = np.diff(words.indptr)
    places = np.arange(np.clip(counts.max(), 1, _COMPARED_TERMS))
    real = places < counts[:, None]
    taken = (words.indptr[:-1, None] + places)[real]
    terms, values = np.zeros(real.shape, np.int32), np.zeros(real.shape, np.float32)
    terms[real], values[real] = words.indices[taken], words.data[taken]
    return terms, values
