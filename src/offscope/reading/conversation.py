"""Judge a turn in its conversation.

Each user turn has a subject: its own if it stands alone, or else that of the earlier turn it leans
on. A turn's level lies between its own and that subject's, as far as it depends on it. The bot's
turns only show what was being talked about and whether something was asked; they lend no level.
"""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from offscope.data.examples import Turn
from offscope.data.text import MAX_PART_LENGTH, clip, normalize
from offscope.reading.forms import Form
from offscope.reading.levels import Readings, blend
from offscope.reading.parts import MessageReader, split_parts
from offscope.reading.small_talk import is_small_talk
from offscope.support.arrays import Floats

_CACHED_TURNS = 8192
_LOOK_BACK = 12  # turns
_RECENCY = 2.5  # in relatedness: how much closer an older subject must be to be taken up again
_CLEAR_LEVEL = 0.5  # from here up, a follow-up names its own intent
_PLAIN_FOLLOW_UP = 0.7
_PROMPTED_LEVEL = 0.5  # for an answer to the question that the bot opened with


class _Standing(NamedTuple):
    level: float
    intent: int


class _Seen(NamedTuple):
    """What one turn says by itself. A bot's has no `alone`; one that cannot lean has no `form`."""

    vector: Floats
    alone: _Standing | None = None
    form: Form | None = None
    asks: float = 0.0
    has_subject: bool = False


class Conversations:
    """Remembers recent turns, by digest and not by text, so that each is encoded once."""

    def __init__(self, messages: MessageReader, labels: Mapping[str, int | None]) -> None:
        self._messages, self._dependence, self._labels = messages, messages.dependence, labels
        self._cache: OrderedDict[bytes, _Seen] = OrderedDict()
        self._lock = threading.Lock()

    def revise(
        self, readings: Readings, messages: Sequence[str], histories: Sequence[Sequence[Turn]]
    ) -> None:
        """Revise the `readings` of `messages` by the turns before each."""
        rows = [row for row, history in enumerate(histories) if history]
        if not rows:
            return
        latest = self._see_user(readings, rows)
        keys = [list(map(_digest, histories[row])) for row in rows]
        turns = [turn for row in rows for turn in histories[row]]
        seen = self._recall(dict(zip(chain(*keys), turns, strict=True)))
        self._remember({_digest(Turn("user", messages[r])): latest[n] for n, r in enumerate(rows)})
        for row, digests, last in zip(rows, keys, latest, strict=True):
            readings.alone[row] = readings.levels[row]
            earlier = [seen[key] for key in digests]
            standing, leans = self._follow([*earlier, last], readings.intents.shape[1])
            readings.levels[row], readings.best[row] = standing
            if leans and last.form and last.form.follow_up >= _PLAIN_FOLLOW_UP:
                readings.follow_ups.add(row)

    def _recall(self, turns: dict[bytes, Turn]) -> dict[bytes, _Seen]:
        with self._lock:
            seen = {key: self._cache[key] for key in turns if key in self._cache}
        new = {key: turn for key, turn in turns.items() if key not in seen}
        if said := {key: normalize(turn.text) for key, turn in new.items() if turn.role == "user"}:
            readings = self._messages.read(list(said.values()))
            seen.update(zip(said, self._see_user(readings, range(len(said))), strict=True))
        if told := {key: turn.text for key, turn in new.items() if turn.role != "user"}:
            seen.update(zip(told, self._see_bot(list(told.values())), strict=True))
        self._remember(seen)
        return seen

    def _remember(self, seen: dict[bytes, _Seen]) -> None:
        with self._lock:
            for key, turn in seen.items():
                self._cache[key] = turn
                self._cache.move_to_end(key)
            while len(self._cache) > _CACHED_TURNS:
                self._cache.popitem(last=False)

    def _see_user(self, found: Readings, rows: Sequence[int]) -> list[_Seen]:
        vectors = found.vectors[list(rows)]
        forms = self._dependence.forms([clip(found.texts[row]) for row in rows], vectors)
        seen = []
        for row, form, vector in zip(rows, forms, vectors, strict=True):
            text, alone = found.texts[row], _Standing(found.levels[row], found.best[row])
            # No conversation excuses an off-topic request that rides along, or a known negative.
            settled = not text or (row in found.weak_parts and alone.level < 0)
            if text in self._labels:
                if (label := self._labels[text]) is None:
                    alone = _Standing(min(alone.level, -_CLEAR_LEVEL), alone.intent)
                    settled = settled or form.follow_up < _PLAIN_FOLLOW_UP
                else:
                    alone = _Standing(max(alone.level, 0), label)
            has_subject = bool(text) and not is_small_talk(text)
            seen.append(_Seen(vector.copy(), alone, None if settled else form, 0.0, has_subject))
        return seen

    def _see_bot(self, raw: list[str]) -> list[_Seen]:
        endings = [normalize(text)[-MAX_PART_LENGTH:] for text in raw]
        questions = [_question(text[-MAX_PART_LENGTH:]) for text in raw]
        distinct = list(dict.fromkeys(endings + questions))
        vectors = dict(zip(distinct, self._messages.score(distinct).vectors, strict=True))
        asks = self._dependence.asking(questions, np.array([vectors[text] for text in questions]))
        return [
            _Seen(vectors[text].copy(), asks=ask if text else 0)
            for text, ask in zip(endings, asks, strict=True)
        ]

    def _follow(self, turns: list[_Seen], intents: int) -> tuple[_Standing, bool]:
        """Where the last turn stands, and whether it leans on an earlier one."""
        vectors = np.array([turn.vector for turn in turns])
        subjects: dict[int, _Standing] = {}  # by turn, the last one being the current subject
        for now, turn in enumerate(turns):
            if turn.alone is None:
                continue
            standing, subject = turn.alone, None
            asked = turns[now - 1].asks if now else 0.0
            if turn.form and (subjects or asked > 0.5):
                first = max(0, now - _LOOK_BACK)
                related = self._dependence.relatedness(vectors[first:now] @ vectors[now]).tolist()
                if subjects:
                    earlier = _leaned_on(subjects, related, first)
                    agreement = (standing.intent == earlier.intent) - 1 / intents
                else:
                    earlier = _Standing(max(_PROMPTED_LEVEL, standing.level), standing.intent)
                    agreement = 0
                lead = min(max(standing.level + 0.25, 0), 1) if earlier.level < 0 else 0
                share = self._dependence.on_conversation(turn.form, related, asked, agreement, lead)
                inherits = share > 0.5 and standing.level < _CLEAR_LEVEL
                intent = earlier.intent if inherits else standing.intent
                standing = _Standing(blend(standing.level, earlier.level, share), intent)
                if share > 0.5:  # a run of follow-ups must not wear its subject down
                    subject = _Standing(max(standing.level, earlier.level), intent)
            if turn.has_subject:
                subjects[now] = subject or _given_the_doubt(standing)
        return standing, subject is not None


def _given_the_doubt(standing: _Standing) -> _Standing:
    """Lift a new subject that is near the line, since one near miss would cost every follow-up."""
    nearness = max(0, 1 - abs(standing.level + 0.15) / 0.6)
    return _Standing(standing.level + 0.3 * nearness, standing.intent)


def _leaned_on(subjects: dict[int, _Standing], related: list[float], first: int) -> _Standing:
    """The current subject, unless the turn is much closer to an earlier one."""
    chosen = next(reversed(subjects))
    to_beat = (related[chosen - first] if chosen >= first else 0) + _RECENCY
    for turn, closeness in enumerate(related, first):
        if closeness > to_beat and turn in subjects:
            chosen, to_beat = turn, closeness
    return subjects[chosen]


def _question(text: str) -> str:
    """The last question in a bot's turn, or else its last sentence."""
    end = max(text.rfind("?"), text.rfind("？"))
    return (split_parts(normalize(text[:end] if end > 0 else text)) or [""])[-1]


def _digest(turn: Turn) -> bytes:
    content = f"{turn.role}:{turn.text}".encode(errors="surrogatepass")
    return hashlib.blake2b(content, digest_size=16).digest()
