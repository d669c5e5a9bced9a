"""Group rejected messages by subject."""

import numpy as np
from scipy.cluster import hierarchy

from offscope.support.arrays import Bools, Floats, Ints, unit_rows

_NEIGHBOURS = 10
_REJECTED_NEIGHBOURS = 0.5
_MOST_GROUPED = 6000
_GROUP_COSINE = 0.17
_SMALLEST_GROUP = 3


def group_rejected(vectors: Floats, rejected: Bools) -> list[Ints]:
    """Groups of row numbers, largest first, each with its most typical rows first."""
    rows = np.flatnonzero(rejected)
    if not rejected.all():  # what all of a bot's traffic shares says nothing about a subject
        vectors = unit_rows(vectors - vectors[~rejected].mean(axis=0))
    # A false rejection lies among accepted messages; a missing intent lies among rejected ones.
    rows = rows[
        [_rejected_share(vectors, rejected, row) >= _REJECTED_NEIGHBOURS for row in rows.tolist()]
    ]
    if len(rows) < _SMALLEST_GROUP:
        return []
    sample = vectors[rows[:: 1 + len(rows) // _MOST_GROUPED]]  # the tree takes quadratic memory
    distances = 1 - (sample @ sample.T)[np.triu_indices(len(sample), 1)]
    tree = hierarchy.linkage(np.maximum(distances, 0), method="average")
    numbers = hierarchy.fcluster(tree, 1 - _GROUP_COSINE, criterion="distance")
    numbers = numbers[[np.argmax(sample @ vectors[row]) for row in rows]]
    groups = [rows[numbers == number] for number in np.unique(numbers)]
    return [
        group[np.argsort(-vectors[group] @ vectors[group].mean(axis=0), kind="stable")]
        for group in sorted(groups, key=len, reverse=True)
        if len(group) >= _SMALLEST_GROUP
    ]


def _rejected_share(vectors: Floats, rejected: Bools, row: int) -> float:
    count = min(_NEIGHBOURS, len(vectors))
    return float(rejected[np.argpartition(-(vectors @ vectors[row]), count - 1)[:count]].mean())
