"""Word features: words, word pairs, and runs of letters that survive typos and inflection."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from offscope.data.examples import CROWD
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


class WordFeatures:
    """Sparse rows whose dot product is the word part of the kernel, at most `weight`.

    Terms outside the vocabulary count towards a row's length, so new words lower similarity.
    """

    def __init__(self, vocabulary: list[str], weight: float) -> None:
        self.vocabulary, self._weight = vocabulary, weight
        self._columns = {term: column for column, term in enumerate(vocabulary)}

    @classmethod
    def fit(cls, texts: Iterable[str], logs: Iterable[str], limit: int, weight: float) -> Self:
        """Keep the `limit` most frequent terms, leaving out those of only a few log lines."""
        counts = Counter(chain.from_iterable(map(terms, texts)))
        in_logs = Counter(chain.from_iterable(map(terms, logs)))
        counts.update({term: count for term, count in in_logs.items() if count >= CROWD})
        return cls(sorted(counts, key=lambda term: (-counts[term], term))[:limit], weight)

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
