"""Long and mixed messages: a message is as in scope as its weakest self-contained request."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from offscope.arrays import Floats
from offscope.calibration import Scale, blend
from offscope.context.dependence import Dependence, within_message
from offscope.context.small_talk import is_small_talk
from offscope.methods.protocol import Scorer, Scores
from offscope.text import MAX_PART_LENGTH, normalize

_SENTENCE_END = re.compile(r"[.!?;。؟।](?:(?<!\b\w\.) |(?<=[。!?])(?=[^\W\d]|[^\x00-\x7f]))")
_WINDOW = 160  # for text that runs on without a full stop
_BEST_PART_SHARE = 0.6
_VETO = 0.25  # the drop in level at which a part is named as the cause


class Readings(NamedTuple):
    """Messages, each judged alone.

    Attributes:
        levels: See `offscope.calibration`.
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
    parts = []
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
        readings = self._readings(scores)
        forms = self.dependence.forms(parts, scores.vectors[len(texts) :]) if parts else []
        levels, end = readings.levels, len(texts)
        for row, found in mixed.items():
            start, end = end, end + len(found)
            content = [r for r, part in enumerate(found, start) if not is_small_talk(part)]
            if not content:
                continue
            top = max(content, key=levels.__getitem__)
            if len(texts[row]) > MAX_PART_LENGTH:  # only its start was scored whole
                levels[row] = sum(levels[r] for r in content) / len(content)
            if levels[top] >= levels[row]:
                levels[row] += _BEST_PART_SHARE * (levels[top] - levels[row])
                readings.best[row], scores.intents[row] = readings.best[top], scores.intents[top]
            related = self.dependence.relatedness(scores.vectors[content] @ scores.vectors[top])
            lifted = {
                r: blend(
                    levels[r], levels[row], within_message(forms[r - len(texts)], near, levels[r])
                )
                for r, near in zip(content, related.tolist(), strict=True)
            }
            weakest = min(lifted, key=lifted.__getitem__)
            if lifted[weakest] < levels[row] - _VETO:
                readings.weak_parts[row] = found[weakest - start]
            levels[row] = min(levels[row], lifted[weakest])
        count = len(texts)
        return Readings(*(field[:count] for field in readings[:4]), readings.weak_parts)

    def _readings(self, scores: Scores) -> Readings:
        zero, unit = self.scale.zero, self.scale.unit
        levels = [(raw - zero) / unit for raw in scores.scope.tolist()]
        return Readings(
            levels, scores.intents.argmax(1).tolist(), scores.intents, scores.vectors, {}
        )
