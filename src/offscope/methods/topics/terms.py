"""The vector W of section 2.1: counts of words, word pairs and word triplets."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise, repeat
from typing import Self
from zlib import crc32

import numpy as np
from scipy.sparse import csr_array

from offscope.data.text import split_words
from offscope.support.arrays import Floats, Ints, unit_rows
from offscope.support.state import State

_MOST_TERMS = 300_000
_SKETCH_SIZE = 384


def count_terms(text: str) -> Counter[str]:
    words = split_words(text)
    triplets = zip(words, words[1:], words[2:], strict=False)
    return Counter(chain(words, map(" ".join, chain(pairwise(words), triplets))))


class Vocabulary:
    """A column for each term of the examples, the commonest first."""

    def __init__(self, terms: list[str]) -> None:
        self._columns = {term: column for column, term in enumerate(terms)}

    @classmethod
    def fit(cls, texts: Sequence[str]) -> Self:
        """Every term, or the commonest where there are too many."""
        seen = Counter(term for text in texts for term in count_terms(text))
        return cls([term for term, _ in seen.most_common(_MOST_TERMS)] or [""])

    def vectors(self, counts: Sequence[Counter[str]]) -> csr_array:
        """A row for each of `counts`, scaled to length 1 before unknown terms are dropped.

        So the more of a message is unknown, the less the rest of it says.
        """
        rows, columns, values = self._flatten(counts)
        values /= np.sqrt(np.bincount(rows, values**2))[rows]
        known = columns >= 0
        starts = np.searchsorted(rows[known], np.arange(len(counts) + 1)).astype(np.int32)
        shape = len(counts), len(self._columns)
        return csr_array((values[known], columns[known], starts), shape=shape)

    def encode(self, texts: Sequence[str]) -> csr_array:
        return self.vectors([count_terms(text) for text in texts])

    def sketch(self, texts: Sequence[str]) -> Floats:
        """Short dense vectors of hashed words, for finding similar messages."""
        words = [Counter(split_words(text)) for text in texts]
        rows, columns, values = self._flatten(words)
        values *= np.log(2 + columns % (len(self._columns) + 1))  # rarer weighs more; -1 most
        hashes = np.array([crc32(word.encode()) for word in chain(*words)], dtype=np.int64)
        sign, place = np.divmod(hashes % (2 * _SKETCH_SIZE), _SKETCH_SIZE)
        sketches = np.zeros((len(texts), _SKETCH_SIZE), np.float32)
        np.add.at(sketches, (rows, place), (values * (1 - 2 * sign)).astype(np.float32))
        return unit_rows(sketches)

    def _flatten(self, counts: Sequence[Counter[str]]) -> tuple[Ints, Ints, Floats]:
        """For each term of each message: its row, its column or -1, and its count."""
        rows = np.repeat(np.arange(len(counts)), [len(terms) for terms in counts])
        columns = np.fromiter(map(self._columns.get, chain(*counts), repeat(-1)), np.int32)
        amounts = np.fromiter(chain.from_iterable(terms.values() for terms in counts), float)
        return rows, columns, amounts

    def state(self) -> State:
        return State({"terms": list(self._columns)})

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(state.values["terms"])
