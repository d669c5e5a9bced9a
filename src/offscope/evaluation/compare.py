"""The methods side by side on one owner's data: quality, size and time."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

from offscope.data.examples import Example, Labels
from offscope.data.logs import read_logs
from offscope.data.placeholders import without_placeholders
from offscope.data.read import read_sets, require_in_scope
from offscope.detector import Detector
from offscope.errors import DataError, OffscopeError
from offscope.evaluation.figures import FIGURES, format_figure
from offscope.evaluation.results import Evaluation, check_rows, judge, summarize
from offscope.methods import METHODS
from offscope.support.progress import track

_SLOW = "tuned", "gan"  # they train a network, which takes minutes
_TIMINGS = 5  # other programs can only slow a timing, so the best of a few is the steadiest
_TIMED_TOGETHER = 2000
_TIMED_ALONE = 100
_SHOWN = ("auroc", "fpr95", "accuracy", "false_reject_rate", "oos_recall", "mcc")


@dataclass(frozen=True)
class Trial:
    """One method, trained, saved, loaded again and tested.

    Attributes:
        throughput: Messages a second, in batches, in the best of several timings.
        latency_ms: The median time for one message alone, likewise.
    """

    method: str
    evaluation: Evaluation
    size_bytes: int
    train_seconds: float
    throughput: float
    latency_ms: float

    def cells(self) -> dict[str, str]:
        """The row of this method in a table, by heading."""
        metrics = self.evaluation.metrics
        return {
            **{FIGURES[name].label: format_figure(name, metrics[name]) for name in _SHOWN},
            "Size": f"{self.size_bytes / 1e6:,.1f} MB",
            "Training": f"{self.train_seconds:,.1f} s",
            "Messages a second": f"{self.throughput:,.0f}",
            "One message": f"{self.latency_ms:.3g} ms",
        }

    def to_dict(self) -> dict[str, Any]:
        costs = {name: value for name, value in vars(self).items() if name != "evaluation"}
        return {**costs, **self.evaluation.metrics}


@dataclass(frozen=True)
class Comparison:
    """The methods that ran, and for each of the others the reason why not."""

    trials: list[Trial] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)

    @property
    def notes(self) -> list[str]:
        """Every trial judges the same rows, so the first one's notes serve for all."""
        skips = [f"Skipped {method}. {reason}" for method, reason in self.skipped.items()]
        return skips + self.trials[0].evaluation.notes

    def to_dict(self) -> dict[str, Any]:
        return {
            "methods": [trial.to_dict() for trial in self.trials],
            "skipped": self.skipped,
            "notes": self.trials[0].evaluation.notes,
        }


def compare(
    examples: Any,
    test: Any,
    methods: Sequence[str] | None = None,
    *,
    logs: Any = None,
    oos_label: Labels = None,
    skip_intents: Labels = None,
    sub_intents: bool = False,
    **options: Any,
) -> Comparison:
    """Train each of `methods` on `examples` and judge `test`, each in any form that `train` takes.

    By default, those are the methods that train in seconds. One that cannot be trained, for want of
    its extra or on this data, is skipped with the reason. `options` go to `Detector.train`.
    """
    unasked = _SLOW if methods is None else ()
    methods = [name for name in METHODS if name not in _SLOW] if methods is None else methods
    if unknown := [name for name in methods if name not in METHODS]:
        raise DataError(f"There is no method {unknown[0]!r}. Choose from: {', '.join(METHODS)}.")
    notes: list[str] = []
    rows, test = read_sets([[examples], [test]], oos_label, skip_intents, sub_intents, notes)
    require_in_scope(rows, [examples])
    examples = without_placeholders(rows, notes)
    options["logs"] = read_logs(logs, options.get("seed", 0), notes)
    check_rows(test)
    comparison = Comparison()
    for method in track(list(dict.fromkeys(methods)), "Methods"):
        started = perf_counter()
        try:
            detector = Detector.train(examples, method=method, **options)
        except OffscopeError as error:
            comparison.skipped[method] = str(error)
        else:
            comparison.trials.append(run_trial(detector, test, perf_counter() - started))
    if not comparison.trials:
        raise DataError(" ".join(dict.fromkeys(comparison.skipped.values())) or "Name a method.")
    for method in unasked:
        comparison.skipped[method] = f"It takes minutes; ask for it with --method {method}."
    for trial in comparison.trials:
        trial.evaluation.notes[:0] = notes
    return comparison


def run_trial(trained: Detector, test: Sequence[Example], train_seconds: float) -> Trial:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "model")
        trained.save(folder)
        size = sum(file.stat().st_size for file in folder.iterdir())
        # Each timing gets a fresh detector, so that none finds the messages in a cache.
        timings = [
            (_throughput(Detector.load(folder), test), _median_latency(Detector.load(folder), test))
            for _ in range(_TIMINGS)
        ]
        detector = Detector.load(folder)
    rates, latencies = zip(*timings, strict=True)
    evaluation = summarize(detector, judge(detector, test))
    method = trained.settings.method
    return Trial(method, evaluation, size, train_seconds, max(rates), min(latencies))


def _throughput(detector: Detector, test: Sequence[Example]) -> float:
    timed = test[:: len(test) // _TIMED_TOGETHER + 1]
    texts, histories = [row.text for row in timed], [row.history for row in timed]
    detector.check("warm up")
    started = perf_counter()
    detector.check_many(texts, histories)
    return len(timed) / (perf_counter() - started)


def _median_latency(detector: Detector, test: Sequence[Example]) -> float:
    times = []
    for example in test[:: len(test) // _TIMED_ALONE + 1]:
        started = perf_counter()
        detector.check(example.text, example.history)
        times.append(perf_counter() - started)
    return 1000 * statistics.median(times)
