"""What the server counts, in Prometheus's format. No label holds a client's text."""

from collections import deque
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from offscope.verdict import Verdict

if TYPE_CHECKING:
    from offscope.detector import Detector

RECENT_MESSAGES = 1000
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class Metrics:
    def __init__(self, detector: "Detector") -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        common: dict = {"namespace": "offscope", "registry": self.registry}

        # `cache` spares each request the library's slower look-up of a label's child.
        verdicts = Counter("verdicts", "Messages checked.", ["verdict"], **common)
        intents = Counter("intents", "Accepted messages.", ["intent"], **common)
        requests = Counter("requests", "POST requests answered.", ["path", "status"], **common)
        seconds = Histogram(
            "request_seconds", "Time to answer.", ["path"], buckets=_SECONDS, **common
        )
        self._verdicts, self._intents = cache(verdicts.labels), cache(intents.labels)
        self._requests, self._seconds = cache(requests.labels), cache(seconds.labels)
        for kind in ("accepted", "rejected", "small_talk"):
            self._verdicts(kind)

        edges = sorted({step / 20 for step in range(1, 21)} | {detector.threshold})
        self._scores = Histogram("score", "Scores of checked messages.", buckets=edges, **common)
        Gauge("threshold", "The lowest score that is accepted.", **common).set(detector.threshold)

        self._recent: deque[bool] = deque(maxlen=RECENT_MESSAGES)
        Gauge(
            "rejection_rate", f"Rejected share of the last {RECENT_MESSAGES} messages.", **common
        ).set_function(lambda: sum(self._recent) / max(len(self._recent), 1))

        self.guardrail = Counter("guardrail", "The guardrail's decisions.", ["outcome"], **common)
        for outcome in ("passed", "blocked", "would_block", "unchecked"):
            self.guardrail.labels(outcome)
        self.queued = Gauge("queued_requests", "Requests awaiting verdicts.", ["lane"], **common)
        self.batch_size = Histogram(
            "batch_size", "Messages checked at once.", buckets=[2**n for n in range(9)], **common
        )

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

    def count_request(self, path: str, status: int, seconds: float) -> None:
        self._requests(path, status).inc()
        self._seconds(path).observe(seconds)
