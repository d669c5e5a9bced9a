"""Put a verdict's reasons into words and lists."""

from dataclasses import replace

import numpy as np

from offscope.decision.as_typed import as_typed
from offscope.decision.decider import Decider
from offscope.decision.examples import KeptExamples
from offscope.decision.narrowing import Applying
from offscope.decision.passages import KeptPassages
from offscope.reading.forms import Forms
from offscope.reading.levels import Readings
from offscope.verdict import Explanation, Neighbour, RankedIntent

_LISTED = 3
_WORTH_QUOTING = 0.75  # in relatedness: three deviations closer than unrelated texts are


def explain(
    text: str,
    reading: Readings,
    decider: Decider,
    examples: KeptExamples,
    passages: KeptPassages | None,
    forms: Forms,
    applying: Applying | None = None,
) -> Explanation:
    """`reading` has one row, that of `text`."""
    [normalized], [verdict] = reading.texts, decider.verdicts(reading, applying)
    [usual] = decider.verdicts(reading) if applying else [verdict]
    without_history = replace(reading, follow_ups=set())
    if reading.alone:
        without_history.levels, without_history.best = ([value] for value in reading.alone[0])
    [alone] = decider.verdicts(without_history, applying)
    by_conversation = verdict.in_scope != alone.in_scope
    labelled = decider.overridden(reading).get(0)
    failed_part = None
    if not verdict.in_scope and 0 in reading.weak_parts:
        failed_part = as_typed(reading.weak_parts[0], text)
    vector = reading.vectors[0]
    nearest = examples.nearest(vector, _LISTED) + (
        passages.nearest(vector, _LISTED) if passages else []
    )
    nearest = sorted(nearest, key=lambda near: -near.similarity)[: _LISTED * bool(normalized)]
    passage = next(iter(passages.nearest(vector, 1, verdict.intent)), None) if passages else None

    if not normalized:
        reason = "The message has no words."
    elif usual.in_scope and not verdict.in_scope:
        reason = f"The message is most like {usual.intent}, which does not apply now."
    elif verdict.in_scope and (verdict.intent != usual.intent or not usual.in_scope):
        reason = f"Of the intents that apply now, the message is close enough to {verdict.intent}."
    elif by_conversation:
        subject = "an in-scope" if verdict.in_scope else "an out-of-scope"
        reason = f"The conversation decided: the message follows up on {subject} subject."
    elif labelled is not None and decider.overrides[labelled] in decider.value_intents:
        reason = f"The message is an example of {verdict.intent}, which only answers the bot."
    elif labelled is not None:
        kind = f"an example of {verdict.intent}" if verdict.in_scope else "a known negative"
        reason = f"The message is {kind}."
    elif failed_part:
        reason = f'One part is out of scope: "{failed_part}"'
    elif verdict.in_scope and verdict.intent != alone.intent:
        reason = f"The message follows up on {verdict.intent}; the ranking is for it alone."
    elif 0 in reading.doubted and not verdict.in_scope:
        reason = (
            f"The message has the words of {verdict.intent}, but it is not the kind of request "
            + ("that the documents invite." if passage else "that its examples make.")
        )
    elif passage and not verdict.in_scope and not _is_related(nearest[0], forms):
        reason = "The message is on none of the documents' subjects."
    elif not verdict.in_scope and nearest[0].source and nearest[0].intent is None:
        reason = f"The message is about a subject that is ruled out in {_quoted(nearest[0])}"
    elif passage and verdict.in_scope:
        reason = f"The message is close enough to {_quoted(passage)}"
    elif passage:
        reason = f"The message is too far from the documents; the nearest is {_quoted(passage)}"
    elif verdict.in_scope:
        reason = f"The message is close enough to the examples of {verdict.intent}."
    else:
        reason = f"The message is too far from every intent; the nearest is {verdict.intent}."

    scores = reading.intents[0]
    ranked = [
        RankedIntent(decider.intents[i], float(scores[i])) for i in np.argsort(-scores)[:_LISTED]
    ]
    return Explanation(
        verdict, decider.threshold, reason, ranked, nearest, failed_part, by_conversation
    )


def _is_related(near: Neighbour, forms: Forms) -> bool:
    return bool(forms.relatedness(np.array(near.similarity)) >= _WORTH_QUOTING)


def _quoted(passage: Neighbour) -> str:
    return f'{passage.source}: "{passage.text}"'
