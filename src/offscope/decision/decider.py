"""The one place where a reading becomes a verdict."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from offscope.data.training_set import TrainingSet
from offscope.decision.alternatives import Alternatives
from offscope.decision.calibration import Calibration
from offscope.decision.decisions import Decisions
from offscope.decision.narrowing import Applying, narrow
from offscope.decision.scale import Scale, to_score
from offscope.reading.levels import Readings
from offscope.support.arrays import Bools, Floats, Ints, softmax
from offscope.support.state import State
from offscope.verdict import Verdict

# Added to or taken from the level of a labelled text. It is past any threshold, so the score need
# not follow the threshold, and it leaves such texts in their order, so no ties arise.
_OVERRIDE = 1000.0


def overrides_of(data: TrainingSet) -> dict[str, int | None]:
    """For each text that stands alone, its intent's index, or None for a known negative."""
    return {text: own[0] for text, own in _labels_of(data).items()} | dict.fromkeys(data.negatives)


def second_labels_of(data: TrainingSet) -> dict[str, list[int]]:
    """For each text that stands under several intents, those that `overrides_of` lacks."""
    return {text: own[1:] for text, own in _labels_of(data).items() if own[1:]}


def _labels_of(data: TrainingSet) -> dict[str, list[int]]:
    labels: dict[str, list[int]] = {}
    for text, label, follows in zip(data.texts, data.labels.tolist(), data.follow_up, strict=True):
        if not follows:
            labels.setdefault(text, []).append(label)
    return labels


@dataclass(frozen=True)
class Decider:
    """`overrides` give the owner's own texts the verdict that they were labelled with.

    A text of one of the `value_intents` gets only its intent, since a value opens no conversation.
    """

    intents: list[str]
    scale: Scale
    calibration: Calibration
    overrides: dict[str, int | None]
    value_intents: list[int]
    second_labels: dict[str, list[int]] = field(default_factory=dict)
    alternatives: Alternatives = field(default_factory=Alternatives)

    @cached_property
    def threshold(self) -> float:
        """The lowest score that is in scope."""
        return to_score(self.calibration.threshold_level())

    @cached_property
    def shifts(self) -> Floats:
        """By intent, what is added to the level of its messages to give it its own rate."""
        return self.calibration.shifts(len(self.intents))

    @property
    def intent_rates(self) -> dict[str, float]:
        return {self.intents[n]: rate for n, rate in sorted(self.calibration.intent_rates.items())}

    def notes(self) -> list[str]:
        return self.calibration.notes() + self.calibration.intent_notes(self.intents)

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {intent: number for number, intent in enumerate(self.intents)}

    def verdicts(self, readings: Readings, applying: Applying | None = None) -> list[Verdict]:
        if len(readings.texts) == 1 and not applying and (verdict := self._if_plain(readings)):
            return verdict
        return self.decide(readings, applying).verdicts()

    def decide(self, readings: Readings, applying: Applying | None = None) -> Decisions:
        count = len(readings.texts)
        narrowed = {row: mask for row, mask in enumerate(applying or ()) if mask is not None}
        gaps, vectors = readings.gaps, readings.vectors
        if readings.subjects:
            gaps, vectors = gaps.copy(), vectors.copy()
        # The intents that a message could have.
        open_to = np.tile(~self._values, (count, 1)) if narrowed or self.value_intents else None
        if narrowed and open_to is not None:
            rows = np.array(list(narrowed))
            open_to[rows] = list(narrowed.values())
            levels, best = narrow(readings, rows, open_to, self._values)
        else:
            levels, best = np.array(readings.levels), np.array(readings.best)
        for row, inherited in readings.subjects.items():
            if best[row] == readings.best[row]:
                gaps[row], vectors[row] = inherited
        logits = self.calibration.confidence.logits(gaps)
        _rule_out(logits, best, open_to)

        for row, text in self.overridden(readings).items():
            if (label := self.overrides[text]) is None:
                levels[row] -= _OVERRIDE
                continue
            labels = [label, *self.second_labels.get(text, ())]
            if row in narrowed:
                labels = [label for label in labels if narrowed[row][label]]
            if labels:
                best[row], logits[row], logits[row, labels] = labels[0], -np.inf, 0
                levels[row] += _OVERRIDE * (row in narrowed or not self._values[labels[0]])

        scores = to_score(levels + self.shifts[best])
        if not all(readings.texts):
            scores[[not text for text in readings.texts]] = 0
        small_talk = np.zeros(count, bool)
        small_talk[list(readings.small_talk)] = True
        chances, own = softmax(logits), (np.arange(count), best)
        confidence = chances[own]
        chances[own] = 0
        in_scope, unsure = scores >= self.threshold, self._is_unsure(scores)
        # A message that is plainly out of scope meant none of the intents.
        rows = np.flatnonzero((in_scope | unsure) & (confidence <= self.alternatives.clear_from))
        found = self._alternatives(
            chances[rows] / confidence[rows, None], best[rows], vectors[rows]
        )
        columns = in_scope, best, scores, small_talk, unsure, confidence, chances
        return Decisions(self.intents, *columns, dict(zip(rows.tolist(), found, strict=True)))

    def _if_plain(self, readings: Readings) -> list[Verdict]:
        """What `decide` gives for one message with nothing special about it, and else nothing.

        For one message, NumPy's calls would take longer than all of the method `fast`.
        """
        [text], [level], [best] = readings.texts, readings.levels, readings.best
        gaps, vector = readings.subjects.get(0) or (readings.gaps[0], readings.vectors[0])
        if not text or gaps[best] or self.value_intents or self.overridden(readings):
            return []
        odds = np.exp(self.calibration.confidence.logits(gaps))
        confidence = 1 / float(np.add.reduce(odds))
        score = to_score(float(level) + self.shifts.item(best))
        in_scope, unsure, others = score >= self.threshold, self._is_unsure(score), list[str]()
        if (in_scope or unsure) and confidence <= self.alternatives.clear_from:
            odds[best] = 0
            [others] = self._alternatives(odds[None], np.array([best]), vector[None])
        small_talk = bool(readings.small_talk)
        return [
            Verdict(in_scope, self.intents[best], score, small_talk, unsure, confidence, others)
        ]

    def _alternatives(self, odds: Floats, best: Ints, vectors: Floats) -> list[list[str]]:
        found = self.alternatives.among(odds, best, vectors) if len(best) else []
        return [[self.intents[intent] for intent in own] for own in found]

    def _is_unsure(self, score: float | Floats) -> Any:
        low, high = self._doubtful
        return (low <= score) & (score < high)

    @cached_property
    def _doubtful(self) -> list[float]:
        return list(map(to_score, self.calibration.doubtful_levels()))

    @cached_property
    def _values(self) -> Bools:
        return np.isin(np.arange(len(self.intents)), self.value_intents)

    def overridden(self, readings: Readings) -> dict[int, str]:
        """By row, the labelled text that a message is, or that it is without its asides."""
        found = {row: text for row, text in readings.requests.items() if text in self.overrides}
        found.update((row, t) for row, t in enumerate(readings.texts) if t in self.overrides)
        return {row: text for row, text in found.items() if row not in readings.follow_ups}

    def state(self) -> State:
        names = "intents", "overrides", "value_intents", "second_labels"
        values = {name: getattr(self, name) for name in names}
        values["scale"] = [self.scale.zero, self.scale.unit]
        centres = self.alternatives.centres
        arrays = {} if centres is None else {"centres": centres}
        return State(values, arrays, parts={"calibration": self.calibration.state()})

    @classmethod
    def restore(cls, state: State) -> Self:
        values, calibration = state.values, Calibration.restore(state.parts["calibration"])
        parts: dict[str, Any] = {"scale": Scale(*values["scale"]), "calibration": calibration}
        return cls(**values | parts, alternatives=Alternatives(**state.arrays))


def _rule_out(logits: Floats, best: Ints, open_to: Bools | None) -> None:
    """Leave no chance to intents that a message is not open to, or that reading passed over."""
    places = np.arange(len(best)), best
    own = logits[places]
    if open_to is not None:
        logits[~open_to] = -np.inf
        logits[places] = own
    if own.any():
        logits[logits > own[:, None]] = -np.inf
