"""What an evaluation page shows beyond the figures: thresholds to choose from, and mistakes."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from offscope.evaluation.results import Evaluation, Outcome
from offscope.text import MAX_MESSAGE_LENGTH, normalize
from offscope.verdict import Neighbour

if TYPE_CHECKING:
    from offscope.detector import Detector

_RATES = (0.01, 0.02, 0.05, 0.10, 0.15, 0.20, 0.30)
_MISTAKES = 10
_NEIGHBOURS = 2


class Cost(NamedTuple):
    """The shares of in-scope messages turned away and of out-of-scope ones caught."""

    threshold: float
    turned_away: float
    caught: float
    current: bool


class Mistake(NamedTuple):
    outcome: Outcome
    nearest: list[Neighbour]


def threshold_costs(evaluation: Evaluation) -> list[Cost]:
    """The threshold in use among stricter and laxer ones. Empty without both kinds of message."""
    inside, outside = (evaluation.scores[k] for k in (evaluation.in_scope, ~evaluation.in_scope))
    if not len(inside) or not len(outside):
        return []
    others = np.sort(inside)[(np.array(_RATES) * len(inside)).astype(int)]
    return [
        Cost(at, (inside < at).mean(), (outside < at).mean(), at == evaluation.threshold)
        for at in sorted({*others.tolist(), evaluation.threshold})
    ]


def worst_mistakes(evaluation: Evaluation, detector: "Detector", in_scope: bool) -> list[Mistake]:
    """The in-scope messages rejected, or the out-of-scope ones accepted, most firmly."""
    wrong = {
        (outcome.example.text, outcome.example.history): outcome
        for outcome, truth in zip(evaluation.outcomes, evaluation.in_scope, strict=True)
        if truth == in_scope != outcome.verdict.in_scope
    }
    worst = sorted(wrong.values(), key=lambda o: o.verdict.score, reverse=not in_scope)
    mistakes = []
    for outcome in worst[:_MISTAKES]:
        text = outcome.example.text
        nearest = detector.explain(text[:MAX_MESSAGE_LENGTH]).nearest
        if evaluation.estimated:  # the model that judged it had seen neither it nor a hidden intent
            own = {example.intent for example in nearest if example.text == text}
            nearest = [
                example
                for example in nearest
                if normalize(example.text) != normalize(text)
                and (in_scope or example.intent not in own)
            ]
        mistakes.append(Mistake(outcome, nearest[:_NEIGHBOURS]))
    return mistakes
