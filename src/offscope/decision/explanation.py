"""Put a verdict's reasons into words and lists."""

import re

import numpy as np

from offscope.data.text import normalize
from offscope.decision.calibration import to_score
from offscope.reading.parts import Readings
from offscope.training.model import Model
from offscope.verdict import Explanation, RankedIntent, Verdict

_LISTED = 3


def explain(
    model: Model, threshold: float, text: str, verdict: Verdict, alone: Readings
) -> Explanation:
    """`alone` is the reading of `text` without its history."""
    normalized = normalize(text)
    by_conversation = verdict.in_scope != (to_score(alone.levels[0]) >= threshold)
    failed_part = None
    if not verdict.in_scope and 0 in alone.weak_parts:
        failed_part = _as_typed(alone.weak_parts[0], text)

    if not normalized:
        reason = "The message has no words."
    elif by_conversation:
        subject = "an in-scope" if verdict.in_scope else "an out-of-scope"
        reason = f"The conversation decided: the message follows up on {subject} subject."
    elif failed_part:
        reason = f'One part is out of scope: "{failed_part}"'
    elif model.memory.labels.get(normalized, 0) is None and not verdict.in_scope:
        reason = "The message is a known negative."
    elif verdict.in_scope:
        reason = f"The message is close enough to the examples of {verdict.intent}."
    else:
        reason = f"The message is too far from every intent; the nearest is {verdict.intent}."

    scores = alone.intents[0]
    ranked = [
        RankedIntent(model.intents[i], float(scores[i])) for i in np.argsort(-scores)[:_LISTED]
    ]
    nearest = model.memory.nearest(alone.vectors[0], _LISTED) if normalized else []
    return Explanation(verdict, threshold, reason, ranked, nearest, failed_part, by_conversation)


def _as_typed(part: str, text: str) -> str:
    """The normalised `part` as it stands in `text`, where case is all that differs."""
    found = re.search(re.escape(part) + "[.!?。！？]?", text, re.IGNORECASE)
    return found[0] if found else part
