"""Spread a batch over the cores. ONNX Runtime and NumPy release the interpreter lock."""

import math
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from operator import length_hint
from typing import TYPE_CHECKING, TypeVar

from offscope.support.progress import track

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

_FEWEST_CHARACTERS = 200
_MOST_CHARACTERS = 100_000
_MOST_TEXTS = 1024

_limiting_blas = threading.Lock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep matrix products on the thread that asks for them. Also a decorator.

    BLAS's own threads spin while they wait for each other, which wastes most of their time once
    the cores are shared. The setting is the whole process's, and threadpoolctl lets only the thread
    that changed it put it back. So the first to enter does both, and others share it meanwhile.
    """
    if not _limiting_blas.acquire(blocking=False):
        yield
        return
    try:
        with _blas_libraries().limit(limits=1):
            yield
    finally:
        _limiting_blas.release()


@cache
def _blas_libraries() -> "ThreadpoolController":
    from threadpoolctl import ThreadpoolController

    import_module("scipy.linalg")  # it has a BLAS of its own, and only a loaded one is found
    return ThreadpoolController().select(user_api="blas")


def available_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def chunked(texts: Sequence[str], threads: int) -> list[slice]:
    """Consecutive chunks of about equal size, as many as keeps `threads` threads busy."""
    characters = sum(map(length_hint, texts))  # what is not text is refused later, with the cause
    needed = max(len(texts) / _MOST_TEXTS, characters / _MOST_CHARACTERS)
    count = min(math.ceil(needed / threads) * threads, characters // _FEWEST_CHARACTERS)
    size = max(1, math.ceil(len(texts) / max(count, math.ceil(needed), 1)))
    return [slice(start, start + size) for start in range(0, len(texts), size)]


def in_threads(work: Callable[[T], R], chunks: Sequence[T], threads: int) -> Iterator[R]:
    """`work` on each chunk, in order."""
    if threads == 1 or len(chunks) < 2:
        yield from map(work, chunks)
        return
    # A pool that outlived the call would have no threads in a forked child.
    with one_blas_thread(), ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, chunks)


def in_chunks(work: Callable[[Sequence[str]], R], texts: Sequence[str], task: str) -> list[R]:
    """`work` on each chunk of `texts`, on every core, with a progress bar called `task`."""
    threads = available_cores()
    chunks = [texts[rows] for rows in chunked(texts, threads)]
    return list(track(in_threads(work, chunks, threads), task, len(chunks)))
