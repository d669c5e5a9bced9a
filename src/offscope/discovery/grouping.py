"""Group rejected messages by subject.

How alike messages must be to form a group depends on the encoder and on the bot, so the accepted
messages set the bar: halfway from the cosine between two intents to that within one.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.cluster import hierarchy

from offscope.support.arrays import Bools, Floats, Ints, unit_rows
from offscope.support.threads import one_blas_thread
from offscope.verdict import Verdict

_NEIGHBOURS = 10
_MOST_IN_TREE = 6000  # it takes quadratic memory
_LOWEST_COSINE = 0.25  # below this, unrelated requests join by chance, however loose the intents
_FEWEST_LINES = 3
_BLOCK = 512


class Grouping(NamedTuple):
    """Each rejected row is in one of these.

    Attributes:
        groups: Those of most lines first, each with its most typical rows first.
        near_misses: They lie among accepted messages, so they may be false rejections.
        leftovers: They are like too few others to form a group.
    """

    groups: list[Ints]
    near_misses: Ints
    leftovers: Ints


@one_blas_thread()
def group_rejected(vectors: Floats, counts: Ints, verdicts: Sequence[Verdict]) -> Grouping:
    """Each row is a distinct message, with a vector of length 1, that stands for `counts` lines."""
    rejected = np.array([not verdict.in_scope for verdict in verdicts], bool)
    intents = np.array([verdict.intent for verdict in verdicts])
    least_cosine = _least_cosine(vectors, intents, rejected)
    near_misses = _near_misses(vectors, counts, rejected, least_cosine)
    rows = np.setdiff1d(np.flatnonzero(rejected), near_misses)
    numbers = _cluster(vectors[rows], counts[rows], least_cosine)
    clusters = [rows[numbers == number] for number in np.unique(numbers)]
    cores = [found[_core(vectors[found], counts[found], least_cosine)] for found in clusters]
    groups = [core for core in cores if counts[core].sum() >= _FEWEST_LINES]
    groups.sort(key=lambda group: -counts[group].sum())
    return Grouping(groups, near_misses, np.setdiff1d(rows, np.concatenate([rows[:0], *groups])))


def _near_misses(vectors: Floats, counts: Ints, rejected: Bools, least_cosine: float) -> Ints:
    """The rejected rows most of whose neighbours are close and accepted. Repeats outvote them."""
    rows, size = np.flatnonzero(rejected), min(_NEIGHBOURS, len(vectors))
    votes = 1 - counts[rows]
    for block in _blocks(len(rows)):
        cosines = vectors[rows[block]] @ vectors.T
        nearest = np.argpartition(-cosines, size - 1)[:, :size]
        close = np.take_along_axis(cosines, nearest, axis=1) >= least_cosine
        votes[block] += (close & ~rejected[nearest]).sum(axis=1)
    return rows[2 * votes > size]


def _core(vectors: Floats, counts: Ints, least_cosine: float) -> Ints:
    """The rows that are near the mean of a cluster's other lines, the nearest first.

    Where pairs have the cosine c, the mean of many lies at √c and that of one at c. A bar between
    the two keeps a loose subject of many messages, but not a few that met by chance.
    """
    # A row's repeats speak for it alone, so that a frequent wording does not displace the rest.
    others = vectors.sum(axis=0) - vectors + (counts[:, None] - 1) * vectors
    fit = np.vecdot(vectors, unit_rows(others))
    order = np.argsort(-fit, kind="stable")
    return order[fit[order] >= (least_cosine + least_cosine**0.5) / 2]


def _least_cosine(vectors: Floats, intents: np.ndarray, rejected: Bools) -> float:
    members = [~rejected & (intents == intent) for intent in np.unique(intents[~rejected])]
    sizes = np.array([member.sum() for member in members])
    if not rejected.any() or sizes.max(initial=0) < 2:
        return _LOWEST_COSINE
    # The cosines of all pairs add up to the square of the vectors' sum.
    sums = np.array([vectors[member].sum(axis=0, dtype=float) for member in members])
    total, alike = sums.sum(axis=0), np.square(sums).sum()
    within = (alike - sizes.sum()) / (sizes @ (sizes - 1))
    if len(sizes) == 1:
        between = total / sizes.sum() @ vectors[rejected].mean(axis=0)
    else:
        between = (total @ total - alike) / (sizes.sum() ** 2 - sizes @ sizes)
    return max(float(within + between) / 2, _LOWEST_COSINE)


def _cluster(vectors: Floats, counts: Ints, least_cosine: float) -> Ints:
    """A number for each row. The rows that the tree has no room for follow their nearest in it."""
    numbers = -1 - np.arange(len(vectors))
    if len(vectors) < 2:
        return numbers
    order = np.lexsort((np.random.default_rng(0).random(len(counts)), -counts))
    first, rest = np.split(order, [_MOST_IN_TREE])
    distances = 1 - (vectors[first] @ vectors[first].T)[~np.tri(len(first), dtype=bool)]
    tree = hierarchy.linkage(np.maximum(distances, 0), method="average")
    numbers[first] = hierarchy.fcluster(tree, 1 - least_cosine, criterion="distance")
    for block in _blocks(len(rest)):
        cosines = vectors[rest[block]] @ vectors[first].T
        near = cosines.max(axis=1) >= least_cosine
        numbers[rest[block][near]] = numbers[first[cosines.argmax(axis=1)[near]]]
    return numbers


def _blocks(count: int) -> list[slice]:
    return [slice(start, start + _BLOCK) for start in range(0, count, _BLOCK)]
