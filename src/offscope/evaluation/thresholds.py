"""What other false-reject rates would do to the same messages."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from offscope.decision.scale import to_score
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
    inside = evaluation.in_scope
    if evaluation.turns or inside.all() or not inside.any():
        return []
    now = detector.model.decider
    intents = np.array([now.numbers[verdict.intent] for _, verdict in evaluation.outcomes])
    costs = []
    for rate in sorted({*_RATES, detector.false_reject_rate}):
        then = detector.calibrate(false_reject_rate=rate).model.decider
        # Where intents have rates of their own, their scores move with the threshold.
        thresholds = to_score(then.calibration.threshold_level() + now.shifts - then.shifts)
        rejected = evaluation.scores < thresholds[intents]
        costs.append(Cost(rate, rejected[inside].mean(), rejected[~inside].mean()))
    return costs
