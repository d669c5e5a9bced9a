"""From logs to candidate intents, and to the messages most worth labelling."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from offscope.data.notes import Notes
from offscope.detector import Detector
from offscope.discovery.groups import Crowds, Group
from offscope.discovery.survey import Survey
from offscope.discovery.traffic import Message, count_messages
from offscope.support.arrays import Ints
from offscope.support.threads import one_blas_thread

LABEL_COLUMNS = ("text", "intent", "suggested_intent", "score", "group", "count")

_LABELS_A_GROUP = 15
_TO_LABEL = 200
_SAME_AGAIN = 0.9  # a message this like one already chosen would teach little


@dataclass(frozen=True)
class Discovery:
    """Attributes:
    messages, rejected: Counts of lines, small talk and `follow_ups` aside.
    to_label: Rows of `LABEL_COLUMNS`, with `intent` left for the owner to fill in.
    near_misses, leftovers: The rejected messages that are in no group; see `Grouping`.
    follow_ups: Rejected alone, but they mean nothing without their conversation.
    hidden: Groups inside accepted traffic. `to_label` numbers them after `groups`.
    """

    messages: int
    rejected: int
    groups: list[Group]
    to_label: list[dict[str, Any]] = field(default_factory=list)
    near_misses: list[Message] = field(default_factory=list)
    leftovers: list[Message] = field(default_factory=list)
    follow_ups: list[Message] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    hidden: list[Group] = field(default_factory=list)


@one_blas_thread()
def discover(detector: Detector, logs: Any) -> Discovery:
    """Group what `detector` rejects in `logs` (a path or an iterable), largest group first."""
    notes = Notes()
    messages = [Message(m.text.strip(), m.count) for m in count_messages(logs, notes).values()]
    survey = Survey(detector.model, messages, notes)
    verdicts, crowds = survey.verdicts, Crowds(survey)
    alone, members = np.flatnonzero(survey.stands_alone), crowds.rejected.groups + crowds.hidden

    doubts = np.abs([verdicts[row].score - detector.threshold for row in alone])
    doubtful = alone[np.argsort(doubts)[: max(1, len(alone) // 4)]]
    numbers = {row: number for number, rows in enumerate(members, 1) for row in rows}
    cells = [
        (messages[r].text, "", v.intent, v.score, numbers.get(r), messages[r].count)
        for r, v in ((row, verdicts[row]) for row in _worth_labelling(members, doubtful, survey))
    ]

    def commonest_first(rows: Iterable[int]) -> list[Message]:
        return sorted((messages[row] for row in rows), key=lambda message: -message.count)

    discovery = Discovery(
        int(survey.counts[alone].sum()),
        sum(messages[row].count for row in alone if not verdicts[row].in_scope),
        crowds.groups(crowds.rejected.groups),
        [dict(zip(LABEL_COLUMNS, row, strict=True)) for row in cells],
        commonest_first(crowds.rejected.near_misses),
        commonest_first(crowds.rejected.leftovers),
        commonest_first(np.flatnonzero(~survey.stands_alone)),
        hidden=crowds.groups(crowds.hidden),
    )
    notes.tell(discovery.notes)
    return discovery


def _worth_labelling(groups: list[Ints], doubtful: Ints, survey: Survey) -> list[int]:
    """Half the list spans the largest groups; the rest is what the model is least sure of."""
    spread = [row for rows in groups for row in rows[:: -(-len(rows) // _LABELS_A_GROUP)]]
    vectors = survey.vectors
    chosen: list[int] = []
    for row in [*spread[: _TO_LABEL // 2], *doubtful]:
        if len(chosen) == _TO_LABEL:
            break
        if row not in survey.labelled and not (vectors[chosen] @ vectors[row] > _SAME_AGAIN).any():
            chosen.append(row)
    return chosen
