"""Teach a lookup table to give the teacher's scores.

    v = the sum of a message's rows, scaled to length 1;  scores = v · classes + bias
    row = the word's sentence vector · projection + a correction of its own

The projection is shared, so it carries what is learned over to words that training never saw.
The loss is cross-entropy against the teacher's scores, with a constant extra class for "none",
plus the squared error of the best score.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax

from offscope.support.arrays import Floats, Ints, unit_rows
from offscope.support.progress import track

_WIDTH = 128
_EPOCHS = 7
_BATCH = 256
_TEMPERATURE = 0.12
_NONE_SCORE = 0.55
_BEST_SCORE_WEIGHT = 8.0
_SHARED_RATE, _CORRECTION_RATE = 0.003, 0.001


class Table(NamedTuple):
    rows: Floats
    classes: Floats
    bias: Floats


def distil(
    counts: sparse.csr_array, targets: Floats, lessons: Ints, word_vectors: Floats, seed: int
) -> Table:
    """Learn from the rows `lessons` of `counts` (texts, table rows) and `targets` (texts, intents).

    `word_vectors` belong to the first table rows, common words first.
    """
    rarity = np.log(np.arange(len(word_vectors)) + 6) / np.log(len(word_vectors) + 6)
    known = np.zeros((counts.shape[1], word_vectors.shape[1]), np.float32)
    known[: len(word_vectors)] = (word_vectors - word_vectors.mean(axis=0)) * rarity[:, None]
    random = np.random.default_rng(seed)
    sample = random.choice(lessons, 20_000)
    summed = unit_rows(counts[sample] @ known)
    projection = _Adam(np.linalg.eigh(summed.T @ summed)[1][:, -_WIDTH:])
    confident = np.maximum(targets[sample].astype(np.float32) - _NONE_SCORE, 0)
    classes = _Adam(unit_rows(confident.T @ summed @ projection.value).T)
    bias = _Adam(np.zeros(targets.shape[1]))
    corrections = _Adam(np.zeros((counts.shape[1], projection.value.shape[1])))

    steps = _EPOCHS * len(lessons) // _BATCH
    for step in track(range(steps), "Teaching", steps):
        rows = random.choice(lessons, _BATCH)
        batch = counts[rows]
        used, columns = np.unique(batch.indices, return_inverse=True)
        compact = sparse.csr_array((batch.data, columns, batch.indptr), (_BATCH, len(used)))
        summed = batch @ known
        hidden = summed @ projection.value + compact @ corrections.value[used]
        length = np.linalg.norm(hidden, axis=1, keepdims=True) + 1e-6
        vectors = hidden / length
        by_score = _loss_gradient(vectors @ classes.value + bias.value, targets[rows])
        by_vector = by_score @ classes.value.T
        by_hidden = (by_vector - vectors * (by_vector * vectors).sum(1, keepdims=True)) / length

        pace = (1 - step / steps) * np.sqrt(1 - 0.999 ** (step + 1)) / (1 - 0.9 ** (step + 1))
        classes.step(vectors.T @ by_score, pace * _SHARED_RATE)
        bias.step(by_score.sum(axis=0), pace * _SHARED_RATE)
        projection.step(summed.T @ by_hidden, pace * _SHARED_RATE)
        corrections.step(compact.T @ by_hidden, pace * _CORRECTION_RATE, used)
    return Table(known @ projection.value + corrections.value, classes.value, bias.value)


def _loss_gradient(scores: Floats, targets: Floats) -> Floats:
    def chances(values: Floats) -> Floats:
        none = np.full((len(values), 1), _NONE_SCORE, np.float32)
        # The floor keeps denormal numbers, which are very slow, out of the gradients.
        return np.maximum(softmax(np.hstack([values, none]) / _TEMPERATURE, axis=1)[:, :-1], 1e-9)

    gradient = (chances(scores) - chances(targets)) / _TEMPERATURE
    best = np.arange(len(scores)), scores.argmax(axis=1)
    gradient[best] += 2 * _BEST_SCORE_WEIGHT * (scores[best] - targets.max(axis=1))
    return gradient / len(scores)


class _Adam:
    def __init__(self, value: Floats) -> None:
        self.value = np.array(value, np.float32, order="C")
        self._mean, self._square = np.zeros_like(self.value), np.zeros_like(self.value)

    def step(self, gradient: Floats, rate: float, rows: Ints | slice = slice(None)) -> None:
        self._mean[rows] = mean = 0.9 * self._mean[rows] + 0.1 * gradient
        self._square[rows] = square = 0.999 * self._square[rows] + 0.001 * gradient * gradient
        self.value[rows] -= float(rate) * mean / (np.sqrt(square) + 1e-8)
