"""A model's id: a digest of what it saves, and of the offscope that runs it.

The reader's weights, the phrases and the dictionary ship with the package and not with the model,
so the same folder can give other verdicts after an upgrade.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from importlib.resources.abc import Traversable
from operator import attrgetter

from offscope.support.state import State

_DIGITS = 12  # 48 bits: of a thousand models, two share an id once in 500 million times


def model_id(state: State) -> str:
    return _digest([_release(), *_pieces(state)]).hex()[:_DIGITS]


def _pieces(state: State) -> Iterator[bytes]:
    arrays = sorted(state.arrays.items())
    shapes = [(name, array.dtype.name, array.shape) for name, array in arrays]
    yield json.dumps([state.values, shapes, sorted(state.files), sorted(state.parts)]).encode()
    yield _digest(array.tobytes() for _, array in arrays)
    yield from (content for _, content in sorted(state.files.items()))
    for name in sorted(state.parts):
        yield from _pieces(state.parts[name])


@cache
def _release() -> bytes:
    """The files count too, since every commit between two releases has the same version."""
    return _digest([version("offscope").encode(), *_shipped(files("offscope"))])


def _shipped(folder: Traversable) -> Iterator[bytes]:
    for entry in sorted(folder.iterdir(), key=attrgetter("name")):
        if entry.name != "__pycache__" and not entry.name.startswith("."):
            yield from _shipped(entry) if entry.is_dir() else [entry.read_bytes()]


def _digest(pieces: Iterable[bytes]) -> bytes:
    digest = hashlib.sha256()
    for piece in pieces:
        digest.update(len(piece).to_bytes(8))
        digest.update(piece)
    return digest.digest()
