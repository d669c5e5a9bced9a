"""The vector W of section 2.1: counts of words, word pairs and word triplets."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from typing import Self

import numpy as np
import regex
from scipy.sparse import csr_array

from offscope.state import State

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
# In scripts written without spaces, each character stands for a word.
split_words = regex.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+|\p{{So}}").findall

_MOST_TERMS = 300_000


def count_terms(text: str) -> Counter[str]:
    words = split_words(text)
    pairs = map(" ".join, zip(words, words[1:], strict=False))  # noqa: RUF007
    triplets = map(" ".join, zip(words, words[1:], words[2:], strict=False))
    return Counter(chain(words, pairs, triplets))


class Vocabulary:
    """A column for each term of the examples."""

    def __init__(self, terms: list[str]) -> None:
        self._columns = {term: column for column, term in enumerate(terms)}

    @classmethod
    def fit(cls, texts: Iterable[str]) -> Self:
        """Every term, or the commonest where there are too many."""
        seen = Counter(chain.from_iterable(map(count_terms, texts)))
        return cls([term for term, _ in seen.most_common(_MOST_TERMS)] or [""])

    def vectors(self, counts: Iterable[Counter[str]]) -> csr_array:
        """A row for each of `counts`, scaled to length 1 before unknown terms are dropped.

        So the more of a message is unknown, the less the rest of it says.
        """
        columns: list[int] = []
        amounts: list[int] = []
        sizes = []
        for terms in counts:
            columns += map(self._columns.get, terms, repeat(-1))
            amounts += terms.values()
            sizes.append(len(terms))
        rows = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        column, amount = np.array(columns, dtype=np.int32), np.array(amounts, dtype=float)
        amount /= np.sqrt(np.bincount(rows, amount**2))[rows]
        known = column >= 0
        starts = np.searchsorted(rows[known], np.arange(len(sizes) + 1)).astype(np.int32)
        shape = len(sizes), len(self._columns)
        return csr_array((amount[known], column[known], starts), shape=shape)

    def encode(self, texts: Sequence[str]) -> csr_array:
        return self.vectors(map(count_terms, texts))

    def state(self) -> State:
        return State({"terms": list(self._columns)})

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(state.values["terms"])
