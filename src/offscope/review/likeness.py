"""How alike the lines are, in what the bot's examples do not already explain."""

from collections.abc import Sequence

import numpy as np
from scipy import linalg

from offscope.encoders.words import WordFeatures
from offscope.support.arrays import Floats

# As in the default method on a small bot.
_SHARPNESS, _WORD_WEIGHT = 3.0, 0.6
_RIDGE = 0.5
_MOST_TERMS = 100_000


def kernel_beyond(texts: Sequence[str], vectors: Floats, examples: int) -> Floats:
    """The kernel between the rows after the first `examples`, given a process's values at those."""
    words, _ = WordFeatures.fit(texts, _MOST_TERMS, _WORD_WEIGHT).encode(texts)
    kernel = np.exp(_SHARPNESS * (vectors @ vectors.T - 1), dtype=np.float32)
    kernel += (words @ words.T).toarray()
    if not examples:
        return kernel
    known = kernel[:examples, :examples] + _RIDGE * np.eye(examples, dtype=np.float32)
    factor = linalg.cholesky(known, lower=True)
    explained = linalg.solve_triangular(factor, kernel[:examples, examples:], lower=True)
    return kernel[examples:, examples:] - explained.T @ explained
