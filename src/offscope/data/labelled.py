"""From the rows of one table to examples."""

import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import Any

from offscope.data.cells import cell_history, cell_text, cell_turn, encodable
from offscope.data.columns import ALIASES, find_columns, is_user
from offscope.data.examples import NO_LABEL, UNLABELLED, Example
from offscope.data.table import Batch
from offscope.data.text import check_message
from offscope.errors import DataError

MAX_EXAMPLE_ROWS = 2_000_000
MAX_EXAMPLE_CHARACTERS = 500_000_000

_SUGGESTION = "suggested_intent"  # marks the file of `offscope discover`, filled in only in part


def table_examples(table: Iterable[Batch], path: PurePath) -> list[Example] | None:
    """The examples of a table, with labels as typed; None if it has no row with text."""
    batches = _within_limits(table, path)
    names = list(dict.fromkeys(name for batch in batches for name in batch.columns))
    known = find_columns(names)

    def cells(name: str | None) -> list[Any]:
        return [cell for batch in batches for cell in batch.values(name)]

    columns = {column: cells(known.get(column)) for column in ALIASES}
    numbers = [number for batch in batches for number in batch.numbers]
    if "intent" not in known:
        columns["intent"] = [NO_LABEL] * len(numbers)
        for name in names:
            if name not in known.values() and _look_like_labels(cells(name)):
                raise DataError(
                    f"{path} has no intent column. If {name!r} holds the labels, name it "
                    "'intent'; if the messages have none, remove that column."
                )
    is_transcript = any(role and is_user(role) for role in columns["role"])

    examples: list[Example] = []
    for number, *values in zip(numbers, *columns.values(), strict=True):
        row = dict(zip(columns, values, strict=True))
        if is_user(row["role"]) or not is_transcript:
            try:
                examples += _row_examples(row, f"{path.name}:{number}")
            except DataError as error:
                raise DataError(f"{path}:{number}: {error}") from error
    blank = [example.source.rpartition(":")[2] for example in examples if not example.intent]
    if _SUGGESTION in names:
        return [example for example in examples if example.intent]
    if blank:
        raise DataError(
            f"{path} has no intent in row {', '.join(blank[:5])}"
            + (f" and {len(blank) - 5:,} more" if len(blank) > 5 else "")
            + ". Give each row an intent, or 'oos' if it is out of scope, or delete it."
        )
    return examples or None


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


def _row_examples(row: dict[str, Any], source: str) -> Iterator[Example]:
    """One example, or several where the row gives an intent with a list of texts."""
    for cell in row["text"] if isinstance(row["text"], list) else [row["text"]]:
        if text := cell_text(cell):
            check_message(text)
            labelled = row["intent"] is not NO_LABEL
            intent = encodable(cell_text(row["intent"])) if labelled else UNLABELLED
            yield Example(
                text,
                unicodedata.normalize("NFC", intent),
                cell_history(row["history"]),
                cell_text(row["dialogue"]) or None,
                cell_turn(row["turn"]),
                source,
                labelled,
            )


def _look_like_labels(cells: list[Any]) -> bool:
    words = [cell for cell in cells if isinstance(cell, str) and any(map(str.isalpha, cell))]
    return len(words) > len(cells) / 2 and 2 <= len(set(words)) <= len(words) / 2
