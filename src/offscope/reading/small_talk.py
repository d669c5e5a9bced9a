"""Bare greetings, thanks and goodbyes, and bare calls for a person, for help or to stop.

Gateways let these through, so they are matched against closed lists: nothing can ride along.
"""

import re
from functools import cache

from offscope.data.samples import sample_lines, sample_phrases
from offscope.data.text import fold, normalize, split_words

_MOST_WORDS = 30


def _read_phrases() -> tuple[set[str], set[str]]:
    """The phrases that are small talk alone, and those that may stand beside them."""
    alone: set[str] = set()
    beside: set[str] = set()
    for line in sample_lines("small_talk")[1:]:
        for found, phrases in zip((alone, beside), line.split(" + "), strict=False):
            found.update(fold(normalize(phrase)) for phrase in phrases.split(","))
    return alone, beside


def _any_of(phrases: set[str]) -> str:
    spaced = sorted((" ".join(split_words(phrase)) + " " for phrase in phrases), key=len)
    return f"(?:{'|'.join(map(re.escape, reversed(spaced)))})"


_ALONE, _BESIDE = _read_phrases()
_STARTS = frozenset(phrase[:4] for phrase in _ALONE | _BESIDE)
_SHORT_STARTS = frozenset(phrase[:2] for phrase in _ALONE | _BESIDE if len(phrase) < 4)
_WORDS = frozenset(word for phrase in _ALONE | _BESIDE for word in split_words(phrase))
_PATTERN = re.compile(f"{_any_of(_BESIDE)}*+{_any_of(_ALONE)}{_any_of(_ALONE | _BESIDE)}*")
_EMOJI = re.compile("[\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]")


def is_small_talk(text: str) -> bool:
    """`text` is normalised."""
    text = fold(text)
    if text[:4] not in _STARTS and text[:2] not in _SHORT_STARTS:  # spares most messages the rest
        return False
    words = split_words(text if text.isascii() else _EMOJI.sub(" ", text))
    if len(words) > _MOST_WORDS or not _WORDS.issuperset(words):
        return False
    return bool(_PATTERN.fullmatch(" ".join(words) + " "))


def only_steers(text: str) -> bool:
    """Whether it has no word but those that people steer a conversation with, and so no subject."""
    words = split_words(fold(text))
    return 0 < len(words) <= _MOST_WORDS and steering_words().issuperset(words)


@cache
def steering_words() -> frozenset[str]:
    return _words_of("person", "help", "cancel", "yes", "no")


def is_courteous(text: str) -> bool:
    """Whether it has no word but those of greetings, thanks, yeses and noes."""
    return _courteous_words().issuperset(split_words(fold(text)))


@cache
def _courteous_words() -> frozenset[str]:
    return _words_of("courtesy", "yes", "no")


def _words_of(*kinds: str) -> frozenset[str]:
    return _WORDS.union(word for text in sample_phrases(*kinds) for word in split_words(fold(text)))
