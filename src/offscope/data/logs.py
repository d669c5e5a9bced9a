"""A bounded sample of unlabeled traffic, read as a stream.

Notes are saved with a model, so they hold counts, and no cell or file name of the logs.
"""

import os
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from pathlib import Path
from typing import Any

from offscope.data.cells import cell_history, cell_text, cell_turn
from offscope.data.columns import find_columns, is_bot, is_user
from offscope.data.examples import Example, Turn
from offscope.data.formats import read_table, tables_among
from offscope.data.history import content_text, read_history
from offscope.data.notes import Notes, counted
from offscope.data.objects import IN_MEMORY, each_source, object_batches, object_records
from offscope.data.source import open_files
from offscope.data.table import Batch
from offscope.data.text import MAX_MESSAGE_LENGTH, normalize
from offscope.errors import DataError

MAX_LOG_MESSAGES = 20_000
MAX_OPEN_DIALOGUES = 250_000
# What is recalled of a conversation, to show beside a message.
_RECALLED_TURNS, _RECALLED_CHARACTERS, _RECALLED_DIALOGUES = 4, 400, 5000

History = tuple[Turn, ...]
Message = tuple[str, bool, History]  # its text, whether the user had spoken, and the last turns


def read_logs(source: Any, seed: int = 0, notes: list[str] | None = None) -> list[str]:
    """Sample the distinct user messages of a file, folder, table or iterable, or of None.

    Where there are too many, those that open a conversation come first. Labels are ignored.
    `notes` is extended by what was left out, and why.
    """
    if source is None:
        return []
    said, sample = Notes(), _Sample(seed)
    for text, later, _ in user_messages(source, said):
        if not sample.add(text.strip(), later):
            said.leave_out("with no words")
    logs = sample.messages()
    if said.left_out() and not logs:
        where = source if isinstance(source, str | os.PathLike) else IN_MEMORY
        raise DataError(f"There is no user message in {where}. {' '.join(said.left_out())}")
    if sample.overflowed:
        said.add(f"Took a sample of {len(logs):,} distinct messages, openings first.")
    if notes is not None:
        sentences: list[str] = []
        said.tell(sentences)
        notes += [f"Logs: {sentence}" for sentence in sentences]
    return logs


def user_messages(source: Any, notes: Notes, recall: bool = False) -> Iterator[Message]:
    """Every user turn of `source`, in order, with its repeats and its outer white space.

    With `recall`, a history is also put together from the earlier rows of a dialogue.
    """
    dialogues = _Dialogues(_RECALLED_DIALOGUES if recall else 0)
    for batch in _batches(source, notes):
        batch.report(notes, "")
        stand_alone = not find_columns(batch.columns).keys() - {"text", "intent"}
        rows = zip(*map(batch.find, ("text", "role", "history", "dialogue", "turn")), strict=True)
        for index, row in enumerate(rows):
            if index in batch.broken:
                notes.leave_out("with invalid JSON, or more cells than there are columns")
                continue
            plain = stand_alone and isinstance(row[0], str)
            try:
                messages = [(row[0], False, ())] if plain else _row_messages(dialogues, notes, *row)
            except DataError:
                notes.leave_out("whose text, history or turn number cannot be read")
                continue
            for text, later, history in messages:
                if len(text) > MAX_MESSAGE_LENGTH:
                    notes.leave_out(f"of over {MAX_MESSAGE_LENGTH:,} characters")
                elif text.strip():
                    yield text, later, history
                elif not plain:
                    notes.leave_out("with no text")


def _batches(source: Any, notes: Notes) -> Iterator[Batch]:
    for part in each_source([source]):
        if isinstance(part, str | os.PathLike):
            with open_files(Path(part)) as files:
                tables = tables_among(files, Path(part))
                if others := len(files) - len(tables):
                    notes.add(f"Left out {counted(others, 'file')} in no known format.")
                for file in tables:
                    yield from read_table(file)
        else:
            rows = object_records(part)
            yield from object_batches(r.text if isinstance(r, Example) else r for r in rows)


def _row_messages(
    dialogues: "_Dialogues",
    notes: Notes,
    cell: Any,
    role: Any,
    history: Any,
    dialogue: Any,
    turn: Any,
) -> list[Message]:
    if is_bot(role):
        if isinstance(cell, str) and (name := cell_text(dialogue)):
            dialogues.recall(name, cell_turn(turn), Turn("assistant", cell))
        notes.leave_out("with a role of the bot's")
        return []
    if not is_user(role):
        notes.add(
            "Some roles are not known as a user's or a bot's, and were taken for users'. "
            "Give the bot's and staff's rows the role 'assistant'."
        )
    if isinstance(cell, list | tuple) and not role:  # a whole conversation
        turns = read_history(cell)
        asked = [at for at, turn in enumerate(turns) if turn.role == "user"]
        found = [(turns[at].text, at > asked[0], _last(turns, at)) for at in asked]
        return found or [("", False, ())]
    text = cell_text(content_text(cell) if isinstance(cell, list) else cell)
    turns = cell_history(history)
    later, before = any(earlier.role == "user" for earlier in turns), _last(turns, len(turns))
    if name := cell_text(dialogue):
        later |= dialogues.has_earlier(name, cell_turn(turn))
        before = before or dialogues.recall(name, cell_turn(turn), Turn("user", text))
    return [(text, later, before)]


def _last(turns: Sequence[Turn], end: int) -> History:
    recent = turns[max(end - _RECALLED_TURNS, 0) : end]
    return tuple(Turn(role, text[-_RECALLED_CHARACTERS:]) for role, text in recent)


class _Dialogues:
    """The earliest turn so far of the most recently seen dialogues, and the last turns of a few."""

    def __init__(self, recalled: int) -> None:
        self._recalled = recalled
        self._earliest: OrderedDict[int, int] = OrderedDict()
        self._said: OrderedDict[int, list[tuple[int, Turn]]] = OrderedDict()

    def recall(self, dialogue: str, turn: int | None, said: Turn) -> History:
        """Note what was `said`, and give those of the rows before it that came earlier."""
        if not self._recalled:
            return ()
        key, turn = hash(dialogue), turn or 0
        rows = self._said.pop(key, [])
        self._said[key] = [*rows, (turn, _last([said], 1)[0])][-_RECALLED_TURNS:]
        if len(self._said) > self._recalled:
            self._said.popitem(last=False)
        return tuple(text for at, text in sorted(rows, key=lambda row: row[0]) if at <= turn)

    def has_earlier(self, dialogue: str, turn: int | None) -> bool:
        key, turn = hash(dialogue), turn or 0
        earliest = self._earliest.pop(key, turn + 1)
        self._earliest[key] = min(earliest, turn)
        if len(self._earliest) > MAX_OPEN_DIALOGUES:
            self._earliest.popitem(last=False)
        return earliest <= turn


class _Sample:
    """The distinct messages with the lowest seeded hashes, openings before later turns."""

    def __init__(self, seed: int) -> None:
        self.overflowed = False
        self._salt = f"{seed}:"
        self._kept: dict[bytes, tuple[bool, str]] = {}
        self._ceiling = True, b"\xff" * 17

    def add(self, text: str, later: bool) -> bool:
        """False if `text` has no word."""
        if not (plain := normalize(text)):
            return False
        key = blake2b((self._salt + plain).encode(), digest_size=16).digest()
        if (later, key) <= self._ceiling:
            self._kept[key] = min(self._kept.get(key, (later, text)), (later, text))
            if len(self._kept) == 2 * MAX_LOG_MESSAGES:
                self._trim()
        return True

    def messages(self) -> list[str]:
        self._trim()
        return sorted(text for _, text in self._kept.values())

    def _trim(self) -> None:
        if len(self._kept) > MAX_LOG_MESSAGES:
            ranks = sorted((later, key) for key, (later, _) in self._kept.items())
            self._kept = {key: self._kept[key] for _, key in ranks[:MAX_LOG_MESSAGES]}
            self._ceiling, self.overflowed = ranks[MAX_LOG_MESSAGES - 1], True
