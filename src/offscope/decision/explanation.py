"""Put a verdict's reasons into words and lists."""

import re
from dataclasses import replace

import numpy as np

from offscope.decision.decider import Decider
from offscope.decision.examples import KeptExamples
from offscope.reading.levels import Readings
from offscope.verdict import Explanation, RankedIntent

_LISTED = 3


def explain(text: str, reading: Readings, decider: Decider, examples: KeptExamples) -> Explanation:
    """`reading` has one row, that of `text`."""
    [normalized], [verdict] = reading.texts, decider.verdicts(reading)
    without_history = replace(
        reading, levels=[reading.alone.get(0, reading.levels[0])], follow_ups=set()
    )
    by_conversation = verdict.in_scope != decider.verdicts(without_history)[0].in_scope
    failed_part = None
    if not verdict.in_scope and 0 in reading.weak_parts:
        failed_part = _as_typed(reading.weak_parts[0], text)

    if not normalized:
        reason = "The message has no words."
    elif by_conversation:
        subject = "an in-scope" if verdict.in_scope else "an out-of-scope"
        reason = f"The conversation decided: the message follows up on {subject} subject."
    elif failed_part:
        reason = f'One part is out of scope: "{failed_part}"'
    elif decider.overrides.get(normalized, 0) is None and not verdict.in_scope:
        reason = "The message is a known negative."
    elif verdict.in_scope:
        reason = f"The message is close enough to the examples of {verdict.intent}."
    else:
        reason = f"The message is too far from every intent; the nearest is {verdict.intent}."

    scores = reading.intents[0]
    ranked = [
        RankedIntent(decider.intents[i], float(scores[i])) for i in np.argsort(-scores)[:_LISTED]
    ]
    nearest = examples.nearest(reading.vectors[0], _LISTED) if normalized else []
    return Explanation(
        verdict, decider.threshold, reason, ranked, nearest, failed_part, by_conversation
    )


def _as_typed(part: str, text: str) -> str:
    """The normalised `part` as it stands in `text`, where case is all that differs."""
    found = re.search(re.escape(part) + "[.!?。！？]?", text, re.IGNORECASE)
    return found[0] if found else part
