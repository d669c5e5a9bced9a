"""A batch of rows, held by column: what every format is read into."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from offscope.data.cells import encodable, is_missing
from offscope.data.columns import find_columns, rival_columns
from offscope.data.notes import Notes, some
from offscope.errors import DataError

BATCH_ROWS = 8192
BATCH_CHARACTERS = 4_000_000
MAX_COLUMNS = 2000
ABSENT = ...  # stands for a key that a JSON row lacks, so that the row is written back without it
REPEATED_HEADER = "with the header again"

Columns = dict[str, Any]  # each a list, or an Arrow array
Row = tuple[int, int, Any]  # its number in the file, its size in characters, its content


@dataclass
class Batch:
    """Consecutive rows of one file.

    Attributes:
        numbers: For each row, its line or position in the file, counted from 1.
        broken: Why a row could not be read, by its index in the batch.
        headless: Whether the file names no columns, so that their names are a guess.
        assumed: What was assumed of the file, in words that go on from its name.
        skipped: The number of each row that is not among these, and why.
    """

    numbers: Sequence[int]
    columns: Columns
    broken: dict[int, str] = field(default_factory=dict)
    headless: bool = False
    assumed: list[str] = field(default_factory=list)
    skipped: list[tuple[int, str]] = field(default_factory=list)

    def values(self, name: str | None) -> list[Any]:
        """The cells of a column as Python objects; None where there is no cell."""
        if name not in self.columns:
            return [None] * len(self.numbers)
        column = self.columns[name]
        if not isinstance(column, list):
            return column.to_pylist()
        return without_absent(column)

    def find(self, column: str) -> list[Any]:
        """The cells of a key of ALIASES, whatever this table calls it."""
        return self.values(find_columns(self.columns).get(column))

    def report(self, notes: Notes, name: str) -> None:
        """Add what the owner should know to `notes`. With no `name`, they point to no file."""
        assumed = list(self.assumed)
        known = find_columns(self.columns)
        for column in ("text", "intent"):
            if column in known and len(rivals := rival_columns(self.columns, column)) > 1:
                assumed.append(
                    f"has the columns {some(rivals)}; only {known[column]!r} was read as {column}."
                )
        for words in assumed:
            notes.add(f"{name or 'A file'} {words}")
        for number, reason in self.skipped:
            notes.leave_out(reason, name and f"{name}:{number}")

    def require_unbroken(self, source: object) -> None:
        if self.broken:
            index = min(self.broken)
            raise DataError(f"{source}:{self.numbers[index]}: {self.broken[index]}")


def without_absent(cells: list[Any]) -> list[Any]:
    return [None if cell is ABSENT else cell for cell in cells]


def require_text(batches: Iterable[Batch], source: object) -> Iterator[Batch]:
    """Pass `batches` on, unless they have no text column."""
    for batch in batches:
        if "text" not in find_columns(batch.columns):
            batch.require_unbroken(source)
            raise no_text_column(source, batch.columns)
        yield batch


def no_text_column(source: object, names: Iterable[str]) -> DataError:
    return DataError(
        f"{source} has no text column; it starts with {', '.join(names)!r:.200}. "
        "Name the column of messages 'text', and that of labels, if any, 'intent'."
    )


def chunks(rows: Iterable[Row]) -> Iterator[tuple[list[int], list[Any]]]:
    """The numbers and contents of `rows`, in runs of bounded count and size."""
    numbers, contents, characters = [], [], 0
    for number, size, content in rows:
        numbers.append(number)
        contents.append(content)
        characters += size
        if len(numbers) == BATCH_ROWS or characters > BATCH_CHARACTERS:
            yield numbers, contents
            numbers, contents, characters = [], [], 0
    if numbers:
        yield numbers, contents


def record_batches(rows: Iterable[Row], source: object) -> Iterator[Batch]:
    """Batches of objects, strings or (text, intent) pairs. A DataError marks a broken row."""
    known: dict[str, str] = {}
    for numbers, records in chunks(rows):
        broken = {}
        for index, record in enumerate(records):
            if type(record) is dict:
                continue
            records[index] = record = as_record(record)
            if isinstance(record, DataError):
                broken[index], records[index] = str(record), {}
        names = dict.fromkeys(name for record in records for name in record)
        if len(names) > MAX_COLUMNS:
            raise DataError(f"The rows of {source} have over {MAX_COLUMNS:,} different keys.")
        names |= dict.fromkeys(known.values())
        known = find_columns(map(str, names))
        columns = {
            encodable(str(name)): [record.get(name, ABSENT) for record in records] for name in names
        }
        yield Batch(numbers, columns, broken)


def numbered(records: Iterable[Any]) -> Iterator[Row]:
    """Records that are in memory already, as rows."""
    return ((number, 0, record) for number, record in enumerate(records, 1))


def as_record(value: Any) -> Any:
    """A row with names for its cells, or a DataError if they cannot be told."""
    if isinstance(value, Mapping | DataError):
        return value
    if not isinstance(value, list | tuple) or any(isinstance(cell, Mapping) for cell in value):
        return {"text": value}
    if len(value) == 1:
        return {"text": value[0]}
    if len(value) == 2 and (isinstance(value[0], str) or is_missing(value[0])):
        return {"text": value[0], "intent": value[1]}
    return DataError(
        f"The row has {len(value)} cells with no names, and is not a text and then its intent. "
        "Give such pairs, or name the columns."
    )


def unwrap(document: Mapping[Any, Any], source: object) -> Iterable[Any]:
    """The records of one row, of {column: cells}, of {intent: texts}, or of {"data": rows}."""
    names = find_columns(map(str, document))
    lists = {key: value for key, value in document.items() if isinstance(value, list | tuple | set)}
    if isinstance(document.get(names.get("text")), str):
        return [document]
    nested = [
        key
        for key, value in lists.items()
        if any(isinstance(v, dict | list | tuple) for v in value)
    ]
    # No intent is a list of numbers, such as ids.
    numeric = any(cells and all(type(c) in (int, float) for c in cells) for cells in lists.values())
    is_table = "text" in names and (
        bool({"intent", "history"} & {*names}) or numeric or len(document) == 1
    )
    if is_table and names["text"] not in nested and len(lists) == len(document):
        if len(set(map(len, lists.values()))) > 1:
            raise DataError(f"The columns of {source} differ in length.")
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    if "text" in names and not nested and len(set(map(len, lists.values()))) == 1:
        for key, cells in lists.items():
            if 0 < len(set(map(str, cells))) <= len(cells) / 2:
                raise DataError(
                    f"The keys of {source} may be intents or columns. If {key!r} holds the "
                    "labels, name it 'intent'; if it is an intent, remove its repeats."
                )
    if len(nested) == 1:
        return lists[nested[0]]
    if nested or len(lists) < len(document):
        raise DataError(
            f"{source} has the keys {', '.join(map(str, document))!r:.200} and is in no known "
            "layout. Give one list of rows with text and intent, or a list of texts per intent."
        )
    return [(text, intent) for intent, texts in lists.items() for text in texts]
