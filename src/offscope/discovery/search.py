"""From logs to candidate intents, and to the messages most worth labelling."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress
from typing import Any

import numpy as np

from offscope.data.examples import Turn
from offscope.data.notes import Notes
from offscope.data.text import clip, normalize
from offscope.detector import Detector
from offscope.discovery.grouping import group_rejected
from offscope.discovery.phrases import count_phrases, key_phrases
from offscope.discovery.traffic import Message, count_messages
from offscope.encoders.language import default_encoder
from offscope.encoders.sentence import SentenceEncoder
from offscope.errors import DataError, ModelError
from offscope.support.arrays import Floats, Ints
from offscope.support.threads import in_chunks, one_blas_thread
from offscope.verdict import Verdict

LABEL_COLUMNS = ("text", "intent", "suggested_intent", "score", "group", "count")

_TYPICAL = 5
_LABELS_A_GROUP = 15
_TO_LABEL = 200
_SAME_AGAIN = 0.9  # a message this like one already chosen would teach little


@dataclass(frozen=True)
class Group:
    """A candidate intent. `size` counts lines, and `messages` has the most typical first."""

    size: int
    phrases: list[str]
    typical: list[str]
    nearest_intent: str
    messages: list[Message]


@dataclass(frozen=True)
class Discovery:
    """Attributes:
    messages, rejected: Counts of lines, small talk and `follow_ups` aside.
    to_label: Rows of `LABEL_COLUMNS`, with `intent` left for the owner to fill in.
    near_misses, leftovers: The rejected messages that are in no group; see `Grouping`.
    follow_ups: Rejected alone, but they mean nothing without their conversation.
    """

    messages: int
    rejected: int
    groups: list[Group]
    to_label: list[dict[str, Any]] = field(default_factory=list)
    near_misses: list[Message] = field(default_factory=list)
    leftovers: list[Message] = field(default_factory=list)
    follow_ups: list[Message] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@one_blas_thread()
def discover(detector: Detector, logs: Any) -> Discovery:
    """Group what `detector` rejects in `logs` (a path or an iterable), largest group first."""
    notes = Notes()
    found = count_messages(logs, notes)
    if not found:
        raise DataError(
            " ".join(["The logs hold no messages besides small talk.", *notes.left_out()])
        )
    texts, messages = list(found), list(found.values())
    counts = np.array([message.count for message in messages])
    typed = [message.text for message in messages]
    readings = in_chunks(detector.model.reader.read, typed, "Reading the logs")
    verdicts = [v for chunk in readings for v in detector.model.decider.verdicts(chunk)]
    vectors = _subjects(detector, texts, np.vstack([chunk.vectors for chunk in readings]), notes)

    follow_ups = _follow_ups(detector, typed, verdicts)
    alone = np.setdiff1d(range(len(texts)), follow_ups)
    grouping = group_rejected(vectors[alone], counts[alone], [verdicts[row] for row in alone])
    members = [alone[rows] for rows in grouping.groups]
    known = [normalize(example.text) for example in detector.examples]
    overall = count_phrases(texts + known)
    groups = [
        Group(
            int(counts[rows].sum()),
            key_phrases([texts[row] for row in rows], overall, len(texts + known)),
            [typed[row] for row in rows[:_TYPICAL]],
            Counter(verdicts[row].intent for row in rows).most_common(1)[0][0],
            [messages[row] for row in rows],
        )
        for rows in members
    ]

    doubts = np.abs([verdicts[row].score - detector.threshold for row in alone])
    doubtful = alone[np.argsort(doubts)[: max(1, len(alone) // 4)]]
    numbers = {row: number for number, rows in enumerate(members, 1) for row in rows}
    cells = [
        (typed[r], "", verdicts[r].intent, verdicts[r].score, numbers.get(r), messages[r].count)
        for r in _worth_labelling(members, doubtful, vectors, texts, set(known))
    ]

    def commonest_first(rows: Iterable[int]) -> list[Message]:
        return sorted((messages[row] for row in rows), key=lambda message: -message.count)

    discovery = Discovery(
        int(counts[alone].sum()),
        sum(messages[row].count for row in alone if not verdicts[row].in_scope),
        groups,
        [dict(zip(LABEL_COLUMNS, row, strict=True)) for row in cells],
        commonest_first(alone[grouping.near_misses]),
        commonest_first(alone[grouping.leftovers]),
        commonest_first(follow_ups),
    )
    notes.tell(discovery.notes)
    return discovery


def _subjects(detector: Detector, texts: list[str], own: Floats, notes: Notes) -> Floats:
    """Vectors that tell subjects apart. Without an encoder, a method's know only its intents."""
    if detector.method.abilities.knows_subjects:
        return own
    try:
        encoder = SentenceEncoder.named(detector.settings.encoder or default_encoder(texts))
    except ModelError as error:
        notes.add(f"The groups are rough, for want of a sentence encoder. {error}")
        return own
    return encoder.encode_all([clip(text) for text in texts])


def _follow_ups(detector: Detector, texts: list[str], verdicts: list[Verdict]) -> list[int]:
    """The rejected rows that would lean on a request that came before them."""
    own = (e.text for e in detector.examples if e.intent is not None)
    request = [Turn("user", next(chain(own, (p.text for p in detector.passages))))]

    def leaning(chunk: Sequence[str]) -> list[bool]:
        found = detector.model.reader.read(chunk, [request] * len(chunk)).follow_ups
        return [row in found for row in range(len(chunk))]

    # The small talk that is left asks for something, such as a person to talk to.
    rows = [row for row, v in enumerate(verdicts) if not v.in_scope and not v.small_talk]
    leans = in_chunks(leaning, [texts[row] for row in rows], "Finding follow-ups")
    return list(compress(rows, chain(*leans)))


def _worth_labelling(
    groups: list[Ints], doubtful: Ints, vectors: Floats, texts: list[str], labelled: set[str]
) -> list[int]:
    """Half the list spans the largest groups; the rest is what the model is least sure of."""
    spread = [row for rows in groups for row in rows[:: -(-len(rows) // _LABELS_A_GROUP)]]
    chosen: list[int] = []
    for row in [*spread[: _TO_LABEL // 2], *doubtful]:
        if len(chosen) == _TO_LABEL:
            break
        if texts[row] not in labelled and not (vectors[chosen] @ vectors[row] > _SAME_AGAIN).any():
            chosen.append(row)
    return chosen
