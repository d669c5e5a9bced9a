"""The models that a server holds, and which of them a request means."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from starlette.exceptions import HTTPException

from offscope.detector import Detector
from offscope.errors import DataError
from offscope.server.metrics import Metrics, ModelMetrics

UNNAMED = ""
ID_HEADER = "x-offscope-model-id"


@dataclass(frozen=True, eq=False)
class Served:
    name: str
    detector: Detector
    metrics: ModelMetrics

    @cached_property
    def on_one_thread(self) -> Detector:
        return Detector(self.detector.model, threads=1)


class Models:
    """`current` is replaced and never changed, so a request that has taken it sees no reload."""

    def __init__(self, detectors: Mapping[str, Detector]) -> None:
        self.metrics = Metrics()
        self.current = {
            name: Served(name, detector, self.metrics.add_model(name, detector))
            for name, detector in detectors.items()
        }

    def replace(self, name: str, detector: Detector) -> None:
        served = replace(self.current[name], detector=detector)
        served.metrics.describe(detector)
        self.current = self.current | {name: served}


class Choice:
    """The models as one request sees them. `prefix` is the name that its path starts with."""

    def __init__(self, models: Mapping[str, Served], prefix: str | None) -> None:
        self._models, self.prefix = models, prefix
        self._ids: dict[str, None] = {}

    @property
    def names(self) -> list[str]:
        return [name for name in self._models if name != UNNAMED]

    @property
    def headers(self) -> dict[str, str]:
        """For the reply: the ids of the models that were picked."""
        return {ID_HEADER: ", ".join(self._ids)} if self._ids else {}

    def pick(self, name: str | None = None) -> Served:
        if name and self.prefix and name != self.prefix:
            raise DataError('The path names one model, and "model" another. Leave one out.')
        name = name or self.prefix
        if not name and len(self._models) > 1:
            raise DataError(
                f"This server has several models: {', '.join(self.names)}. Start the path with "
                'the name of one, as in /NAME/v1, or name it in a check\'s "model".'
            )
        served = self._models.get(name or next(iter(self._models)))
        if served is None:
            known = ", ".join(self.names) or "one, which has no name"
            raise HTTPException(404, f"There is no model of that name. This server has {known}.")
        self._ids[served.detector.id] = None
        return served
