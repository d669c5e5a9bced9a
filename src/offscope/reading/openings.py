"""Whether a clause begins as requests do, or as statements do.

"The boiler is leaking" is a request to a plumber's bot, and the tagger calls it one. Beside a
request to another bot it is only background, and its first words show that.
"""

from collections import Counter
from functools import cache

from offscope.data.samples import phrases_of
from offscope.data.text import fold, split_words

_FEWEST_USES = 8  # rarer openings tell more of a subject than of grammar


def asks_outright(text: str) -> float:
    """From -1, for a statement, to 1. `text` is normalised."""
    known = _leanings()
    return next((known[opening] for opening in _openings_of(text) if opening in known), 0.0)


def _openings_of(text: str) -> list[str]:
    words = split_words(fold(text[:40]))
    return [" ".join(words[:2]), *words[:1]]


@cache
def _leanings() -> dict[str, float]:
    requests, statements = (
        Counter(opening for p in phrases_of(kind) for opening in _openings_of(p.text.lower()))
        for kind in ("general", "background")
    )
    prior = requests.total() / statements.total()
    return {
        opening: (requests[opening] / prior - statements[opening])
        / (requests[opening] / prior + statements[opening] + 1)
        for opening, uses in (requests + statements).items()
        if uses >= _FEWEST_USES
    }
