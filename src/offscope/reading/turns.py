"""What each turn of a conversation says by itself, worked out once."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from offscope.data.examples import Turn
from offscope.data.text import MAX_PART_LENGTH, normalize, split_words
from offscope.reading.cleaning import Cleaner
from offscope.reading.evidence import Evidence
from offscope.reading.levels import Readings
from offscope.reading.messages import MessageReader
from offscope.reading.openings import asks_outright
from offscope.reading.roles import BOT_COLUMNS, BotRole, Role
from offscope.reading.small_talk import steering_words
from offscope.reading.tagger import last_sentence
from offscope.support.arrays import Floats, softmax

CLEAR_LEVEL = 0.5  # halfway from the weak end of in-scope messages to a typical one

_CACHED_TURNS = 8192
_QUESTION_MARKS = "?", "？", "؟"
_PLAIN_TASK = 3.0  # a logit: 20 to 1
_STEM = 6  # letters


class Standing(NamedTuple):
    level: float
    intent: int


class UserTurn(NamedTuple):
    """Attributes:
    answer: The intent that names it, if it is an answer that the bot has an intent for.
    may_lean: False for a turn that no conversation changes.
    has_subject: False for small talk, which the next turn looks past.
    words: Digests of those that could name something.
    gaps: As in `Readings`.
    """

    vector: Floats
    alone: Standing
    roles: Floats
    columns: Floats
    answer: int | None
    may_lean: bool
    has_subject: bool
    words: frozenset[int]
    gaps: Floats


class BotTurn(NamedTuple):
    """`alone`, `roles` and `gaps` are of its last question or sentence, and `told` of all of it."""

    vector: Floats
    alone: Standing
    roles: Floats
    words: frozenset[int]
    gaps: Floats
    told: Standing


Seen = UserTurn | BotTurn


class Turns:
    """Remembers recent turns, by digest and not by text. `labels` are the owner's own."""

    def __init__(
        self, cleaner: Cleaner, messages: MessageReader, labels: Mapping[str, int | None]
    ) -> None:
        self._cleaner, self._messages, self._labels = cleaner, messages, labels
        self._cache: OrderedDict[bytes, Seen] = OrderedDict()
        self._lock = threading.Lock()

    def earlier(self, histories: Sequence[Sequence[Turn]]) -> list[list[Seen]]:
        keys = [list(map(_digest, history)) for history in histories]
        turns = {
            k: t
            for own, history in zip(keys, histories, strict=True)
            for k, t in zip(own, history, strict=True)
        }
        with self._lock:
            seen = {key: self._cache[key] for key in turns if key in self._cache}
        new = {key: turn for key, turn in turns.items() if key not in seen}
        if said := {key: turn.text for key, turn in new.items() if turn.role == "user"}:
            readings, found = self._messages.read(list(map(self._cleaner.clean, said.values())))
            seen.update(
                (key, self._user(readings, row, found[[row]])) for row, key in enumerate(said)
            )
        if told := {key: turn.text for key, turn in new.items() if turn.role != "user"}:
            seen.update(zip(told, self._bot(list(told.values())), strict=True))
        self._remember(seen)
        return [[seen[key] for key in own] for own in keys]

    def latest(self, typed: str, readings: Readings, row: int, found: Evidence) -> UserTurn:
        """A message that was just read, and that the next history will hold."""
        turn = self._user(readings, row, found)
        self._remember({_digest(Turn("user", typed)): turn})
        return turn

    def _remember(self, seen: dict[bytes, Seen]) -> None:
        with self._lock:
            for key, turn in seen.items():
                self._cache[key] = turn
                self._cache.move_to_end(key)
            while len(self._cache) > _CACHED_TURNS:
                self._cache.popitem(last=False)

    def _user(self, readings: Readings, row: int, found: Evidence) -> UserTurn:
        """`found` has one row, on the message `row` of `readings`."""
        text, alone = readings.texts[row], Standing(readings.levels[row], readings.best[row])
        answer, roles = int(found.answer[0]), found.roles[0].copy()
        is_answer = self._messages.witness.habits.answers[answer] and found.answer_levels[0] > 0
        if text in self._labels:
            label = self._labels[text]
            if label is None:
                alone = Standing(min(alone.level, -CLEAR_LEVEL), alone.intent)
            elif self._messages.witness.habits.answers[label]:
                answer, is_answer = label, True
            else:
                alone = Standing(max(alone.level, 0), label)
        # Calling something off must never read as going ahead with it.
        calls_off = row in readings.steering or roles[Role.CANCEL] > 0.5
        # Asking for a poem is a new request, however much of the last answer it repeats.
        new_task = found.task_excess[0] > _PLAIN_TASK and roles[Role.GENERAL] > 0.5
        return UserTurn(
            found.vectors[0].copy(),
            alone,
            roles,
            np.append(found.columns[0], [row in readings.weak_parts, asks_outright(text)]),
            answer if is_answer else None,
            may_lean=bool(text) and not (calls_off or new_task) and roles[Role.NOISE] < 0.5,
            has_subject=bool(text) and row not in readings.small_talk,
            words=_telling_words(text),
            gaps=self._messages.witness.scoring.gaps(readings.intents[row, None])[0],
        )

    def _bot(self, typed: list[str]) -> list[BotTurn]:
        endings = [normalize(text)[-MAX_PART_LENGTH:] for text in typed]
        questions = [_question(text[-MAX_PART_LENGTH:]) for text in typed]
        rows = {text: row for row, text in enumerate(dict.fromkeys(endings + questions))}
        witness = self._messages.witness
        intents, levels, vectors = witness.scoring.score(list(rows))
        best, levels = witness.best_of(intents, levels, witness.habits.answers)
        gaps = witness.scoring.gaps(intents)
        logits = self._messages.tagger.tag(questions)[0][:, BOT_COLUMNS]
        # The tagger sees no closing mark, and without one many a question reads as a statement.
        logits[[text.rstrip().endswith(_QUESTION_MARKS) for text in typed], BotRole.TELLS] = -np.inf
        roles = softmax(logits)
        return [
            BotTurn(
                vectors[rows[ending]].copy(),
                Standing(levels[rows[asked]], best[rows[asked]]),
                role,
                _telling_words(ending),
                gaps[rows[asked]].copy(),
                Standing(levels[rows[ending]], best[rows[ending]]),
            )
            for ending, asked, role in zip(endings, questions, roles, strict=True)
        ]


def _telling_words(text: str) -> frozenset[int]:
    """By their first letters, so that an ending makes no difference."""
    plain = steering_words()
    return frozenset(hash(word[:_STEM]) for word in split_words(text) if word not in plain)


def _question(text: str) -> str:
    """The last question in a bot's turn, or else its last sentence."""
    end = max(map(text.rfind, _QUESTION_MARKS))
    return last_sentence(normalize(text[:end] if end > 0 else text))


def _digest(turn: Turn) -> bytes:
    content = f"{turn.role}:{turn.text}".encode(errors="surrogatepass")
    return hashlib.blake2b(content, digest_size=16).digest()
