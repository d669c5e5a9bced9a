"""What the server counts, in Prometheus's format. No label holds a client's text."""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    Info,
    Metric,
    ProcessCollector,
)
from prometheus_client.registry import Collector

from offscope.verdict import Verdict

if TYPE_CHECKING:
    from offscope.detector import Detector

RECENT_MESSAGES = 1000
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class Metrics(Collector):
    """The server's own metrics, and those of its models, which get their name as a label."""

    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self._models: dict[str, ModelMetrics] = {}
        self.registry.register(self)
        common: dict = {"namespace": "offscope", "registry": self.registry}

        requests = Counter("requests", "Requests answered.", ["path", "status"], **common)
        seconds = Histogram(
            "request_seconds", "Time to answer.", ["path"], buckets=_SECONDS, **common
        )
        # `cache` spares each request the library's slower look-up of a label's child.
        self._requests, self._seconds = cache(requests.labels), cache(seconds.labels)
        self.queued = Gauge("queued_requests", "Requests awaiting verdicts.", ["lane"], **common)
        self.batch_size = Histogram(
            "batch_size", "Messages checked at once.", buckets=[2**n for n in range(9)], **common
        )

    def add_model(self, name: str, detector: "Detector") -> "ModelMetrics":
        return self._models.setdefault(name, ModelMetrics(detector))

    def count_request(self, path: str, status: int, seconds: float) -> None:
        self._requests(path, status).inc()
        self._seconds(path).observe(seconds)

    def collect(self) -> Iterable[Metric]:
        families: dict[str, Metric] = {}
        for name, model in self._models.items():
            label = {"model": name} if name else {}
            for family in model.collect():
                samples = [s._replace(labels=s.labels | label) for s in family.samples]
                family.samples = []
                families.setdefault(family.name, family).samples += samples
        return families.values()


class ModelMetrics:
    """The counters outlast a reload. What depends on the model's scale starts again."""

    def __init__(self, detector: "Detector") -> None:
        self._registry = CollectorRegistry()
        common: dict = {"namespace": "offscope", "registry": self._registry}

        verdicts = Counter("verdicts", "Messages checked.", ["verdict"], **common)
        intents = Counter("intents", "Accepted messages.", ["intent"], **common)
        self._verdicts, self._intents = cache(verdicts.labels), cache(intents.labels)
        for kind in ("accepted", "rejected", "small_talk"):
            self._verdicts(kind)
        self.guardrail = Counter("guardrail", "The guardrail's decisions.", ["outcome"], **common)
        for outcome in ("passed", "blocked", "would_block", "unchecked"):
            self.guardrail.labels(outcome)
        self.removed_turns = Counter("removed_turns", "Turns taken out of histories.", **common)
        self.reloads = Counter("reloads", "Attempts to take up a model.", ["outcome"], **common)
        for outcome in ("loaded", "failed"):
            self.reloads.labels(outcome)

        self._info = Info("model", "The model in use.", **common)
        self._threshold = Gauge("threshold", "The lowest score that is accepted.", **common)
        Gauge(
            "rejection_rate", f"Rejected share of the last {RECENT_MESSAGES} messages.", **common
        ).set_function(lambda: sum(self._recent) / max(len(self._recent), 1))
        self.describe(detector)

    def describe(self, detector: "Detector") -> None:
        self._info.info({"id": detector.id})
        self._threshold.set(detector.threshold)
        edges = sorted({step / 20 for step in range(1, 21)} | {detector.threshold})
        self._scores = Histogram(
            "offscope_score", "Scores of checked messages.", buckets=edges, registry=None
        )
        self._recent: deque[bool] = deque(maxlen=RECENT_MESSAGES)

    def count_verdicts(self, verdicts: Iterable[Verdict]) -> None:
        for verdict in verdicts:
            if verdict.in_scope:
                kind = "accepted"
                self._intents(verdict.intent).inc()
            else:
                kind = "small_talk" if verdict.small_talk else "rejected"
            self._verdicts(kind).inc()
            self._scores.observe(verdict.score)
            self._recent.append(kind == "rejected")

    def collect(self) -> Iterator[Metric]:
        yield from self._registry.collect()
        yield from self._scores.collect()
