"""The one place where a reading becomes a verdict."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from offscope.data.training_set import TrainingSet
from offscope.decision.calibration import Calibration
from offscope.decision.scale import Scale, to_score
from offscope.reading.levels import Readings
from offscope.support.state import State
from offscope.verdict import Verdict

# Added to or taken from the level of a labelled text. It is past any threshold, so the score need
# not follow the threshold, and it leaves such texts in their order, so no ties arise.
_OVERRIDE = 1000.0


def overrides_of(data: TrainingSet) -> dict[str, int | None]:
    """For each text that stands alone, its intent's index, or None for a known negative."""
    overrides: dict[str, int | None] = {}
    for text, label, follows in zip(data.texts, data.labels, data.follow_up, strict=True):
        if not follows:
            overrides.setdefault(text, int(label))
    return overrides | dict.fromkeys(data.negatives)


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

    @cached_property
    def threshold(self) -> float:
        """The lowest score that is in scope."""
        return to_score(self.calibration.threshold_level())

    def verdicts(self, readings: Readings) -> list[Verdict]:
        threshold, intents, overrides = self.threshold, self.intents, self.overrides
        levels, best = readings.levels.copy(), readings.best.copy()
        for row, text in self.overridden(readings).items():
            label = overrides[text]
            if label not in self.value_intents:
                levels[row] += -_OVERRIDE if label is None else _OVERRIDE
            best[row] = best[row] if label is None else label
        scores = [
            to_score(level) if text else 0.0
            for level, text in zip(levels, readings.texts, strict=True)
        ]
        return [
            Verdict(score >= threshold, intents[intent], score, row in readings.small_talk)
            for row, (score, intent) in enumerate(zip(scores, best, strict=True))
        ]

    def overridden(self, readings: Readings) -> dict[int, str]:
        """By row, the labelled text that a message is, or that it is without its asides."""
        found = {row: text for row, text in readings.requests.items() if text in self.overrides}
        found.update((row, t) for row, t in enumerate(readings.texts) if t in self.overrides)
        return {row: text for row, text in found.items() if row not in readings.follow_ups}

    def state(self) -> State:
        values = {name: getattr(self, name) for name in ("intents", "overrides", "value_intents")}
        values["scale"] = [self.scale.zero, self.scale.unit]
        return State(values, parts={"calibration": self.calibration.state()})

    @classmethod
    def restore(cls, state: State) -> Self:
        values, calibration = state.values, Calibration.restore(state.parts["calibration"])
        return cls(**values | {"scale": Scale(*values["scale"]), "calibration": calibration})
