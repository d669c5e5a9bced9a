"""Mend one-letter typos of the bot's own words, which an encoder would read as other words."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Self

from offscope.support.state import State

_WORD = re.compile(r"\b[a-zà-ÿа-я]{4,24}\b")


class Speller:
    def __init__(self, words: list[str], is_real: Callable[[str], bool]) -> None:
        """`words` are the bot's, most frequent first. A word that `is_real` is never changed."""
        self._words, self._is_real = words, is_real
        self._ranks = {word: rank for rank, word in enumerate(words)}

    @classmethod
    def fit(cls, texts: Iterable[str], is_real: Callable[[str], bool]) -> Self:
        counts = Counter(word for text in texts for word in _WORD.findall(text))
        return cls(sorted(counts, key=lambda word: (-counts[word], word)), is_real)

    def mend(self, text: str) -> str:
        return _WORD.sub(lambda match: self.mend_word(match[0]), text)

    def mend_word(self, word: str) -> str:
        if word in self._ranks or not _WORD.fullmatch(word) or self._is_real(word):
            return word
        ranks = [self._by_stub[stub] for stub in _stubs(word) if stub in self._by_stub]
        return self._words[min(ranks)] if ranks else word

    @cached_property
    def _by_stub(self) -> dict[str, int]:
        ranked = reversed(list(enumerate(self._words)))
        return {stub: rank for rank, word in ranked for stub in _stubs(word)}

    def state(self) -> State:
        return State({"words": self._words})


def _stubs(word: str) -> Iterator[str]:
    """The word, whole and less one letter after the first. Words a slip apart share one."""
    yield word
    for gap in range(1, len(word)):
        yield word[:gap] + word[gap + 1 :]
