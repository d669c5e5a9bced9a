"""The one place where a reading becomes a verdict."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from offscope.data.training_set import TrainingSet
from offscope.decision.calibration import Calibration
from offscope.decision.scale import Scale, to_score
from offscope.reading.levels import Readings
from offscope.reading.small_talk import is_small_talk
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
    """`overrides` give the owner's own texts the verdict that they were labelled with."""

    intents: list[str]
    scale: Scale
    calibration: Calibration
    overrides: dict[str, int | None]

    @cached_property
    def threshold(self) -> float:
        """The lowest score that is in scope."""
        return to_score(self.calibration.threshold_level())

    def verdicts(self, readings: Readings) -> list[Verdict]:
        threshold, intents, overrides = self.threshold, self.intents, self.overrides
        verdicts: list[Verdict] = []
        for text, level, best in zip(readings.texts, readings.levels, readings.best, strict=True):
            if text in overrides and len(verdicts) not in readings.follow_ups:
                label = overrides[text]
                level += -_OVERRIDE if label is None else _OVERRIDE
                best = best if label is None else label
            score = to_score(level) if text else 0.0
            verdicts.append(Verdict(score >= threshold, intents[best], score, is_small_talk(text)))
        return verdicts

    def state(self) -> State:
        scale = [self.scale.zero, self.scale.unit]
        values = {"intents": self.intents, "scale": scale, "overrides": self.overrides}
        return State(values, parts={"calibration": self.calibration.state()})

    @classmethod
    def restore(cls, state: State) -> Self:
        values, calibration = state.values, Calibration.restore(state.parts["calibration"])
        return cls(values["intents"], Scale(*values["scale"]), calibration, values["overrides"])
