"""Long and mixed messages: a message is as in scope as its weakest self-contained request."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from offscope.data.text import MAX_PART_LENGTH, normalize
from offscope.decision.calibration import Scale, blend
from offscope.methods.protocol import Scorer, Scores
from offscope.reading.dependence import Dependence
from offscope.reading.small_talk import is_small_talk
from offscope.support.arrays import Floats

_SENTENCE_END = re.compile(  # but not after "p.m."
    r"[.!?;。؟।](?:(?<!\.[a-z]\.)[\"')\]”»」]* |(?<=[。!?])(?=[^\W\d]|[^\x00-\x7f]))"
)
_WINDOW = 160  # for text that runs on without a full stop
_BEST_PART_SHARE = 0.6
_VETO = 0.25  # the drop in level at which a part is named as the cause


class Readings(NamedTuple):
    """Messages, each judged alone.

    Attributes:
        levels: See `offscope.decision.calibration`.
        best: The likeliest intent's index.
        weak_parts: By row, the part that held the level down.
    """

    levels: list[float]
    best: list[int]
    intents: Floats
    vectors: Floats
    weak_parts: dict[int, str]


def split_parts(text: str) -> list[str]:
    """The distinct sentences of a normalised text, none longer than `MAX_PART_LENGTH`."""
    parts: list[str] = []
    for sentence in _SENTENCE_END.split(text):
        parts += textwrap.wrap(sentence, _WINDOW) if len(sentence) > MAX_PART_LENGTH else [sentence]
    return list(dict.fromkeys(filter(None, map(normalize, parts))))


@dataclass(frozen=True)
class Reader:
    score: Scorer
    scale: Scale
    dependence: Dependence

    def read(self, texts: Sequence[str]) -> Readings:
        """Judge one or more normalised texts."""
        mixed = {
            row: split_parts(text)
            for row, text in enumerate(texts)
            if len(text) > MAX_PART_LENGTH or _SENTENCE_END.search(text)
        }
        if not mixed:
            return self._readings(self.score(texts))
        parts = [part for found in mixed.values() for part in found]
        scores = self.score([text[:MAX_PART_LENGTH] for text in texts] + parts)
        everything = self._readings(scores)
        readings = _rows_of(everything, slice(len(texts)))
        end = len(texts)
        for row, found in mixed.items():
            start, end = end, end + len(found)
            whole = len(texts[row]) <= MAX_PART_LENGTH
            self._combine(readings, row, whole, found, _rows_of(everything, slice(start, end)))
        return readings

    def _combine(
        self, readings: Readings, row: int, read_whole: bool, parts: list[str], alone: Readings
    ) -> None:
        """Revise the message `row` of `readings` by its `parts`, which were judged `alone`."""
        content = [number for number, part in enumerate(parts) if not is_small_talk(part)]
        if not content:
            return
        level = readings.levels[row] if read_whole else fmean(alone.levels[n] for n in content)
        top = max(content, key=alone.levels.__getitem__)
        if alone.levels[top] >= level:
            level += _BEST_PART_SHARE * (alone.levels[top] - level)
            readings.best[row], readings.intents[row] = alone.best[top], alone.intents[top]

        forms = self.dependence.forms(parts, alone.vectors)
        related = self.dependence.relatedness(alone.vectors @ alone.vectors[top]).tolist()
        lifted = {}
        for number in content:
            own = alone.levels[number]
            share = self.dependence.within_message(forms[number], related[number], own)
            lifted[number] = blend(own, level, share)
        weakest = min(lifted, key=lifted.__getitem__)
        if lifted[weakest] < level - _VETO:
            readings.weak_parts[row] = parts[weakest]
        readings.levels[row] = min(level, lifted[weakest])

    def _readings(self, scores: Scores) -> Readings:
        zero, unit = self.scale.zero, self.scale.unit
        levels = [(raw - zero) / unit for raw in scores.scope.tolist()]
        return Readings(
            levels, scores.intents.argmax(1).tolist(), scores.intents, scores.vectors, {}
        )


def _rows_of(readings: Readings, rows: slice) -> Readings:
    levels, best, intents, vectors, _ = readings
    return Readings(levels[rows], best[rows], intents[rows], vectors[rows], {})
