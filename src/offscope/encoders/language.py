"""Choose an encoder that suits the examples' language."""

import json
from collections.abc import Sequence
from functools import cache

from offscope.data.text import split_words
from offscope.encoders.checkpoint import ENGLISH, MULTILINGUAL, download

_FOREIGN_TEXTS = 0.2  # English bots have some: brand names, typos
_KNOWN_LETTERS = 0.55


def default_encoder(texts: Sequence[str]) -> str:
    """The name of the encoder for the language of the normalised `texts`."""
    return ENGLISH if is_english(texts) else MULTILINGUAL


def is_english(texts: Sequence[str]) -> bool:
    """Whether nearly all of the normalised `texts` are mostly words of the English encoder."""
    sample = texts[:: 1 + len(texts) // 2000]
    return sum(map(_is_foreign, sample)) <= _FOREIGN_TEXTS * len(sample)


def _is_foreign(text: str) -> bool:
    words = [word for word in split_words(text) if word[0].isalpha()]
    known = sum(len(word) for word in words if word in english_words())
    return known < _KNOWN_LETTERS * sum(map(len, words))


@cache
def english_words() -> frozenset[str]:
    definition = json.loads((download(ENGLISH, ["tokenizer.json"]) / "tokenizer.json").read_bytes())
    return frozenset(filter(str.isascii, definition["model"]["vocab"]))
