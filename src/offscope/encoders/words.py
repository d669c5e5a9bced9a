"""Word features: words, word pairs, and runs of letters that survive typos and inflection."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, pairwise
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from offscope.data.text import split_words
from offscope.support.arrays import Bools
from offscope.support.state import State

_WORD_SHARE, _LETTER_SHARE = 0.72, 0.28
_LETTERS = "#"  # starts a letter feature; `split_words` keeps it out of words


def word_terms(words: Sequence[str]) -> list[str]:
    """The distinct words and word pairs. How a message starts and ends counts as a pair."""
    pairs = map(" ".join, pairwise(["<", *words, ">"]))
    return list(dict.fromkeys(chain(words, pairs)))


def letter_terms(words: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(map(_letter_runs, words))))


def _letter_runs(word: str) -> tuple[str, ...]:
    padded = f"<{word}>"
    return tuple(_LETTERS + padded[start : start + 4] for start in range(len(padded) - 3))


def terms(text: str) -> list[str]:
    words = split_words(text)
    return word_terms(words) + letter_terms(words)


def count_terms(texts: Iterable[str]) -> Counter[str]:
    """In how many of `texts` each term stands."""
    return Counter(chain.from_iterable(map(terms, texts)))


class WordFeatures:
    """Sparse rows whose dot product is the word part of the kernel, at most `weight`.

    Terms outside the vocabulary count towards a row's length, so new words lower similarity.
    """

    def __init__(self, vocabulary: list[str], weight: float) -> None:
        self.vocabulary, self._weight = vocabulary, weight
        self._columns = {term: column for column, term in enumerate(vocabulary)}

    @classmethod
    def fit(
        cls, texts: Iterable[str], further: Mapping[str, int], limit: int, weight: float
    ) -> Self:
        """Keep the `limit` most frequent among the terms of `texts` and the counted `further`."""
        counts = count_terms(texts)
        counts.update(further)
        return cls(sorted(counts, key=lambda term: (-counts[term], term))[:limit], weight)

    def adopt(self, rows: csr_array, source: "WordFeatures") -> csr_array:
        """`rows` that `source` encoded, as these features would have, less the terms they lack."""
        columns = np.array([self._columns.get(term, -1) for term in source.vocabulary], np.int32)
        known = np.flatnonzero(columns >= 0).astype(np.int32)
        values = np.full(len(known), (self._weight / source._weight) ** 0.5, np.float32)
        shape = len(columns), len(self.vocabulary)
        return rows @ csr_array((values, (known, columns[known])), shape=shape)

    def is_word(self) -> Bools:
        """For each column, whether it is a word or pair, not a run of letters."""
        return np.array([not term.startswith(_LETTERS) for term in self.vocabulary], dtype=bool)

    def encode(self, texts: Sequence[str]) -> csr_array:
        columns: list[int] = []
        values: list[float] = []
        ends = [0]
        for text in texts:
            words = split_words(text)
            for found, share in (
                (word_terms(words), _WORD_SHARE),
                (letter_terms(words), _LETTER_SHARE),
            ):
                known = [column for column in map(self._columns.get, found) if column is not None]
                if known:
                    columns += known
                    values += [(self._weight * share / len(found)) ** 0.5] * len(known)
            ends.append(len(columns))
        parts = np.array(values, np.float32), np.array(columns, np.int32), np.array(ends, np.int32)
        return csr_array(parts, shape=(len(texts), len(self.vocabulary)))

    def state(self) -> State:
        return State({"vocabulary": self.vocabulary, "weight": self._weight})

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(**state.values)
