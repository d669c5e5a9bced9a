"""The words that set a group of messages apart."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from offscope.data.text import join_words, split_words

_LISTED = 5
_LONGEST = 3


def count_phrases(texts: Iterable[str]) -> Counter[tuple[str, ...]]:
    """In how many of `texts` each run of up to three words stands."""
    counts: Counter[tuple[str, ...]] = Counter()
    for words in map(split_words, texts):
        counts.update(
            {
                tuple(words[start : start + length]): 1
                for length in range(1, _LONGEST + 1)
                for start in range(len(words) - length + 1)
            }
        )
    return counts


def key_phrases(group: Sequence[str], overall: Counter[tuple[str, ...]], total: int) -> list[str]:
    """Phrases that are frequent in `group` and rare among the `total` messages of `overall`."""
    counts = count_phrases(group)

    lifts = {p: counts[p] / len(group) * total / overall[p] for p in counts if counts[p] > 1}
    highest = max(lifts.values(), default=0)
    telling = [phrase for phrase, lift in lifts.items() if lift >= highest / 3]
    telling.sort(key=lambda p: -counts[p] * math.log(lifts[p]) ** 3 * len(p) ** 0.3)
    chosen: list[tuple[str, ...]] = []
    for phrase in telling:
        if len(chosen) < _LISTED and not any(set(phrase) & set(other) for other in chosen):
            chosen.append(phrase)
    return list(map(join_words, chosen))
