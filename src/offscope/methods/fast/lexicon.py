"""Text to rows of the lookup table: one for each word, and one for each known word pair."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, repeat
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from offscope.data.text import BOUNDARY, split_all, split_words
from offscope.data.training_set import TrainingSet
from offscope.support.state import State

_UNKNOWN = "?"  # no word can be this
_BOUNDARY_ROW, _UNKNOWN_ROW = 0, 1
_SLOTS = 1_048_573  # a prime
_DICTIONARY_WORDS = 30_000
_MOST_PAIRS = 30_000
_TEXTS_FOR_REPEATS = 3000  # with more examples than this, a pair must occur twice


class Lexicon:
    """A pair's key is first row × words + second row; a message's two ends count as row 0."""

    def __init__(self, state: State) -> None:
        self._state = state
        self.words: list[str] = state.values["words"]
        self._word_rows = {word: row for row, word in enumerate(self.words)}
        self._keys = np.concatenate([np.full(len(self.words), -1), state.arrays["pairs"]])
        self.size = len(self._keys)
        pair_rows = range(len(self.words), self.size)
        pairs = (divmod(key, len(self.words)) for key in state.arrays["pairs"].tolist())
        self._pair_rows = dict(zip(pairs, pair_rows, strict=True))
        self._slots = np.zeros(_SLOTS, np.int32)
        self._slots[state.arrays["pairs"] % _SLOTS] = pair_rows

    @classmethod
    def fit(cls, data: TrainingSet, dictionary: Sequence[str]) -> Self:
        """The bot's own words, and the words of `dictionary` that are written in its alphabet."""
        own = set(split_all(data.texts + data.negatives))
        blocks = {0} | {ord(letter) >> 8 for word in own for letter in word}
        general = [
            word
            for word in dict.fromkeys(map(str.lower, dictionary))
            if split_words(word) == [word] and all(ord(letter) >> 8 in blocks for letter in word)
        ]
        words = list(
            dict.fromkeys([BOUNDARY, _UNKNOWN, *general[:_DICTIONARY_WORDS], *sorted(own)])
        )
        word_rows = {word: row for row, word in enumerate(words)}
        rows = [word_rows[word] for word in [*split_all(data.texts + data.negatives), BOUNDARY]]
        counts = Counter(first * len(words) + second for first, second in pairwise(rows))
        fewest = 2 if len(data.texts) > _TEXTS_FOR_REPEATS else 1
        common = [key for key, count in counts.most_common(_MOST_PAIRS) if count >= fewest]
        by_slot = {key % _SLOTS: key for key in reversed(common)}  # a clash drops the rarer pair
        pairs = np.array(sorted(by_slot.values()), np.int64)
        return cls(State({"words": words}, {"pairs": pairs}))

    def rows(self, text: str) -> list[int]:
        """The rows of one text. For a lone message this is far quicker than `counts`."""
        words = split_words(text)
        rows = [_BOUNDARY_ROW, *[self._word_rows.get(w, _UNKNOWN_ROW) for w in words]]
        rows += filter(None, map(self._pair_rows.get, pairwise([*rows, _BOUNDARY_ROW])))
        return rows

    def counts(self, texts: Sequence[str]) -> csr_array:
        """(texts, table rows)."""
        words = split_all(texts)
        words.append(BOUNDARY)
        rows = np.fromiter(
            map(self._word_rows.get, words, repeat(_UNKNOWN_ROW)), np.int64, len(words)
        )
        keys = rows[:-1] * len(self.words) + rows[1:]
        pair_rows = self._slots[keys % _SLOTS]
        columns = np.column_stack([rows[:-1], pair_rows]).ravel()
        present = np.ones((len(keys), 2), np.float32)
        present[:, 1] = self._keys[pair_rows] == keys
        ends = 2 * np.flatnonzero(rows == _BOUNDARY_ROW)
        return csr_array((present.ravel(), columns, ends), shape=(len(texts), self.size))

    def state(self) -> State:
        return self._state
