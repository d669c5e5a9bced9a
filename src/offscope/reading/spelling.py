"""One spelling for each word: with the bot's accents, and without slips, stretches or shorthand."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, lru_cache
from typing import Self

from offscope.data.dictionary import is_english_word
from offscope.data.samples import phrases_of, sample_phrases
from offscope.data.text import WORD, fold, split_words
from offscope.encoders.language import foreign_words
from offscope.reading.small_talk import is_small_talk
from offscope.support.state import State

_FEWEST_LETTERS = 4  # any shorter word is one slip from many others
_FEWEST_CONSONANTS = 3
_MOST_LETTERS = 24
_REMEMBERED_WORDS = 20_000
_STRETCH = re.compile(r"([^\W\d])\1\1+")
_REPEAT = re.compile(r"(.)\1+")


class Speller:
    """Args:
    words: The bot's, as it most often spells them, the most frequent first.
    english: Whether to mend slips and shorthand. That takes a dictionary of the language, so that
        no real word is turned into another.
    """

    def __init__(self, words: list[str], english: bool) -> None:
        self._words, self.english = words, english
        self._own = {fold(word): word for word in reversed(words)}
        self._settled = frozenset(plain for plain, word in self._own.items() if plain == word)
        self._mend_word = lru_cache(_REMEMBERED_WORDS)(self._mended)

    @classmethod
    def fit(cls, texts: Iterable[str], english: bool) -> Self:
        counts = Counter(word for text in texts for word in split_words(text))
        return cls(sorted(counts, key=lambda word: (-counts[word], word)), english)

    def mend(self, text: str) -> str:
        """`text` is normalised."""
        text = fold(text)
        odd = [word for word in split_words(text) if word not in self._settled]
        mended = {
            w: new for w in odd if len(w) <= _MOST_LETTERS and (new := self._mend_word(w)) != w
        }
        if not mended:
            return text
        # The letters after an apostrophe are no word: "you'd" has no shorthand in it.
        return WORD.sub(
            lambda m: m[0] if text[m.start() - 1 : m.start()] == "'" else mended.get(m[0], m[0]),
            text,
        )

    def _mended(self, word: str) -> str:
        if word in self._own:
            return self._own[word]
        if _STRETCH.search(word) and len(set(word)) > 1:
            word = self._unstretched(word)
            if word in self._own:
                return self._own[word]
        if not self.english:
            return _sample_words().get(word, word)
        # "doc" is a word, and means a document only to a bot that speaks of them.
        meaning = _shorthand().get(word)
        if meaning and (meaning in self._own or not is_english_word(word)):
            return meaning
        if not word.isalpha():
            return word
        ranks = [self._by_hint[hint] for hint in _hints_in(word) if hint in self._by_hint]
        return self._words[min(ranks)] if ranks and not _is_real(word) else word

    def _unstretched(self, word: str) -> str:
        known = self._by_outline.get(_REPEAT.sub(r"\1", word))
        options = [_STRETCH.sub(letters, word) for letters in (r"\1", r"\1\1")]
        for option in options:
            if option in self._own or option in _sample_words() or option in _shorthand():
                return option
        return known or next(filter(is_english_word, options), word if self.english else options[0])

    @cached_property
    def _by_outline(self) -> dict[str, str]:
        return {_REPEAT.sub(r"\1", plain): plain for plain in (*_sample_words(), *self._own)}

    @cached_property
    def _by_hint(self) -> dict[str, int]:
        ranked = reversed(list(enumerate(self._words)))
        return {hint: rank for rank, word in ranked if word.isalpha() for hint in _hints_of(word)}

    def state(self) -> State:
        return State({"words": self._words, "english": self.english})

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(**state.values)


def _is_real(word: str) -> bool:
    """Someone may greet an English bot in another language."""
    return is_english_word(word) or word in foreign_words() or is_small_talk(word)


def _hints_of(word: str) -> Iterator[str]:
    """What a bot's word has in common with its slips, and with its consonants typed alone."""
    if _FEWEST_LETTERS <= len(word) <= _MOST_LETTERS:
        yield from _stubs(word)
        consonants = word[0] + re.sub("[aeiou]", "", word[1:])
        for short in {consonants, _REPEAT.sub(r"\1", consonants), consonants.replace("ng", "g")}:
            if len(short) >= _FEWEST_CONSONANTS:
                yield f"={short}"


def _hints_in(typed: str) -> Iterator[str]:
    if len(typed) >= _FEWEST_LETTERS:
        yield from _stubs(typed)
    yield f"={typed}"


def _stubs(word: str) -> Iterator[str]:
    """The word, whole and less one letter after the first. Words a slip apart share one."""
    yield word
    for gap in range(1, len(word)):
        yield word[:gap] + word[gap + 1 :]


@cache
def _shorthand() -> dict[str, str]:
    return dict(phrase.text.split("\t") for phrase in phrases_of("shorthand"))


@cache
def _sample_words() -> dict[str, str]:
    """Common words of many languages, by how they are typed without accents."""
    kinds = "general", "service", "background", "courtesy", "follow_ups", "yes", "no", "help"
    counts = Counter(word for text in sample_phrases(*kinds) for word in split_words(text))
    return {fold(word): word for word, _ in reversed(counts.most_common())}
