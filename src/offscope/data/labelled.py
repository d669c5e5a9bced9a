"""From the rows of one table to examples."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePath
from typing import Any

from offscope.data import layout
from offscope.data.cells import cell_history, cell_text, cell_turn, encodable, is_missing
from offscope.data.columns import ALIASES, find_columns, is_bot
from offscope.data.examples import NO_LABEL, OUT_OF_SCOPE, UNLABELLED, Example
from offscope.data.history import RECENT_TURNS, read_history
from offscope.data.notes import Notes, some
from offscope.data.table import REPEATED_HEADER, Batch
from offscope.data.text import check_message
from offscope.errors import DataError

MAX_EXAMPLE_ROWS = 2_000_000
MAX_EXAMPLE_CHARACTERS = 500_000_000

_SUGGESTION = "suggested_intent"  # marks the file of `offscope discover`, filled in only in part


def table_examples(table: Iterable[Batch], path: PurePath, notes: Notes) -> list[Example] | None:
    """The examples of a table, with labels as typed; None if it has no row with text."""
    batches = _within_limits(table, path)
    names = list(dict.fromkeys(name for batch in batches for name in batch.columns))
    known = find_columns(names)
    for batch in batches:
        batch.report(notes, path.name)

    def cells(name: str | None) -> list[Any]:
        return [cell for batch in batches for cell in batch.values(name)]

    columns = {column: cells(known.get(column)) for column in ALIASES}
    numbers = [number for batch in batches for number in batch.numbers]
    if "intent" not in known:
        columns["intent"] = [NO_LABEL] * len(numbers)
        others = {name: cells(name) for name in names if name not in known.values()}
        if any(map(_is_conversation, columns["text"])):  # beside it, `model` recurs as labels do
            others = {
                name: [cell for cell in column if OUT_OF_SCOPE.fullmatch(str(cell))]
                for name, column in others.items()
            }
        _check_unlabelled(others, path, notes)
    named = not any(batch.headless for batch in batches)

    examples: list[Example] = []
    for number, *values in zip(numbers, *columns.values(), strict=True):
        row, place = dict(zip(columns, values, strict=True)), f"{path.name}:{number}"
        if is_bot(row["role"]):
            notes.leave_out(f"with the bot's role {cell_text(row['role'])!r}", place)
        elif named and len(names) == 1 and row["text"] == names[0]:
            notes.leave_out(REPEATED_HEADER, place)
        else:
            try:
                found = list(row_examples(row, place))
            except DataError as error:
                raise DataError(f"{path}:{number}: {error}") from error
            if not found and _is_conversation(row["text"]):
                notes.leave_out("with no text of the user's", place)
            elif not found and not all(map(_is_blank, values[1:])):
                notes.leave_out("with no text", place)
            examples += found
    if not examples:
        return None
    examples = _with_labels(examples, path, notes, partly_filled=_SUGGESTION in names)
    layout.refuse_swapped(examples, path)
    if not named and "intent" in known:
        layout.refuse_unsure_labels(examples, path)
    elif not named or set(names) == {"text", "intent"}:  # strings in memory have both columns
        layout.refuse_labels_in_lines([e for e in examples if not e.labelled], path)
    return examples


def row_examples(row: dict[str, Any], source: str) -> Iterator[Example]:
    """One example, or several where the row gives an intent with a list of texts or turns."""
    for cell, history, dialogue, turn in _messages(row, source):
        if text := cell_text(cell):
            check_message(text)
            labelled = row["intent"] is not NO_LABEL
            intent = encodable(cell_text(row["intent"])) if labelled else UNLABELLED
            yield Example(
                text,
                unicodedata.normalize("NFC", intent),
                cell_history(history),
                cell_text(dialogue) or None,
                cell_turn(turn),
                source,
                labelled,
                row.get("answers", False),
            )


def _messages(row: dict[str, Any], source: str) -> Iterator[tuple[Any, Any, Any, Any]]:
    """The cells of each message of a row: its text, history, dialogue and turn."""
    if not _is_conversation(row["text"]):
        for cell in row["text"] if isinstance(row["text"], list) else [row["text"]]:
            yield cell, row.get("history"), row.get("dialogue"), row.get("turn")
        return
    turns = read_history(row["text"])
    asked = [at for at, turn in enumerate(turns) if turn.role == "user"]
    dialogue = cell_text(row.get("dialogue")) or (source if len(asked) > 1 else None)
    for number, at in enumerate(asked):
        history = turns[max(0, at - RECENT_TURNS) : at]
        yield turns[at].text, history, dialogue, number if dialogue else None


def _is_conversation(cell: object) -> bool:
    return isinstance(cell, list) and any(isinstance(m, Mapping) and "role" in m for m in cell)


def _is_blank(cell: object) -> bool:
    return cell is NO_LABEL or is_missing(cell) or (isinstance(cell, str) and not cell)


def _check_unlabelled(others: dict[str, list[Any]], path: PurePath, notes: Notes) -> None:
    for name, cells in others.items():
        if layout.look_like_labels(cells):
            raise DataError(
                f"{path} has no intent column. If {name!r} holds the labels, name it "
                "'intent'; if the messages have none, remove that column."
            )
    if others:
        notes.add(
            f"{path.name} has no intent column, so every row is in scope. "
            f"Columns not read: {some(others)}."
        )


def _with_labels(
    examples: list[Example], path: PurePath, notes: Notes, partly_filled: bool
) -> list[Example]:
    blank = [example.source for example in examples if not example.intent]
    if blank and not partly_filled:
        raise DataError(
            f"{path} has no intent in row {some([place.rpartition(':')[2] for place in blank])}. "
            "Give each row an intent, or 'oos' if it is out of scope, or delete it."
        )
    for place in blank:
        notes.leave_out("with no intent", place)
    return [example for example in examples if example.intent]


def _within_limits(table: Iterable[Batch], path: PurePath) -> list[Batch]:
    batches, rows, characters = [], 0, 0
    for batch in table:
        batch.require_unbroken(path)
        batches.append(batch)
        rows += len(batch.numbers)
        characters += sum(len(text) for text in batch.find("text") if isinstance(text, str))
        if rows > MAX_EXAMPLE_ROWS or characters > MAX_EXAMPLE_CHARACTERS:
            raise DataError(
                f"{path} is over the limit for examples, {MAX_EXAMPLE_ROWS:,} rows or "
                f"{MAX_EXAMPLE_CHARACTERS:,} characters. Take a sample, or give it as logs."
            )
    return batches
