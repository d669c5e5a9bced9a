"""How much of a message is said in the documents' words."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from offscope.data.samples import phrases_of, sample_phrases
from offscope.data.text import normalize, split_words
from offscope.support.arrays import Floats

_ENCODED = 400  # requests; five times as many gain nothing
_STEM = 5  # letters, so that an ending makes no difference


@dataclass(frozen=True)
class Vocabulary:
    """`weights` say how rare a stem is in requests. They are negative if the documents lack it."""

    weights: dict[str, float]
    rarest: float

    @classmethod
    def fit(cls, texts: Iterable[str], requests: Sequence[str]) -> Self:
        known = stems_in(texts)
        counts = Counter(stem for text in requests for stem in stems_in([text]))

        def rarity(count: int) -> float:
            return round(math.log((len(requests) + 1) / (count + 0.5)), 2)

        weights = {
            stem: rarity(counts[stem]) * (1 if stem in known else -1)
            for stem in sorted(known.union(counts))
        }
        return cls(weights, rarity(0))

    def shares(self, texts: Sequence[str]) -> Floats:
        """(n, 2): of each text's weight, what the documents have, and what only requests have."""
        found = np.zeros((len(texts), 2), np.float32)
        for row, text in enumerate(texts):
            weights = [self.weights.get(stem, 0) for stem in sorted(stems_in([text]))]
            total = sum(abs(weight) or self.rarest for weight in weights) or 1
            found[row, 0] = sum(weight for weight in weights if weight > 0) / total
            found[row, 1] = sum(-weight for weight in weights if weight < 0) / total
        return found


def stems_in(texts: Iterable[str]) -> set[str]:
    return {word[:_STEM] for text in texts for word in split_words(text)}


def requests_like(texts: Iterable[str]) -> list[str]:
    """Sample requests on all subjects, in the language that shares most words with `texts`."""
    known = stems_in(texts)

    def shared(requests: list[str]) -> float:
        words = [
            word for text in requests[:: 1 + len(requests) // 200] for word in split_words(text)
        ]
        return sum(word[:_STEM] in known for word in words) / len(words)

    return max(_requests().values(), key=shared)


def sample_of(requests: list[str]) -> list[str]:
    return requests[:: 1 + len(requests) // _ENCODED]


def is_general(request: str) -> bool:
    return request in _general_requests()


@cache
def _general_requests() -> frozenset[str]:
    return frozenset(sample_phrases("general"))


@cache
def _requests() -> dict[str, list[str]]:
    found = defaultdict(list)
    for phrase in phrases_of("general") + phrases_of("service"):
        found[phrase.language].append(normalize(phrase.text))
    return found
