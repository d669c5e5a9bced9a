"""Sample phrases that serve as negatives, so that everyday words count for less.

Among a few examples, "how do I" may stand under one intent alone. So may all of a language that
only some rows are in. And a multilingual encoder puts keyboard noise close to every short example.
"""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from offscope.data.samples import phrases_of, sample_phrases
from offscope.data.text import clip, normalize
from offscope.support.arrays import Floats

# In each language. Twice as many catch no more general requests, and blur the near misses.
_REQUESTS = {"general": 140, "service": 60}


def background(
    languages: Sequence[str], examples: Floats, encode: Callable[[Sequence[str]], Floats]
) -> list[str]:
    """Noise, and requests in `languages`. Of those, the half nearer to `examples` is left out.

    The bot may well be asked such things.
    """
    found = sample_phrases("noise")
    for requests in map(_requests_in, languages):
        nearness = (encode(requests) @ examples.T).max(axis=1)
        found += [requests[row] for row in np.argsort(nearness)[: len(requests) // 2]]
    return found


@cache
def _requests_in(language: str) -> list[str]:
    found = []
    for kind, count in _REQUESTS.items():
        own = [phrase.text for phrase in phrases_of(kind) if phrase.language == language]
        found += own[:: max(len(own) // count, 1)]
    return [clip(normalize(text)) for text in found]
