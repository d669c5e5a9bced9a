"""The kernel: k(x, x') = exp(sharpness · (cos(x, x') - 1)) + words(x) · words(x')."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from offscope.support.arrays import Floats, Ints


@dataclass(frozen=True)
class Features:
    """Messages as the kernel sees them: (n, d) sentence vectors and (n, terms) word features."""

    vectors: Floats
    words: sparse.csr_array
    sharpness: float

    @classmethod
    def stack(cls, parts: Sequence["Features"]) -> Self:
        words = sparse.vstack([part.words for part in parts], format="csr")
        return cls(np.vstack([part.vectors for part in parts]), words, parts[0].sharpness)

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: Ints | slice) -> "Features":
        return Features(self.vectors[rows], self.words[rows], self.sharpness)

    def gram(self, ridge: float) -> Floats:
        """The kernel between every two rows, with `ridge` added on the diagonal."""
        gram = np.exp(self.sharpness * (self.vectors @ self.vectors.T - 1))
        gram += (self.words @ self.words.T).toarray()
        gram[np.diag_indices_from(gram)] += ridge
        return gram
