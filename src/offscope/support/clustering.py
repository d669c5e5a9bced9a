"""Grouping vectors."""

import numpy as np

from offscope.support.arrays import Floats, Ints


def split_by_size(vectors: Floats, largest: int, seed: int) -> list[Ints]:
    """Groups of nearby rows, halved until none has more than `largest`.

    Unless all fit in one, each group has at least half that many, rounded up.
    """
    random = np.random.default_rng(seed)
    smallest = (largest + 1) // 2
    done: list[Ints] = []
    waiting = [np.arange(len(vectors))]
    while waiting:
        rows = waiting.pop()
        if len(rows) <= largest:
            done.append(rows)
            continue
        centred = vectors[rows] - vectors[rows].mean(axis=0)
        side = random.standard_normal(len(rows), dtype=np.float32)
        for _ in range(6):  # power iteration, towards the direction of most spread
            side = centred @ (side @ centred)
            side /= np.abs(side).max() + 1e-12
        for _ in range(4):  # then 2-means, to put the cut in a gap
            right = side > 0
            if right.all() or not right.any():
                break
            ahead, behind = centred[right].mean(axis=0), centred[~right].mean(axis=0)
            side = (centred - (ahead + behind) / 2) @ (ahead - behind)
        cut = np.clip((side <= 0).sum(), smallest, len(rows) - smallest)
        waiting += np.split(rows[np.argsort(side, kind="stable")], [cut])
    return done
