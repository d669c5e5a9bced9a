"""The verdicts that were most firmly wrong, with the training examples behind them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from offscope.data.text import MAX_MESSAGE_LENGTH
from offscope.evaluation.results import Evaluation, Outcome
from offscope.verdict import Neighbour

if TYPE_CHECKING:
    from offscope.detector import Detector

_MISTAKES = 10
_NEIGHBOURS = 2


class Mistake(NamedTuple):
    outcome: Outcome
    nearest: list[Neighbour]


def worst_mistakes(evaluation: Evaluation, detector: "Detector", in_scope: bool) -> list[Mistake]:
    """The in-scope messages rejected, or the out-of-scope ones accepted, worst first."""
    mistakes = []
    for outcome in _worst(evaluation.outcomes, in_scope):
        example = outcome.example
        nearest = evaluation.nearest.get(example)
        if nearest is None:
            nearest = detector.explain(example.text[:MAX_MESSAGE_LENGTH]).nearest
        mistakes.append(Mistake(outcome, nearest[:_NEIGHBOURS]))
    return mistakes


def _worst(outcomes: Iterable[Outcome], in_scope: bool) -> list[Outcome]:
    wrong = {
        outcome.example: outcome
        for outcome in outcomes
        if (outcome.example.intent is not None) == in_scope != outcome.verdict.in_scope
    }
    return sorted(wrong.values(), key=lambda o: o.verdict.score, reverse=not in_scope)[:_MISTAKES]
