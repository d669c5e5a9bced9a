"""Word features: words, word pairs, and runs of letters that survive typos and inflection."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, pairwise
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from offscope.data.text import split_words
from offscope.support.arrays import Floats, Ints
from offscope.support.state import State

_LETTERS = "#"  # starts a letter feature; `split_words` keeps it out of words
_RUN_LENGTH = 3


def word_terms(words: Sequence[str]) -> list[str]:
    """The distinct words and word pairs. How a message starts and ends counts as a pair."""
    pairs = map(" ".join, pairwise(["<", *words, ">"]))
    return list(dict.fromkeys(chain(words, pairs)))


def letter_terms(words: Sequence[str], length: int = _RUN_LENGTH) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(_runs(word, length) for word in words)))


@lru_cache(maxsize=2000)  # the commonest words are most of any text
def _runs(word: str, length: int) -> tuple[str, ...]:
    padded = f"<{word}>"
    return tuple(_LETTERS + padded[at : at + length] for at in range(len(padded) - length + 1))


def times(words: csr_array, weights: Floats) -> Floats:
    """`words @ weights`. For a lone message, SciPy's checks take longer than the product."""
    if words.shape[0] == 1:
        return words.data[None] @ weights.take(words.indices, axis=0)
    return words @ weights


class WordFeatures:
    """Sparse rows whose dot product is the word part of the kernel, at most `weight`.

    Words and pairs make `word_share` of it, and runs of letters the rest. Terms outside the
    vocabulary count towards a row's length, so new words lower similarity.
    """

    def __init__(
        self,
        vocabulary: list[str],
        weight: float,
        word_share: float = 0.5,
        run_length: int = _RUN_LENGTH,
    ) -> None:
        self.vocabulary, self.weight, self._run_length = vocabulary, weight, run_length
        self._weights = weight * word_share, weight * (1 - word_share)
        self._values = {"weight": weight, "word_share": word_share, "run_length": run_length}
        self._columns = {term: column for column, term in enumerate(vocabulary)}

    @classmethod
    def fit(cls, texts: Iterable[str], limit: int, weight: float) -> Self:
        """Keep the `limit` most frequent terms."""
        terms = (word_terms(words) + letter_terms(words) for words in map(split_words, texts))
        counts = Counter(chain.from_iterable(terms))
        return cls(sorted(counts, key=lambda term: (-counts[term], term))[:limit], weight)

    def encode(self, texts: Sequence[str]) -> tuple[csr_array, Ints]:
        """The rows, and each text's count of words."""
        columns: list[int] = []
        values: list[float] = []
        ends, counts = [0], []
        for words in map(split_words, texts):
            families = word_terms(words), letter_terms(words, self._run_length)
            for found, weight in zip(families, self._weights, strict=True):
                known = [column for column in map(self._columns.get, found) if column is not None]
                if known:
                    columns += known
                    values += [(weight / len(found)) ** 0.5] * len(known)
            ends.append(len(columns))
            counts.append(len(words))
        parts = np.array(values, np.float32), np.array(columns, np.int32), np.array(ends, np.int32)
        return csr_array(parts, shape=(len(texts), len(self.vocabulary))), np.array(counts)

    def carry_over(self, weights: Floats, source: "WordFeatures") -> Floats:
        """`weights` for the features of `source`, as weights for these. Terms that they lack go."""
        columns = [source._columns.get(term, -1) for term in self.vocabulary]
        scale = np.float32((source._weights[0] / self._weights[0]) ** 0.5)
        return np.append(weights, np.float32(0))[columns] * scale

    def state(self) -> State:
        return State({"vocabulary": self.vocabulary, **self._values})

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(**state.values)
