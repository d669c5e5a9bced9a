"""A short cut for methods that take less time than the tagger: it reads only what shows a sign.

The signs are punctuation, a joint such as "also", a word that tasks are asked with, or nothing but
the words of small talk. So a second request with no joint at all goes unseen.
"""

import re
from collections import Counter
from functools import cache

from offscope.data.samples import phrases_of, sample_phrases
from offscope.data.text import MAX_PART_LENGTH, clip, split_words
from offscope.reading.evidence import Evidence
from offscope.reading.levels import Readings
from offscope.reading.messages import MessageReader
from offscope.reading.small_talk import is_small_talk, only_steers

_PLAIN = re.compile(r"[\w '$%/@]*")
_TELLING = 10  # times more often in the phrases of one kind than in ordinary requests


def glance(
    texts: list[str], messages: MessageReader, in_full: list[int]
) -> tuple[Readings, Evidence | None, list[int]]:
    """The readings; the evidence on texts that were read in full; and where `in_full` are in it."""
    signs = _telling_words()
    marked = {
        row
        for row, text in enumerate(texts)
        if not (
            len(text) <= MAX_PART_LENGTH
            and text.isascii()
            and _PLAIN.fullmatch(text)
            and signs.isdisjoint(text.split())
            and not only_steers(text)
        )
    }
    rows = sorted(marked.union(in_full))
    places = {row: place for place, row in enumerate(rows)}
    if len(rows) == len(texts):
        return *messages.read(texts), in_full
    intents, levels, vectors = messages.witness.scoring.score(list(map(clip, texts)))
    readings = Readings(texts, levels.tolist(), intents.argmax(axis=1).tolist(), intents, vectors)
    readings.small_talk = {row for row, text in enumerate(texts) if is_small_talk(text)}
    if not rows:
        return readings, None, []
    full, found = messages.read([texts[row] for row in rows])
    readings.update(rows, full)
    return readings, found, [places[row] for row in in_full]


@cache
def _telling_words() -> frozenset[str]:
    def shares(texts: list[str]) -> dict[str, float]:
        counts = Counter(word for text in texts for word in set(split_words(text)))
        return {word: count / len(texts) for word, count in counts.items()}

    def english(kind: str) -> list[str]:
        return [phrase.text.lower() for phrase in phrases_of(kind) if phrase.language == "en"]

    ordinary = shares(english("service") + english("follow_ups"))
    joints = {text for text in sample_phrases("joints") if " " not in text}
    kinds = (shares(english(kind)).items() for kind in ("tasks", "denials"))
    return frozenset(
        joints.union(
            word
            for kind in kinds
            for word, share in kind
            if share > _TELLING * ordinary.get(word, 0)
        )
    )
