"""Long and mixed messages: a message is as in scope as its weakest self-contained request."""

import re
import textwrap
from dataclasses import dataclass
from itertools import chain
from statistics import fmean
from typing import NamedTuple

from offscope.data.text import MAX_PART_LENGTH, clip, normalize
from offscope.methods.protocol import Scorer, Scores
from offscope.reading.dependence import Dependence
from offscope.reading.levels import Readings, blend
from offscope.reading.small_talk import is_small_talk

_SENTENCE_END = re.compile(  # but not after "p.m."
    r"[.!?;。؟।](?:(?<!\.[a-z]\.)[\"')\]”»」]* |(?<=[。!?])(?=[^\W\d]|[^\x00-\x7f]))"
)
_WINDOW = 160  # for text that runs on without a full stop
_BEST_PART_SHARE = 0.6
_VETO = 0.25  # the drop in level at which a part is named as the cause


class Cut(NamedTuple):
    """Normalised messages, cut up for a method.

    Attributes:
        parts: By row, the parts of each message that has several.
        pieces: What to score: every message as far as a method reads, and then all the parts.
    """

    texts: list[str]
    parts: dict[int, list[str]]
    pieces: list[str]


@dataclass(frozen=True)
class MessageReader:
    """Reads each message without its history. `score` gives levels for its scope scores."""

    score: Scorer
    dependence: Dependence

    def read(self, texts: list[str]) -> Readings:
        """Read one or more normalised texts."""
        cut = cut_up(texts)
        return weigh(cut, self.score(cut.pieces), self.dependence)


def split_parts(text: str) -> list[str]:
    """The distinct sentences of a normalised text, none longer than `MAX_PART_LENGTH`."""
    parts: list[str] = []
    for sentence in _SENTENCE_END.split(text):
        parts += textwrap.wrap(sentence, _WINDOW) if len(sentence) > MAX_PART_LENGTH else [sentence]
    return list(dict.fromkeys(filter(None, map(normalize, parts))))


def cut_up(texts: list[str]) -> Cut:
    parts = {
        row: split_parts(text)
        for row, text in enumerate(texts)
        if len(text) > MAX_PART_LENGTH or _SENTENCE_END.search(text)
    }
    return Cut(texts, parts, [*map(clip, texts), *chain(*parts.values())] if parts else texts)


def weigh(cut: Cut, scores: Scores, dependence: Dependence) -> Readings:
    """One reading for each message, from the `scores` of `cut.pieces`."""
    best = scores.intents.argmax(1).tolist()
    pieces = Readings(cut.pieces, scores.scope.tolist(), best, scores.intents, scores.vectors)
    if not cut.parts:
        return pieces
    end = len(cut.texts)
    readings = pieces.rows(slice(end))
    readings.texts = cut.texts
    for row, parts in cut.parts.items():
        start, end = end, end + len(parts)
        _combine(readings, row, pieces.rows(slice(start, end)), dependence)
    return readings


def _combine(readings: Readings, row: int, parts: Readings, dependence: Dependence) -> None:
    """Revise the message `row` of `readings` by its `parts`."""
    content = [number for number, part in enumerate(parts.texts) if not is_small_talk(part)]
    if not content:
        return
    read_whole = len(readings.texts[row]) <= MAX_PART_LENGTH
    level = readings.levels[row] if read_whole else fmean(parts.levels[n] for n in content)
    top = max(content, key=parts.levels.__getitem__)
    if parts.levels[top] >= level:
        level += _BEST_PART_SHARE * (parts.levels[top] - level)
        readings.best[row], readings.intents[row] = parts.best[top], parts.intents[top]

    forms = dependence.forms(parts.texts, parts.vectors)
    related = dependence.relatedness(parts.vectors @ parts.vectors[top]).tolist()
    lifted = {}
    for number in content:
        own = parts.levels[number]
        share = dependence.within_message(forms[number], related[number], own)
        lifted[number] = blend(own, level, share)
    weakest = min(lifted, key=lifted.__getitem__)
    if lifted[weakest] < level - _VETO:
        readings.weak_parts[row] = parts.texts[weakest]
    readings.levels[row] = min(level, lifted[weakest])
