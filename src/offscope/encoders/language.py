"""Choose an encoder that suits the examples' language."""

from collections.abc import Sequence
from functools import cache

from offscope.data.dictionary import is_english_word
from offscope.data.samples import phrases_of
from offscope.data.text import fold, split_words
from offscope.encoders.checkpoint import ENGLISH, MULTILINGUAL

_DOUBTFUL_TEXTS = 0.2  # English bots have some: brand names, typos
_KNOWN_LETTERS = 0.55
# To an English encoder all text of another language looks alike, so a few rows would let it all in.
_FEWEST_FOREIGN = 3


def default_encoder(texts: Sequence[str]) -> str:
    """The name of the encoder for the language of the normalised `texts`."""
    return ENGLISH if is_english(texts) else MULTILINGUAL


def is_english(texts: Sequence[str]) -> bool:
    """Whether nearly all of the normalised `texts` look English, and hardly any plainly is not."""
    sample = texts[:: 1 + len(texts) // 2000]
    if sum(map(_is_doubtful, sample)) > _DOUBTFUL_TEXTS * len(sample):
        return False
    return sum(map(_is_foreign, texts)) < _FEWEST_FOREIGN


def _is_doubtful(text: str) -> bool:
    words = [word for word in split_words(text) if word[0].isalpha()]
    known = sum(len(word) for word in words if is_english_word(word))
    return known < _KNOWN_LETTERS * sum(map(len, words))


def _is_foreign(text: str) -> bool:
    """Whether most of its words are in another script, or are common in another language."""
    words = [word for word in split_words(fold(text)) if word[0].isalpha()]
    foreign = foreign_words()
    other_script = sum(not word.isascii() for word in words)
    known = sum(word in foreign for word in words)
    return 2 * other_script > len(words) or 2 * known >= max(len(words), 3)


@cache
def foreign_words() -> frozenset[str]:
    """The encoders do not read Hindi in Latin letters, so its words do not count."""
    words: dict[bool, set[str]] = {True: set(), False: set()}
    for kind in ("general", "service", "background", "follow_ups", "courtesy", "instructions"):
        for phrase in phrases_of(kind):
            if phrase.language != "hi":
                words[phrase.language == "en"].update(split_words(fold(phrase.text.lower())))
    return frozenset(filter(str.isascii, words[False] - words[True]))
