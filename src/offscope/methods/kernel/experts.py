"""Kernel ridge regression, solved in small overlapping blocks.

One exact solve is cubic in the examples. But the kernel is local: an intent's weights depend on
its own examples, on those near it, and little on the rest. So each *cell* (an intent, or a piece
of a large one) is solved against its nearest rivals and a random few, which takes linear time.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from offscope.methods.kernel.features import Features
from offscope.support.arrays import Floats, Ints, unit_rows
from offscope.support.clustering import split_by_size
from offscope.support.progress import track

RIDGE = 0.1
_CELL_ROWS = 800
_BLOCK_ROWS = 300
_NEAR_RIVALS = 700
_RANDOM_RIVALS = 250
_PROBES = 64
_WORD_ROWS, _WORD_RIDGE = 2500, 0.15


class Experts(NamedTuple):
    """Attributes:
    labels: (cells,) the label that each cell answers 1 for, in rising order.
    weights: (cells, rows) the dual weights.
    """

    labels: Ints
    weights: sparse.csr_array


def solve(features: Features, labels: Ints, seed: int) -> Experts:
    vectors = features.vectors
    cells = [
        rows[piece]
        for rows in (np.flatnonzero(labels == label) for label in np.unique(labels))
        for piece in split_by_size(vectors[rows], _CELL_ROWS, seed)
    ]
    cell_labels = np.array([labels[rows[0]] for rows in cells])
    random = np.random.default_rng(seed)
    weights = sparse.lil_array((len(cells), len(labels)), dtype=np.float32)
    for block in track(list(_blocks(cells, vectors)), "Fitting"):
        rows = _with_rivals(np.concatenate([cells[cell] for cell in block]), vectors, random)
        targets = (labels[rows, None] == cell_labels[block]).astype(np.float32)
        factor = linalg.cho_factor(features[rows].gram(RIDGE).T, overwrite_a=True)
        weights[np.ix_(block, rows)] = linalg.cho_solve(factor, targets, check_finite=False).T
    return Experts(cell_labels, weights.tocsr())


def solve_on_words(features: Features, labels: Ints, intents: int, seed: int) -> Floats:
    """(terms, intents): the weights of a ridge regression on the words of a sample of the rows.

    Every intent meets every other here, so it sees clashes that the blocks cannot.
    """
    rows = np.random.default_rng(seed).permutation(len(labels))[:_WORD_ROWS]
    words = features.words[rows]
    gram = (words @ words.T).toarray()
    gram[np.diag_indices_from(gram)] += _WORD_RIDGE * max(gram.diagonal().max(), 1e-3)
    targets = (labels[rows, None] == np.arange(intents)).astype(np.float32)
    return words.T @ linalg.cho_solve(linalg.cho_factor(gram.T, overwrite_a=True), targets)


def _blocks(cells: Sequence[Ints], vectors: Floats) -> Iterator[Ints]:
    """Neighbouring small cells, which share their rivals and so one solve."""
    if len(vectors) <= _BLOCK_ROWS + _NEAR_RIVALS + _RANDOM_RIVALS:
        yield np.arange(len(cells))
        return
    centres = unit_rows(np.array([vectors[rows].mean(axis=0) for rows in cells]))
    sizes = np.array([len(rows) for rows in cells])
    waiting = np.argsort(-sizes, kind="stable")
    while len(waiting):
        order = np.argsort(-(centres[waiting] @ centres[waiting[0]]), kind="stable")
        count = max(1, int(np.searchsorted(sizes[waiting[order]].cumsum(), _BLOCK_ROWS, "right")))
        yield waiting[order[:count]]
        waiting = np.delete(waiting, order[:count])


def _with_rivals(own: Ints, vectors: Floats, random: np.random.Generator) -> Ints:
    probes = vectors[own[:: -(-len(own) // _PROBES)]]
    closeness = (probes @ vectors.T).max(axis=0)
    closeness[own] = np.inf
    near, far = np.split(np.argsort(-closeness), [len(own) + _NEAR_RIVALS])
    return np.sort(np.concatenate([near, random.permutation(far)[:_RANDOM_RIVALS]]))
