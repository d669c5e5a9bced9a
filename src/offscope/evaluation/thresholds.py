"""What other thresholds would do to the same messages."""

from typing import NamedTuple

import numpy as np

from offscope.evaluation.results import Evaluation

_RATES = (0.01, 0.02, 0.05, 0.10, 0.15, 0.20, 0.30)


class Cost(NamedTuple):
    """The shares of in-scope messages turned away and of out-of-scope ones caught."""

    threshold: float
    turned_away: float
    caught: float
    current: bool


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
