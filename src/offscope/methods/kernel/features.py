"""The kernel: k(x, x') = exp(sharpness · (cos(x, x') - 1)) + words(x) · words(x')."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from offscope.encoders.words import WordFeatures
from offscope.support.arrays import Floats, Ints
from offscope.support.state import State

_LONG = 20  # words; from here on, more make a message no harder to match


@dataclass(frozen=True)
class Features:
    """Messages as the kernel sees them: sentence vectors, word features and log lengths.

    `spread` is 1 less the cosine between unrelated texts, which differs much between encoders.
    """

    vectors: Floats
    words: sparse.csr_array
    lengths: Floats
    sharpness: float
    spread: float = 1.0

    @classmethod
    def stack(cls, parts: Sequence["Features"]) -> Self:
        words = sparse.vstack([part.words for part in parts], format="csr")
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(
            np.vstack([part.vectors for part in parts]),
            words,
            lengths,
            parts[0].sharpness,
            parts[0].spread,
        )

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: Ints | slice) -> "Features":
        return replace(
            self, vectors=self.vectors[rows], words=self.words[rows], lengths=self.lengths[rows]
        )

    def kernel(self, other: "Features") -> Floats:
        """(len(self), len(other))."""
        found = np.exp(self.sharpness * (self.vectors @ other.vectors.T - 1))
        found += (self.words @ other.words.T).toarray()
        return found

    def gram(self, ridge: float) -> Floats:
        """The kernel between every two rows, with `ridge` added on the diagonal."""
        gram = self.kernel(self)
        gram[np.diag_indices_from(gram)] += ridge
        return gram


@dataclass(frozen=True)
class Featurizer:
    """`samples` are the vectors of the sample phrases, kept so that a fix need not encode them."""

    words: WordFeatures
    sharpness: float
    spread: float
    samples: dict[str, Floats]

    def features(self, texts: Sequence[str], vectors: Floats) -> Features:
        words, counts = self.words.encode(texts)
        lengths = np.log1p(np.minimum(counts, _LONG))
        return Features(vectors, words, lengths, self.sharpness, self.spread)

    def state(self) -> State:
        values = {"sharpness": self.sharpness, "spread": self.spread, "samples": [*self.samples]}
        arrays = {"samples": np.array([*self.samples.values()], np.float32)}
        return State(values, arrays, parts={"words": self.words.state()})

    @classmethod
    def restore(cls, state: State) -> Self:
        values, words = state.values, WordFeatures.restore(state.parts["words"])
        samples = dict(zip(values["samples"], state.arrays["samples"], strict=True))
        return cls(words, values["sharpness"], values["spread"], samples)
