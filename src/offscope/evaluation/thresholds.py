"""What other false-reject rates would do to the same messages."""

from typing import TYPE_CHECKING, NamedTuple

from offscope.evaluation.results import Evaluation

if TYPE_CHECKING:
    from offscope.detector import Detector

_RATES = (0.01, 0.02, 0.05, 0.10, 0.15, 0.20, 0.30)


class Cost(NamedTuple):
    """The shares turned away and caught once `calibrate` has set this rate."""

    rate: float
    turned_away: float
    caught: float


def rate_costs(evaluation: Evaluation, detector: "Detector") -> list[Cost]:
    """The rate in use among stricter and laxer ones.

    Empty without both kinds of message, and for dialogues, which have a threshold of their own.
    """
    inside, outside = (evaluation.scores[k] for k in (evaluation.in_scope, ~evaluation.in_scope))
    if evaluation.turns or not len(inside) or not len(outside):
        return []
    rates = sorted({*_RATES, detector.false_reject_rate})
    thresholds = {rate: detector.calibrate(false_reject_rate=rate).threshold for rate in rates}
    return [Cost(r, (inside < at).mean(), (outside < at).mean()) for r, at in thresholds.items()]
