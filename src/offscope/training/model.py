"""A trained model: its stages, in the order in which a message passes them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from offscope.data.documents.records import Documents
from offscope.decision.decider import Decider
from offscope.decision.examples import KeptExamples
from offscope.decision.passages import KeptPassages
from offscope.methods import method_named
from offscope.methods.protocol import Method
from offscope.methods.settings import Settings
from offscope.reading.reader import Familiarity, Reader
from offscope.support.state import State

OUTDATED = 10**9  # as `amended`: an earlier release measured the model, so no row still counts


@dataclass(frozen=True)
class Model:
    """`notes` are about the examples; `log_notes`, on logs and documents, outlive them.

    `amended` counts the rows that have changed since held-out examples were last measured.
    """

    settings: Settings
    method: Method
    familiarity: Familiarity
    decider: Decider
    examples: KeptExamples
    notes: list[str]
    log_notes: list[str]
    amended: int = 0
    passages: KeptPassages | None = None

    @property
    def documents(self) -> Documents | None:
        return self.passages.documents if self.passages else None

    @cached_property
    def reader(self) -> Reader:
        scoring = self.decider.scale.applied_to(self.method)
        return Reader(scoring, self.familiarity, self.decider.overrides)

    def state(self) -> State:
        settings = {name: getattr(self.settings, name) for name in ("method", "encoder", "seed")}
        values: dict[str, Any] = {
            "settings": settings,
            "notes": self.notes,
            "log_notes": self.log_notes,
        }
        values |= {"amended": self.amended, "variant": self.method.variant}
        parts = ("method", "familiarity", "decider", "examples", "passages")
        return State(values, parts={n: part.state() for n in parts if (part := getattr(self, n))})

    @classmethod
    def restore(cls, state: State) -> Self:
        values, parts = state.values, state.parts
        decider = Decider.restore(parts["decider"])
        settings = Settings(**values["settings"], false_reject_rate=decider.calibration.rate)
        return cls(
            settings,
            method_named(settings.method, values.get("variant", "")).restore(parts["method"]),
            Familiarity.restore(parts["familiarity"]),
            decider,
            KeptExamples(parts["examples"]),
            values["notes"],
            values["log_notes"],
            values.get("amended", OUTDATED),
            KeptPassages(parts["passages"]) if "passages" in parts else None,
        )
