"""Judge a turn in its conversation.

Each user turn has a subject: its own if it stands alone, or else that of the earlier turn it leans
on. A turn's level lies between its own and that subject's, as far as it depends on it. The bot's
turns only show what was being talked about and whether something was asked; they lend no level.
"""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from offscope.data.examples import Turn
from offscope.data.text import MAX_PART_LENGTH, normalize
from offscope.decision.calibration import blend
from offscope.reading.dependence import Dependence
from offscope.reading.forms import Embed, Form
from offscope.reading.parts import Readings, split_parts
from offscope.reading.small_talk import is_small_talk
from offscope.support.arrays import Floats

_CACHED_TURNS = 8192
_LOOK_BACK = 12  # turns
_RECENCY = 2.5  # in relatedness: how much closer an older subject must be to be taken up again
_CLEAR_LEVEL = 0.5  # from here up, a follow-up names its own intent
_PLAIN_FOLLOW_UP = 0.7
_PROMPTED_LEVEL = 0.5  # for an answer to the question that the bot opened with


class Outcome(NamedTuple):
    level: float
    intent: int


class _Seen(NamedTuple):
    """What one turn says by itself. A bot's has no `alone`; one that cannot lean has no `form`."""

    vector: Floats
    alone: Outcome | None = None
    form: Form | None = None
    asks: float = 0.0
    has_subject: bool = False


class Conversations:
    """Remembers recent turns, by digest and not by text, so that each is encoded once."""

    def __init__(
        self,
        read: Callable[[Sequence[str]], Readings],
        embed: Embed,
        dependence: Dependence,
        labels: Mapping[str, int | None],
        intents: int,
    ) -> None:
        self._read, self._embed, self._dependence = read, embed, dependence
        self._labels, self._intents = labels, intents
        self._cache: OrderedDict[bytes, _Seen] = OrderedDict()
        self._lock = threading.Lock()

    def judge(self, conversations: Sequence[Sequence[Turn]]) -> list[Outcome]:
        """The outcome of each conversation's last turn, which is the user's."""
        keys = [list(map(_digest, turns)) for turns in conversations]
        seen: dict[bytes, _Seen] = {}
        new: dict[bytes, Turn] = {}
        with self._lock:
            for turns, digests in zip(conversations, keys, strict=True):
                for turn, key in zip(turns[:-1], digests, strict=False):
                    if key in self._cache:
                        self._cache.move_to_end(key)
                        seen[key] = self._cache[key]
                    else:
                        new[key] = turn
                new[digests[-1]] = turns[-1]
        for role, see in (("user", self._see_user), ("assistant", self._see_bot)):
            if texts := {key: turn.text for key, turn in new.items() if turn.role == role}:
                seen.update(zip(texts, see(list(texts.values())), strict=True))
        with self._lock:
            self._cache.update((key, seen[key]) for key in new)
            while len(self._cache) > _CACHED_TURNS:
                self._cache.popitem(last=False)
        return [self._follow([seen[key] for key in digests]) for digests in keys]

    def _see_user(self, raw: list[str]) -> list[_Seen]:
        texts = list(map(normalize, raw))
        found = self._read(texts)
        forms = self._dependence.forms([text[:MAX_PART_LENGTH] for text in texts], found.vectors)
        seen = []
        for row, (text, form) in enumerate(zip(texts, forms, strict=True)):
            # No conversation excuses an off-topic request that rides along, or a known negative.
            settled = (
                not text
                or (row in found.weak_parts and found.levels[row] < 0)
                or (self._labels.get(text, 0) is None and form.follow_up < _PLAIN_FOLLOW_UP)
            )
            seen.append(
                _Seen(
                    found.vectors[row].copy(),
                    alone=Outcome(found.levels[row], found.best[row]),
                    form=None if settled else form,
                    has_subject=bool(text) and not is_small_talk(text),
                )
            )
        return seen

    def _see_bot(self, raw: list[str]) -> list[_Seen]:
        endings = [normalize(text)[-MAX_PART_LENGTH:] for text in raw]
        questions = [_question(text[-MAX_PART_LENGTH:]) for text in raw]
        distinct = list(dict.fromkeys(endings + questions))
        vectors = dict(zip(distinct, self._embed(distinct), strict=True))
        asks = self._dependence.asking(questions, np.array([vectors[text] for text in questions]))
        return [
            _Seen(vectors[text].copy(), asks=ask if text else 0)
            for text, ask in zip(endings, asks, strict=True)
        ]

    def _follow(self, turns: list[_Seen]) -> Outcome:
        vectors = np.array([turn.vector for turn in turns])
        subjects: dict[int, Outcome] = {}  # by turn, the last one being the current subject
        for now, turn in enumerate(turns):
            if turn.alone is None:
                continue
            outcome, subject = turn.alone, None
            asked = turns[now - 1].asks if now else 0.0
            if turn.form and (subjects or asked > 0.5):
                first = max(0, now - _LOOK_BACK)
                related = self._dependence.relatedness(vectors[first:now] @ vectors[now]).tolist()
                if subjects:
                    earlier = _leaned_on(subjects, related, first)
                    agreement = (outcome.intent == earlier.intent) - 1 / self._intents
                else:
                    earlier = Outcome(max(_PROMPTED_LEVEL, outcome.level), outcome.intent)
                    agreement = 0
                lead = min(max(outcome.level + 0.25, 0), 1) if earlier.level < 0 else 0
                share = self._dependence.on_conversation(turn.form, related, asked, agreement, lead)
                inherits = share > 0.5 and outcome.level < _CLEAR_LEVEL
                intent = earlier.intent if inherits else outcome.intent
                outcome = Outcome(blend(outcome.level, earlier.level, share), intent)
                if share > 0.5:  # a run of follow-ups must not wear its subject down
                    subject = Outcome(max(outcome.level, earlier.level), intent)
            if turn.has_subject:
                subjects[now] = subject or _given_the_doubt(outcome)
        return outcome


def _given_the_doubt(outcome: Outcome) -> Outcome:
    """Lift a new subject that is near the line, since one near miss would cost every follow-up."""
    nearness = max(0, 1 - abs(outcome.level + 0.15) / 0.6)
    return Outcome(outcome.level + 0.3 * nearness, outcome.intent)


def _leaned_on(subjects: dict[int, Outcome], related: list[float], first: int) -> Outcome:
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
