"""offscope's own sample phrases, by kind. They are model-written and model-labelled.

Each file in `phrases/` is one kind. Its lines stand in groups, under `# LANGUAGE subject`.
"""

import re
from collections import Counter
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from offscope.data.text import normalize, split_words

_HEADING = re.compile(r"# ([a-z]{2}) (.+)")


class Phrase(NamedTuple):
    text: str
    kind: str
    language: str
    subject: str


def sample_lines(kind: str) -> list[str]:
    return files(__package__).joinpath(f"phrases/{kind}.txt").read_text("utf-8").splitlines()


@cache
def phrases_of(kind: str) -> list[Phrase]:
    """The phrases of one kind, as they were written."""
    phrases, language, subject = [], "", ""
    for line in sample_lines(kind):
        if heading := _HEADING.fullmatch(line):
            language, subject = heading.groups()
        else:
            phrases.append(Phrase(line, kind, language, subject))
    return phrases


def sample_phrases(*kinds: str, most: int | None = None) -> list[str]:
    """The normalised phrases of `kinds`; of each kind, an even spread of at `most` so many."""
    found: list[str] = []
    for phrases in map(phrases_of, kinds):
        step = -(-len(phrases) // (most or len(phrases)))
        found += filter(None, (normalize(phrase.text) for phrase in phrases[::step]))
    return found


@cache
def common_words() -> frozenset[str]:
    """Words that name no one: several sample requests have them, and mostly not as a name."""
    texts = [phrase.text for kind in ("general", "service") for phrase in phrases_of(kind)]
    counts = Counter(word for text in texts for word in split_words(text[:1].lower() + text[1:]))
    return frozenset(
        word
        for word, count in counts.items()
        if count > 1 + (word != word.title() and counts[word.title()])
        and word == word.lower()
        and word.isalpha()
    )
