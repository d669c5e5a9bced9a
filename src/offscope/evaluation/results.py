"""Judge labelled messages, and sum up the verdicts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from offscope.data.examples import UNLABELLED, Example, Labels
from offscope.data.notes import some
from offscope.data.read import read_sets
from offscope.data.text import check_message, normalize
from offscope.errors import DataError
from offscope.evaluation.doubt import doubt_metrics
from offscope.evaluation.figures import FIGURES
from offscope.evaluation.metrics import class_f1, matthews, ranking_metrics
from offscope.support.arrays import Bools, Floats
from offscope.support.progress import track
from offscope.verdict import Neighbour, Verdict

if TYPE_CHECKING:
    from offscope.detector import Detector

_BATCH = 1024
# An intent needs examples if it is turned away this many times as often as it should be, and chance
# would do that to no more than this share of intents.
_TIMES_AS_OFTEN, _BY_CHANCE = 2, 0.05


class Outcome(NamedTuple):
    """A labelled message and its verdict. An UNLABELLED message has no wrong intent."""

    example: Example
    verdict: Verdict

    @property
    def right_intent(self) -> bool:
        return self.example.intent in (self.verdict.intent, UNLABELLED)


@dataclass(frozen=True)
class IntentFigures:
    """How the in-scope messages of one intent fared.

    Attributes:
        rejected: How many were turned away.
        misrouted: How many were accepted under another intent.
        confused_with: The intent that took most of those.
        let_in: How many out-of-scope messages were accepted under this intent.
        false_reject_rate: The share that was turned away.
        needs_examples: Whether that is far more than for the other intents, or than its own rate.
    """

    intent: str
    messages: int
    rejected: int
    misrouted: int
    confused_with: str | None
    let_in: int
    false_reject_rate: float
    needs_examples: bool


@dataclass(frozen=True)
class Evaluation:
    """Verdicts on labelled messages.

    Attributes:
        notes: What a reader should know before trusting the figures.
        estimated: Whether the messages are the model's own examples, held out in turn.
        turns: Set when each outcome is a dialogue, judged by this many turns.
        nearest: In an estimate, what the model that made a mistake knew nearest to it.
        intent_rates: The false-reject rates that single intents were given.
    """

    outcomes: list[Outcome]
    threshold: float
    notes: list[str] = field(default_factory=list)
    estimated: bool = False
    turns: int | None = None
    nearest: dict[Example, list[Neighbour]] = field(default_factory=dict)
    intent_rates: dict[str, float] = field(default_factory=dict)

    @cached_property
    def scores(self) -> Floats:
        return np.array([outcome.verdict.score for outcome in self.outcomes])

    @cached_property
    def in_scope(self) -> Bools:
        return np.array([outcome.example.intent is not None for outcome in self.outcomes])

    @cached_property
    def metrics(self) -> dict[str, float | None]:
        """Every key of `FIGURES`; None where these messages cannot measure it."""
        figures: dict[str, float | None] = dict.fromkeys(FIGURES)
        accepted = np.array([outcome.verdict.in_scope for outcome in self.outcomes])
        if self.in_scope.any():
            figures["false_reject_rate"] = float(np.mean(~accepted[self.in_scope]))
        if not self.in_scope.all():
            figures["oos_recall"] = float(np.mean(~accepted[~self.in_scope]))
        if labelled := [o for o in self.outcomes if o.example.intent not in (None, UNLABELLED)]:
            figures["accuracy"] = float(np.mean([outcome.right_intent for outcome in labelled]))

        truth, guess = self._classes()
        if len(present := np.unique(truth)) > 1:
            figures["f1"] = float(class_f1(truth, guess)[present].mean())
            figures["mcc"] = matthews(truth, guess)
        if self.in_scope.any() and not self.in_scope.all():
            binary = self.in_scope.astype(int), accepted.astype(int)
            figures["f1_binary"] = float(class_f1(*binary)[0])
            figures["mcc_binary"] = matthews(*binary)
            figures.update(ranking_metrics(self.scores, self.in_scope))
        return figures if self.turns else figures | doubt_metrics(self.outcomes)

    @cached_property
    def let_in(self) -> Counter[str]:
        """How many out-of-scope messages each intent accepted."""
        return Counter(v.intent for e, v in self.outcomes if e.intent is None and v.in_scope)

    @cached_property
    def intents(self) -> list[IntentFigures]:
        """The intents that have messages here, the one with most mistakes for its size first."""
        by_intent: dict[str, list[Outcome]] = {}
        for outcome in self.outcomes:
            if outcome.example.intent is not None:
                by_intent.setdefault(outcome.example.intent, []).append(outcome)
        rows = []
        for intent, outcomes in by_intent.items():
            accepted = [outcome for outcome in outcomes if outcome.verdict.in_scope]
            others = Counter(o.verdict.intent for o in accepted if not o.right_intent)
            rival = others.most_common(1)[0][0] if others else None
            size, rejected = len(outcomes), len(outcomes) - len(accepted)
            counts = size, rejected, others.total(), rival, self.let_in[intent]
            needy = self._needs_examples(intent, size, rejected)
            rows.append(IntentFigures(intent, *counts, rejected / size, needy))
        return sorted(rows, key=lambda r: (-(r.rejected + r.misrouted) / r.messages, r.intent))

    def _needs_examples(self, intent: str, size: int, rejected: int) -> bool:
        from scipy.special import bdtrc

        overall, own = self.metrics["false_reject_rate"] or 0, self.intent_rates.get(intent, 0)
        everyone = int(self.in_scope.sum())
        others = (overall * everyone - rejected) / max(everyone - size, 1)
        far_more = rejected > _TIMES_AS_OFTEN * size * max(others, own)
        return far_more and bool(bdtrc(rejected - 1, size, max(overall, own)) < _BY_CHANCE)

    @property
    def unit(self) -> str:
        return "dialogue" if self.turns else "message"

    def summary(self) -> list[str]:
        """The main findings, as plain sentences."""
        inside, outside = int(self.in_scope.sum()), int((~self.in_scope).sum())
        rejected, caught = self.metrics["false_reject_rate"], self.metrics["oos_recall"]
        sentences = []
        if rejected is not None:
            sentences.append(
                f"Of {inside:,} in-scope {self.unit}s, the model turns away "
                f"{round(rejected * inside):,} ({rejected:.1%})."
            )
        if caught is not None:
            kind = (
                "hard, nearly in-scope stand-ins for out-of-scope"
                if self.estimated
                else "out-of-scope"
            )
            sentences.append(
                f"Of {outside:,} {kind} {self.unit}s, the model catches "
                f"{round(caught * outside):,} ({caught:.1%})."
            )
        if (accuracy := self.metrics["accuracy"]) is not None:
            sentences.append(f"It names the right intent for {accuracy:.1%} of those in scope.")
        needy = sorted(
            filter(attrgetter("needs_examples"), self.intents),
            key=attrgetter("false_reject_rate"),
            reverse=True,
        )
        if needy:
            named = some([f"{row.intent:.60} ({row.false_reject_rate:.0%})" for row in needy])
            sentences.append(
                f"These intents are turned away far more often, and need examples: {named}."
            )
        return sentences

    def to_dict(self) -> dict[str, Any]:
        """What `offscope evaluate --json` prints."""
        return {
            "estimated": self.estimated,
            "turns": self.turns,
            "in_scope": int(self.in_scope.sum()),
            "out_of_scope": int((~self.in_scope).sum()),
            "threshold": self.threshold,
            **self.metrics,
            "intents": [vars(row) for row in self.intents],
            "notes": self.notes,
        }

    def _classes(self) -> np.ndarray:
        """The true and the given class of each message, as two rows of numbers."""
        numbers: dict[str | None, int] = {}
        pairs = []
        for example, verdict in self.outcomes:
            given = UNLABELLED if example.intent == UNLABELLED else verdict.intent
            names = example.intent, given if verdict.in_scope else None
            pairs.append([numbers.setdefault(name, len(numbers)) for name in names])
        return np.array(pairs).T


def evaluate(
    detector: "Detector",
    examples: Any,
    *more: Any,
    oos_label: Labels = None,
    skip_intents: Labels = None,
    sub_intents: bool = False,
) -> Evaluation:
    """Judge labelled messages, each with its history, at the detector's own threshold.

    They may be in any form that `Detector.train` takes.

    >>> evaluate(detector, "test.csv").metrics["auroc"]
    """
    notes: list[str] = []
    [rows] = read_sets([[examples, *more]], oos_label, skip_intents, sub_intents, notes)
    check_rows(rows)
    found = summarize(detector, judge(detector, rows))
    return replace(found, notes=notes + found.notes)


def check_rows(examples: Sequence[Example]) -> None:
    """Raise DataError, naming the row, unless there are rows and each can be judged."""
    if not examples:
        raise DataError("There are no test messages to evaluate on.")
    for example in examples:
        try:
            check_message(example.text)
        except DataError as error:
            raise DataError(f"{example.source or 'A test row'}: {error}") from None


def judge(detector: "Detector", examples: Sequence[Example]) -> list[Outcome]:
    outcomes: list[Outcome] = []
    for start in track(range(0, len(examples), _BATCH), "Judging"):
        batch = examples[start : start + _BATCH]
        verdicts = detector.check_many([e.text for e in batch], [e.history for e in batch])
        outcomes += map(Outcome, batch, verdicts)
    return outcomes


def summarize(detector: "Detector", outcomes: list[Outcome]) -> Evaluation:
    """The evaluation of `outcomes`, with notes on whatever in the test rows could mislead."""
    notes = []
    labels = Counter(outcome.example.intent for outcome in outcomes)
    if list(detector.intents) == [UNLABELLED]:
        outcomes = [
            Outcome(replace(example, intent=example.intent and UNLABELLED), verdict)
            for example, verdict in outcomes
        ]
        notes.append("The model was trained without intents, so only scope is judged.")
    elif unknown := sorted(filter(None, labels.keys() - {UNLABELLED, *detector.intents})):
        notes.append(
            f"The model does not know the intent of {sum(labels[name] for name in unknown):,} "
            f"test rows ({some(unknown)}). They count as in scope, with the wrong intent. "
            "If a label means out of scope, name it with --oos-label."
        )
    untested = [intent for intent in detector.intents if intent not in labels]
    if 0 < len(untested) < len(detector.intents):
        notes.append(
            f"No test row is labelled with {len(untested):,} of the model's "
            f"{len(detector.intents):,} intents ({some(untested)})."
        )
    if None not in labels:
        notes.append("No test row is out of scope. Label some `oos` to measure what is caught.")
    elif len(labels) == 1:
        notes.append("No test row is in scope, so false rejections are not measured.")
    learned = {normalize(example.text) for example in detector.examples}
    copies = sum(normalize(outcome.example.text) in learned for outcome in outcomes)
    if copies >= 0.01 * len(outcomes):
        notes.append(
            f"{copies:,} of the {len(outcomes):,} test rows also stand among the training "
            "examples, which flatters the figures."
        )
    return Evaluation(outcomes, detector.threshold, notes, intent_rates=detector.intent_rates)
