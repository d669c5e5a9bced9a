"""The words that set a group of messages apart."""

from collections import Counter
from collections.abc import Iterable, Sequence

from offscope.data.text import join_words, split_words

_LISTED = 5
_LONGEST = 3
_FEWEST_MESSAGES = 3  # two share a word by chance
_FILLER_SHARE = 0.02  # of other messages; a word that common tells nothing of a subject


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
    """Phrases that are frequent in `group` and rare among the `total` messages of `overall`.

    Each begins and ends with a word that stands in the group at least as often as outside it.
    """
    counts = count_phrases(group)

    def tells(word: str) -> bool:
        elsewhere = overall[word,] - counts[word,]
        return elsewhere <= _FILLER_SHARE * (total - len(group)) and elsewhere <= counts[word,]

    telling = [p for p in counts if counts[p] >= _FEWEST_MESSAGES and tells(p[0]) and tells(p[-1])]
    telling.sort(key=lambda phrase: -(counts[phrase] ** 2) / overall[phrase] * len(phrase) ** 0.3)
    chosen: list[tuple[str, ...]] = []
    for phrase in telling:
        if len(chosen) < _LISTED and not any(set(phrase) & set(other) for other in chosen):
            chosen.append(phrase)
    return list(map(join_words, chosen))
