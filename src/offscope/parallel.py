"""Spread a batch over the cores. ONNX Runtime and NumPy release the interpreter lock."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_SMALLEST_CHUNK = 12
_LARGEST_CHUNK = 1024


def available_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def chunked(items: Sequence[T], threads: int) -> list[Sequence[T]]:
    """Consecutive chunks of about equal size, as many as keeps `threads` threads busy."""
    rounds = -(-len(items) // (threads * _LARGEST_CHUNK))
    count = max(1, min(rounds * threads, len(items) // _SMALLEST_CHUNK))
    size = max(1, -(-len(items) // count))
    return [items[start : start + size] for start in range(0, len(items), size)]


def in_threads(work: Callable[[T], R], chunks: Sequence[T], threads: int) -> Iterator[R]:
    """`work` on each chunk, in order."""
    if threads == 1 or len(chunks) < 2:
        yield from map(work, chunks)
        return
    # A pool that outlived the call would have no threads in a forked child.
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, chunks)
