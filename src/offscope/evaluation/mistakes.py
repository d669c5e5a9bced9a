"""The verdicts that were most firmly wrong, with the training examples behind them."""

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


class Mistakes(NamedTuple):
    """The worst mistakes of one kind, and how many there are in all."""

    worst: list[Mistake]
    total: int


def worst_mistakes(evaluation: Evaluation, detector: "Detector") -> dict[str, Mistakes]:
    """By kind: `turned_away`, `let_in`, and `misrouted` (accepted under the wrong intent)."""
    rising = sorted(evaluation.outcomes, key=lambda outcome: outcome.verdict.score)
    accepted = [outcome for outcome in reversed(rising) if outcome.verdict.in_scope]
    kinds = {
        "turned_away": [o for o in rising if o.example.intent and not o.verdict.in_scope],
        "let_in": [o for o in accepted if not o.example.intent],
        "misrouted": [o for o in accepted if o.example.intent and not o.right_intent],
    }

    def explained(outcome: Outcome) -> Mistake:
        nearest = evaluation.nearest.get(outcome.example)
        if nearest is None:
            nearest = detector.explain(outcome.example.text[:MAX_MESSAGE_LENGTH]).nearest
        return Mistake(outcome, nearest[:_NEIGHBOURS])

    return {
        kind: Mistakes([*map(explained, wrong[:_MISTAKES])], len(wrong))
        for kind, wrong in kinds.items()
    }
