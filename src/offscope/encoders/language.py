"""Choose an encoder that suits the examples' language."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np

from offscope.data.dictionary import is_english_word
from offscope.data.samples import phrases_of
from offscope.data.text import fold, split_words
from offscope.encoders.checkpoint import ENGLISH, MULTILINGUAL
from offscope.support.arrays import Floats

_DOUBTFUL_TEXTS = 0.2  # English bots have some: brand names, typos
_KNOWN_LETTERS = 0.55
# To an English encoder all text of another language looks alike, so a few rows would let it all in.
_FEWEST_FOREIGN = 3
_MINOR = 0.2  # as a share of the texts: so few seldom cover all of a bot's intents
_PLAINLY = 5.0  # a log of odds; kindred languages share many short sentences
_WORDY_KINDS = "general", "service", "background", "follow_ups", "courtesy", "instructions"


def default_encoder(texts: Sequence[str]) -> str:
    """The name of the encoder for the language of the normalised `texts`."""
    return ENGLISH if is_english(texts) else MULTILINGUAL


def is_english(texts: Sequence[str]) -> bool:
    """Whether nearly all of the normalised `texts` look English, and hardly any plainly is not."""
    sample = texts[:: 1 + len(texts) // 2000]
    if sum(map(_is_doubtful, sample)) > _DOUBTFUL_TEXTS * len(sample):
        return False
    return sum(map(_is_foreign, texts)) < _FEWEST_FOREIGN


def minor_languages(texts: Sequence[str]) -> set[str]:
    """The languages of the sample phrases that some of the normalised `texts` are in, but few."""
    languages, log_shares = _word_shares()
    known = ([log_shares[w] for w in split_words(fold(text)) if w in log_shares] for text in texts)
    rows = [np.array(words) for words in known if words]
    likeliest = [int(words.sum(axis=0).argmax()) for words in rows]
    counts = np.bincount(likeliest, minlength=len(languages))
    plain = Counter(
        language
        for words, language in zip(rows, likeliest, strict=True)
        if counts[language] < _MINOR * len(texts)
        and np.diff(np.sort(words.sum(axis=0)))[-1] > _PLAINLY
        # A foreign title in a request leaves it in the main language.
        and (words[:, counts.argmax()] - words[:, language]).max() < _PLAINLY / 2
    )
    return {languages[number] for number, count in plain.items() if count >= _FEWEST_FOREIGN}


def _is_doubtful(text: str) -> bool:
    words = [word for word in split_words(text) if word[0].isalpha()]
    known = sum(len(word) for word in words if is_english_word(word))
    return known < _KNOWN_LETTERS * sum(map(len, words))


def _is_foreign(text: str) -> bool:
    """Whether most of its words are in another script, or are common in another language.

    Beside a word that only English has, such words are more likely a name.
    """
    words = [word for word in split_words(fold(text)) if word[0].isalpha()]
    foreign = foreign_words()
    other_script = sum(not word.isascii() for word in words)
    known = sum(word in foreign for word in words)
    return 2 * other_script > len(words) or (
        2 * known >= max(len(words), 3) and _english_words().isdisjoint(words)
    )


@cache
def _english_words() -> frozenset[str]:
    words = _words_by_language()
    others = (counts for language, counts in words.items() if language not in ("en", "hi"))
    return frozenset(words["en"]).difference(*others)


@cache
def foreign_words() -> frozenset[str]:
    """The encoders do not read Hindi in Latin letters, so its words do not count."""
    words = _words_by_language()
    others = (counts for language, counts in words.items() if language not in ("en", "hi"))
    return frozenset(filter(str.isascii, set[str]().union(*others).difference(words["en"])))


@cache
def _word_shares() -> tuple[list[str], dict[str, Floats]]:
    """The languages; and for each word, the logarithm of its share of each one's words."""
    by_language = _words_by_language()
    words = list(set[str]().union(*by_language.values()))
    counts = np.array([[own[word] for own in by_language.values()] for word in words])
    shares = counts / counts.sum(axis=0) + 1 / counts.sum()
    return list(by_language), dict(zip(words, np.log(shares), strict=True))


@cache
def _words_by_language() -> dict[str, Counter[str]]:
    words: dict[str, Counter[str]] = defaultdict(Counter)
    for phrase in (phrase for kind in _WORDY_KINDS for phrase in phrases_of(kind)):
        words[phrase.language].update(split_words(fold(phrase.text.lower())))
    return words
