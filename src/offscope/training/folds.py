"""Folds that keep near twins together, so that held-out rows are as new as live messages."""

from collections.abc import Sequence
from hashlib import blake2b

import numpy as np
from scipy.sparse.csgraph import connected_components

from offscope.support.arrays import Ints

_TWIN_SIMILARITY = 0.6
_MOST_TWINS = 5
_FAMILY_SIMILARITY = 0.8
_LARGEST_FAMILY = 100
_BLOCK = 2000  # twins are sought among this many neighbours in sorted order


def assign_folds(
    texts: Sequence[str], labels: Ints, dialogues: Sequence[str | None], count: int, seed: int
) -> Ints:
    """A fold for each row, spread evenly within each intent; -1 for rows that cannot be spared.

    Rows draw their lots by their text. So a new row moves none of another intent, and the threshold
    changes no more than that row calls for.
    """
    from sklearn.feature_extraction.text import TfidfVectorizer

    if not texts:
        return np.zeros(0, int)
    letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32)
    vectors = letters.fit_transform(texts)
    lots = np.array([_lot(text, seed) for text in texts])
    folds = np.full(len(texts), -1)
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        groups: dict[str | int, list[int]] = {}
        for block in np.array_split(rows, -(-len(rows) // _BLOCK)):
            similarity = (vectors[block] @ vectors[block].T).toarray()
            for row, leader in zip(block, _leaders(similarity, lots[block]), strict=True):
                groups.setdefault(dialogues[row] or int(block[leader]), []).append(row)
        members = list(groups.values())
        if len(members) == 1:
            members = [[row] for row in rows.tolist()]
        if len(members) > 1:
            members.sort(key=lambda group: lots[group].min())
            for dealt, group in enumerate(members, int(lots[rows].min())):
                folds[group] = dealt % count
    return folds


def _lot(text: str, seed: int) -> int:
    return int.from_bytes(blake2b(f"{seed}:{text}".encode(), digest_size=7).digest())


def _leaders(similarity: np.ndarray, lots: Ints) -> Ints:
    """Each row's group.

    Variations on one example form a family, and stay together. But a chain of look-alikes can
    swallow an intent, so elsewhere a row only joins a few others around one leader.
    """
    leaders = np.full(len(similarity), -1)
    _, families = connected_components(similarity >= _FAMILY_SIMILARITY, directed=False)
    _, first_rows, sizes = np.unique(families, return_index=True, return_counts=True)
    whole = ((sizes > _MOST_TWINS) & (sizes <= min(_LARGEST_FAMILY, len(similarity) / 2)))[families]
    leaders[whole] = first_rows[families[whole]]
    for row in np.argsort(lots):
        if leaders[row] < 0:
            twins = np.flatnonzero((similarity[row] >= _TWIN_SIMILARITY) & (leaders < 0))
            leaders[twins[np.argsort(-similarity[row, twins], kind="stable")[:_MOST_TWINS]]] = row
            leaders[row] = row
    return leaders
