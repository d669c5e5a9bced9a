"""From logs to candidate intents, and to the messages most worth labelling."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from offscope.data.logs import read_logs
from offscope.data.text import normalize
from offscope.detector import Detector
from offscope.discovery.grouping import group_rejected
from offscope.discovery.phrases import count_phrases, key_phrases
from offscope.errors import DataError
from offscope.reading.small_talk import is_small_talk
from offscope.support.threads import in_chunks

LABEL_COLUMNS = ("text", "intent", "suggested_intent", "score", "group")

_TYPICAL = 5
_LABELS_A_GROUP = 15
_TO_LABEL = 200
_SAME_AGAIN = 0.9  # a message this like one already chosen would teach little


@dataclass(frozen=True)
class Group:
    """A candidate intent. `size` counts distinct messages."""

    size: int
    phrases: list[str]
    typical: list[str]
    nearest_intent: str


@dataclass(frozen=True)
class Discovery:
    """Attributes:
    messages: Distinct messages judged, small talk aside.
    to_label: Rows of `LABEL_COLUMNS`, with `intent` left for the owner to fill in.
    """

    messages: int
    rejected: int
    groups: list[Group]
    to_label: list[dict[str, Any]] = field(default_factory=list)


def discover(detector: Detector, logs: Any) -> Discovery:
    """Group what `detector` rejects in `logs` (a path or an iterable), largest group first."""
    typed = {normalize(message): message for message in read_logs(logs)}
    texts = sorted(text for text in typed if text and not is_small_talk(text))
    if not texts:
        raise DataError("The logs hold no messages besides small talk.")
    readings = in_chunks(detector.model.reader.read, texts, "Reading the logs")
    verdicts = [v for chunk in readings for v in detector.model.decider.verdicts(chunk)]
    scores, intents = np.array([v.score for v in verdicts]), [v.intent for v in verdicts]
    vectors = np.vstack([chunk.vectors for chunk in readings])
    rejected = np.array([not verdict.in_scope for verdict in verdicts])

    members = group_rejected(vectors, rejected)
    overall = count_phrases(texts)
    groups = [
        Group(
            len(rows),
            key_phrases([texts[row] for row in rows], overall, len(texts)),
            [typed[texts[row]] for row in rows[:_TYPICAL]],
            Counter(intents[row] for row in rows).most_common(1)[0][0],
        )
        for rows in members
    ]

    # Half the list spans the largest groups; the rest is what the model is least sure of.
    spread = [row for rows in members for row in rows[:: -(-len(rows) // _LABELS_A_GROUP)]]
    doubtful = np.argsort(np.abs(scores - detector.threshold))[: max(1, len(texts) // 4)]
    labelled = {normalize(example.text) for example in detector.examples}
    chosen: list[int] = []
    for row in [*spread[: _TO_LABEL // 2], *doubtful]:
        if len(chosen) == _TO_LABEL:
            break
        if texts[row] not in labelled and not (vectors[chosen] @ vectors[row] > _SAME_AGAIN).any():
            chosen.append(row)
    numbers = {row: number for number, rows in enumerate(members, 1) for row in rows}
    cells = [
        (typed[texts[row]], "", intents[row], float(scores[row]), numbers.get(row))
        for row in chosen
    ]
    to_label = [dict(zip(LABEL_COLUMNS, row, strict=True)) for row in cells]
    return Discovery(len(texts), int(rejected.sum()), groups, to_label)
