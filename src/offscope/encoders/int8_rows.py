"""Many vectors kept in int8, so that comparing a message with them reads a quarter the bytes."""

from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Self

import numpy as np

from offscope.encoders.onnx_graph import open_session
from offscope.support.arrays import Floats, Ints, round_to_int8
from offscope.support.state import State

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

_QUERY_REACH = 63  # shifted to 1..127, so that no pair of products overflows 16 bits
_SHIFT = 64


class Int8Rows:
    """n vectors of width d, as `columns` (d, n) of whole numbers and a scale for each."""

    def __init__(self, columns: Ints, scales: Floats) -> None:
        self._columns, self._scales = columns, scales
        self._shifts = _SHIFT * columns.sum(axis=0, dtype=np.int32)

    @classmethod
    def of(cls, vectors: Floats) -> Self:
        columns, scales = round_to_int8(vectors.T, axis=0)
        return cls(np.ascontiguousarray(columns), scales[0])

    def __len__(self) -> int:
        return len(self._scales)

    def products(self, vectors: Floats) -> Floats:
        """(len(vectors), n) dot products. Whole numbers add exactly, so a batch changes none."""
        rounded, scales = round_to_int8(vectors, axis=1, reach=_QUERY_REACH)
        feed = {"left": (rounded + _SHIFT).view(np.uint8), "right": self._columns}
        whole = _product().run(None, feed)[0]
        whole -= self._shifts
        products = whole.astype(np.float32)
        products *= self._scales
        products *= scales
        return products

    def vectors(self) -> Floats:
        return self._columns.T * self._scales[:, None]

    def keys(self) -> list[bytes]:
        """Equal for equal vectors, and for a vector that was rounded again."""
        return [row.tobytes() for row in np.ascontiguousarray(self._columns.T)]

    def joined(self, other: "Int8Rows") -> Self:
        columns = np.hstack([self._columns, other._columns])
        return type(self)(columns, np.concatenate([self._scales, other._scales]))

    def state(self) -> State:
        return State(arrays={"columns": self._columns, "scales": self._scales})

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(**state.arrays)


def products_overflow() -> bool:
    """Whether int8 products of the full range overflow here, as on x86 processors without VNNI."""
    feed = {"left": np.full((4, 4), 255, np.uint8), "right": np.full((4, 4), 127, np.int8)}
    return _product().run(None, feed)[0].max() != 4 * 255 * 127


@cache
def _product() -> "InferenceSession":
    """One MatMulInteger of any uint8 `left` by any int8 `right`; NumPy has no fast one.

    It is a file because importing `onnx` to build it would double the time to open a model.
    """
    return open_session(files(__package__).joinpath("int8_product.onnx").read_bytes())
