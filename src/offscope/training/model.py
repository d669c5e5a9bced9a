"""The parts of a trained detector, as they are saved."""

from dataclasses import dataclass
from typing import Self

from offscope.decision.calibration import Calibration, Scale
from offscope.decision.examples import Memory
from offscope.methods import method_named
from offscope.methods.protocol import Method
from offscope.methods.settings import Settings
from offscope.reading.dependence import Dependence
from offscope.support.state import State


@dataclass(frozen=True)
class Model:
    settings: Settings
    intents: list[str]
    method: Method
    scale: Scale
    calibration: Calibration
    dependence: Dependence
    memory: Memory
    notes: list[str]

    def state(self) -> State:
        settings = self.settings
        values = {
            "settings": {
                "method": settings.method,
                "encoder": settings.encoder,
                "seed": settings.seed,
            },
            "intents": self.intents,
            "scale": [self.scale.zero, self.scale.unit],
            "notes": self.notes,
        }
        parts = ("method", "calibration", "dependence", "memory")
        return State(values, parts={name: getattr(self, name).state() for name in parts})

    @classmethod
    def restore(cls, state: State) -> Self:
        values, parts = state.values, state.parts
        calibration = Calibration.restore(parts["calibration"])
        settings = Settings(**values["settings"], false_reject_rate=calibration.rate)
        return cls(
            settings,
            values["intents"],
            method_named(settings.method).restore(parts["method"]),
            Scale(*values["scale"]),
            calibration,
            Dependence.restore(parts["dependence"]),
            Memory(parts["memory"]),
            values["notes"],
        )
