"""Array types, and the few array operations that several parts share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def unit_rows(rows: Floats) -> Floats:
    """Scale each row to length 1. A row of zeros stays so."""
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12)


def softmax(logits: Floats) -> Floats:
    """By row. For a lone message, SciPy's takes three times as long."""
    powers = np.exp(logits - np.maximum.reduce(logits, axis=1, keepdims=True))
    return powers / np.add.reduce(powers, axis=1, keepdims=True)


def within(values: Floats, low: float, high: float) -> Floats:
    """`np.clip`, which for a lone message takes four times as long."""
    return np.minimum(np.maximum(values, low), high)


def round_to_int8(matrix: Floats, axis: int, reach: int = 127) -> tuple[Ints, Floats]:
    """Whole numbers within ±`reach`, and the scales along `axis` that make them `matrix`."""
    largest = np.maximum(
        np.maximum.reduce(matrix, axis, keepdims=True),
        -np.minimum.reduce(matrix, axis, keepdims=True),
    )
    scales = largest / reach + 1e-12
    scaled = matrix / scales
    return np.rint(scaled, out=scaled).astype(np.int8), scales
