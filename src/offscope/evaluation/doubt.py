"""How well `unsure`, `confidence` and `alternatives` do their jobs."""

from collections.abc import Sequence

import numpy as np

from offscope.data.examples import UNLABELLED, Example
from offscope.evaluation.metrics import calibration_error
from offscope.verdict import Verdict


def doubt_metrics(outcomes: Sequence[tuple[Example, Verdict]]) -> dict[str, float]:
    """The figures that these messages can measure."""
    named = [(e, v) for e, v in outcomes if e.intent not in (None, UNLABELLED)]
    misrouted = [(e, v) for e, v in named if v.in_scope and v.intent != e.intent]
    shares = {
        "unsure": [v.unsure for _, v in outcomes],
        "errors_unsure": [v.unsure for e, v in outcomes if v.in_scope == (e.intent is None)],
        "alternatives": [bool(v.alternatives) for _, v in outcomes if v.in_scope and named],
        "alternatives_right": [e.intent in v.alternatives for e, v in misrouted],
    }
    figures = {name: float(np.mean(flags)) for name, flags in shares.items() if flags}
    if named:
        right = [v.intent == e.intent for e, v in named]
        figures["calibration_error"] = calibration_error([v.confidence for _, v in named], right)
    return figures
