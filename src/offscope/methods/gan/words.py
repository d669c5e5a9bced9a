"""Messages as words, and which words of the logs may be shown."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

import regex

from offscope.data.examples import CROWD
from offscope.data.samples import common_words
from offscope.data.text import split_words

Words = tuple[str, ...]

_QUOTATION = 4  # a log line of this many words is recognisable inside a longer message

# In scripts written without spaces, each character is a word; the networks join them.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_KATAKANA = r"\p{Katakana}ー"
_LETTER = rf"[^\W{_UNSPACED}{_KATAKANA}]"
_WORD = regex.compile(rf"[{_KATAKANA}]+|{_LETTER}+(?:['.:/@-]{_LETTER}+)*|\S\p{{M}}*")
_TIGHT = regex.compile(rf"[{_UNSPACED}{_KATAKANA}、。]")
_NEEDLESS_SPACE = regex.compile(rf"(?<={_TIGHT.pattern}) | (?={_TIGHT.pattern}|[,.?!](?: |$))")


def to_words(text: str) -> Words:
    """Unlike `text.split_words`, this keeps "what's", "8:15" and commas, to write them back."""
    return tuple(_WORD.findall(text))


def join_words(words: Words) -> str:
    return _NEEDLESS_SPACE.sub("", " ".join(words))


class Privacy:
    """Tells whether a message would give away something known only from the logs."""

    def __init__(self, examples: Iterable[Words], logs: Iterable[Words]) -> None:
        self._lines = set(logs)
        counts = Counter(term for line in self._lines for term in set(_terms(line)))
        self._private = {term for term, count in counts.items() if count < CROWD}
        # However many lines hold it, a word that is not common may be a name or a password.
        self._private.update(
            word for line in self._lines for word in line if _may_be_personal(word)
        )
        self._private.difference_update(term for words in examples for term in _terms(words))

    def allows(self, words: Words) -> bool:
        spans = (
            words[start:end]
            for start in range(len(words))
            for end in range(start + _QUOTATION, len(words) + 1)
        )
        return (
            words not in self._lines
            and self._private.isdisjoint(_terms(words))
            and self._lines.isdisjoint(spans)
        )


def _may_be_personal(word: str) -> bool:
    parts = split_words(word)
    return any(part not in common_words() for part in parts)


def _terms(words: Words) -> Iterator[str]:
    """Words, and pairs of unspaced characters: a rare name can be made of common ones."""
    yield from words
    yield from (a + b for a, b in pairwise(words) if _TIGHT.match(a) and _TIGHT.match(b))
