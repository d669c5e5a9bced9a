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
_ONE_BLOCK = _BLOCK_ROWS + _NEAR_RIVALS + _RANDOM_RIVALS
_NEGLIGIBLE = 0.05  # about what the draw of the random rivals changes an output by
_PROBES = 64
_WORD_ROWS, _WORD_RIDGE = 2500, 0.15


class Experts(NamedTuple):
    """Attributes:
    labels: (cells,) the label that each cell answers 1 for, in rising order from `solve`.
    weights: (cells, rows) the dual weights.
    """

    labels: Ints
    weights: sparse.csr_array


def solve(features: Features, labels: Ints, seed: int, settled: Experts | None = None) -> Experts:
    """The experts of every label. Those of the labels that are `settled` are taken as they are."""
    vectors = features.vectors
    if settled is None or len(vectors) <= _ONE_BLOCK:
        settled = Experts(labels[:0], sparse.csr_array((0, len(labels)), dtype=np.float32))
    wanted = np.setdiff1d(labels, settled.labels)
    cells = [
        rows[piece]
        for rows in (np.flatnonzero(labels == label) for label in wanted)
        for piece in split_by_size(vectors[rows], _CELL_ROWS, seed)
    ]
    cell_labels = labels[[rows[0] for rows in cells]]
    random = np.random.default_rng(seed)
    weights = sparse.lil_array((len(cells), len(labels)), dtype=np.float32)
    for block in track(list(_blocks(cells, vectors)) if cells else [], "Fitting"):
        rows = _with_rivals(np.concatenate([cells[cell] for cell in block]), vectors, random)
        targets = (labels[rows, None] == cell_labels[block]).astype(np.float32)
        factor = linalg.cho_factor(features[rows].gram(RIDGE).T, overwrite_a=True)
        weights[np.ix_(block, rows)] = linalg.cho_solve(factor, targets, check_finite=False).T
    cell_labels = np.concatenate([cell_labels, settled.labels])
    order = np.argsort(cell_labels, kind="stable")
    return Experts(cell_labels[order], sparse.vstack([weights, settled.weights], "csr")[order])


def still_right(earlier: Experts, moved: Ints, features: Features, labels: Ints) -> Experts:
    """Those of the `earlier` experts that a change of rows leaves nearly as they would be solved.

    `moved` is each earlier row's place among `features`, and -1 if it is gone. An expert is kept if
    it hardly leaned on those that are gone, and already gives each new row about its target.
    """
    stay = np.flatnonzero(moved >= 0)
    moves = np.ones(len(stay), np.float32), (stay, moved[stay])
    weights = earlier.weights @ sparse.csr_array(moves, (len(moved), len(labels)))
    new = np.setdiff1d(np.arange(len(labels)), moved)
    misses = weights @ features.kernel(features[new]) - (earlier.labels[:, None] == labels[new])
    lost = earlier.weights[:, np.flatnonzero(moved < 0)].toarray()
    stale = np.abs(np.hstack([misses, lost])).max(axis=1, initial=0) > _NEGLIGIBLE
    cells = np.flatnonzero(np.isin(earlier.labels, np.setdiff1d(labels, earlier.labels[stale])))
    return Experts(earlier.labels[cells], weights[cells])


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
    if len(vectors) <= _ONE_BLOCK:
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
