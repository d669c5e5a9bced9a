"""Whether a word is English. english_words.LICENSE credits the list."""

import lzma
from functools import cache, lru_cache
from importlib.resources import files

import numpy as np

_LONGEST = 14  # letters


@lru_cache(maxsize=10_000)
def is_english_word(word: str) -> bool:
    if not word.isascii() or len(word) > _LONGEST:
        return False
    words, spelled = _words(), word.encode()
    return bool(words[min(int(words.searchsorted(spelled)), len(words) - 1)] == spelled)


@cache
def _words() -> np.ndarray:
    """Sorted. As a set, they would take six times the memory."""
    listing = lzma.decompress(files(__package__).joinpath("english_words.xz").read_bytes())
    return np.array(listing.split(), f"S{_LONGEST}")
