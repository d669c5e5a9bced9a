"""A bounded sample of unlabeled traffic, read as a stream."""

import os
from collections import OrderedDict
from collections.abc import Iterator
from hashlib import blake2b
from pathlib import Path
from typing import Any

from offscope.data.cells import cell_history, cell_text, cell_turn
from offscope.data.columns import USER_ROLES, find_columns, is_user
from offscope.data.examples import Example
from offscope.data.formats import read_table, tables_among
from offscope.data.history import content_text, read_history
from offscope.data.objects import IN_MEMORY, object_batches, object_records
from offscope.data.source import open_files
from offscope.data.table import Batch
from offscope.data.text import MAX_MESSAGE_LENGTH, normalize
from offscope.errors import DataError

MAX_LOG_MESSAGES = 20_000
MAX_OPEN_DIALOGUES = 250_000


def read_logs(source: Any, seed: int = 0) -> list[str]:
    """Sample the distinct opening user messages of a file, folder or iterable, or of None.

    The sample depends on `seed`, not on the order of lines. Labels are ignored, and so are rows
    that are broken or over the length limit.
    """
    if source is None:
        return []
    is_path = isinstance(source, str | os.PathLike)
    traffic = _Traffic(seed)
    for batch in _file_batches(Path(source)) if is_path else _object_batches(source):
        traffic.add_batch(batch)
    logs = traffic.close()
    if traffic.passed_over and not logs:
        raise DataError(
            f"There is no user message in {source if is_path else IN_MEMORY}. {traffic.passed_over}"
        )
    return logs


def _file_batches(path: Path) -> Iterator[Batch]:
    with open_files(path) as files:
        for file in tables_among(files, path):
            yield from read_table(file)


def _object_batches(source: Any) -> Iterator[Batch]:
    rows = object_records(source)
    return object_batches(row.text if isinstance(row, Example) else row for row in rows)


class _Sample:
    """The distinct messages with the lowest seeded hashes."""

    def __init__(self, seed: int) -> None:
        self._salt = f"{seed}:"
        self._kept: dict[bytes, str] = {}
        self._ceiling = b"\xff" * 17

    def add(self, text: str) -> None:
        if len(text) > MAX_MESSAGE_LENGTH or not (plain := normalize(text)):
            return
        key = blake2b((self._salt + plain).encode(), digest_size=16).digest()
        if key <= self._ceiling:
            self._kept[key] = min(self._kept.get(key, text), text)
            if len(self._kept) == 2 * MAX_LOG_MESSAGES:
                self._trim()

    def messages(self) -> list[str]:
        self._trim()
        return sorted(self._kept.values())

    def _trim(self) -> None:
        self._kept = {key: self._kept[key] for key in sorted(self._kept)[:MAX_LOG_MESSAGES]}
        if len(self._kept) == MAX_LOG_MESSAGES:
            self._ceiling = max(self._kept)


class _Traffic:
    """Keeps the user messages that stand alone or open a conversation."""

    def __init__(self, seed: int) -> None:
        self.passed_over = ""  # why the latest row that did not count was left out
        self._openings = _Sample(seed)
        self._earliest: OrderedDict[str, tuple[int | None, str]] = OrderedDict()

    def add_batch(self, batch: Batch) -> None:
        stand_alone = not find_columns(batch.columns).keys() - {"text", "intent"}
        rows = zip(*map(batch.find, ("text", "role", "history", "dialogue", "turn")), strict=True)
        for index, row in enumerate(rows):
            if index in batch.broken:
                self.passed_over = batch.broken[index]
            elif stand_alone and isinstance(row[0], str):
                self._openings.add(row[0].strip())
            else:
                try:
                    self._add_row(*row)
                except DataError as error:
                    self.passed_over = str(error)

    def _add_row(self, cell: Any, role: Any, history: Any, dialogue: Any, turn: Any) -> None:
        if not is_user(role):
            self.passed_over = f"A row counts if its role is one of {', '.join(USER_ROLES)}."
            return
        if isinstance(cell, list | tuple) and not role:  # a whole conversation
            texts = [turn.text.strip() for turn in read_history(cell) if turn.role == "user"]
            self._openings.add(texts[0] if texts else "")
            return
        text = cell_text(content_text(cell) if isinstance(cell, list) else cell)
        if any(earlier.role == "user" for earlier in cell_history(history)):
            return
        if dialogue := cell_text(dialogue):
            self._add_turn(text if len(text) <= MAX_MESSAGE_LENGTH else "", dialogue, turn)
        else:
            self._openings.add(text)

    def _add_turn(self, text: str, dialogue: str, turn: Any) -> None:
        """Hold each dialogue's earliest turn back, since a still earlier one may come."""
        this = cell_turn(turn), text
        held = self._earliest.setdefault(dialogue, this)
        if held is not this:
            if this[0] is not None and held[0] is not None and this < held:
                self._earliest[dialogue] = this
            self._earliest.move_to_end(dialogue)
        elif len(self._earliest) > MAX_OPEN_DIALOGUES:
            self._openings.add(self._earliest.popitem(last=False)[1][1])

    def close(self) -> list[str]:
        for _, text in self._earliest.values():
            self._openings.add(text)
        return self._openings.messages()
