"""Rows that a program hands over as objects."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from io import IOBase
from itertools import islice
from typing import Any

from offscope.data import labelled
from offscope.data.cells import cell_history
from offscope.data.columns import find_columns
from offscope.data.examples import NO_LABEL, Example
from offscope.data.formats import FORMATS
from offscope.data.table import (
    Batch,
    as_record,
    no_text_column,
    numbered,
    record_batches,
    require_text,
    unwrap,
)
from offscope.errors import DataError

IN_MEMORY = "the data in memory"


def each_source(sources: Iterable[Any]) -> Iterator[Any]:
    """`sources`, with a list of Path objects taken as that many."""
    for source in sources:
        is_list = isinstance(source, list | tuple) and source
        if is_list and all(isinstance(row, os.PathLike) for row in source):
            yield from source
        elif is_list and all(map(_names_file, source)):
            raise DataError(
                f"{source[0]!r} may be a message or a file. Give each path as an argument of its "
                "own, or a list of pathlib.Path."
            )
        else:
            yield source


def object_records(source: Any) -> Iterable[Any]:
    """The rows of an iterable, a mapping, an array, an Arrow table, or a pandas or Polars frame."""
    if isinstance(source, Example):
        return [source]
    if isinstance(source, Mapping):
        return unwrap({key: _plain(value) for key, value in source.items()}, IN_MEMORY)
    if hasattr(source, "to_pylist"):
        return source.to_pylist()
    if hasattr(source, "to_dicts"):
        return source.to_dicts()
    if hasattr(source, "iloc"):  # pandas has several missing values, and lists as NumPy arrays
        if "intent" in find_columns([str(source.index.name)]):
            source = source.to_frame("text") if source.ndim == 1 else source
            source = source.assign(**{source.index.name: source.index})
        plain = source.astype(object).where(source.notna(), None).map(_plain)
        return plain.to_dict("records") if plain.ndim == 2 else plain.tolist()
    if isinstance(source, IOBase) and FORMATS.get(_suffix(source), "lines") != "lines":
        raise DataError("An open file is read as plain lines. For a table, give its path.")
    source = _plain(source)
    if not isinstance(source, Iterable) or isinstance(source, str | bytes):
        raise DataError(
            f"Data must be a path or a collection of rows, not {type(source).__name__}."
        )
    return source


def object_batches(records: Iterable[Any]) -> Iterator[Batch]:
    rows = numbered((row, NO_LABEL) if isinstance(row, str) else _plain(row) for row in records)
    return require_text(record_batches(rows, IN_MEMORY), IN_MEMORY)


def join_labels(sources: Sequence[Any]) -> list[Any]:
    """`sources`, with texts and then their labels, as scikit-learn takes them, made into one."""
    joined: list[Any] = []
    for source in sources:
        if len(sources) > 1 and not isinstance(source, str | os.PathLike):
            source = list(islice(object_records(source), labelled.MAX_EXAMPLE_ROWS + 1))
            if joined and _lacks_labels(joined[-1]) and (labels := _as_labels(source, joined[-1])):
                rows = zip(map(as_record, joined.pop()), labels, strict=True)
                source = [{**row, "intent": label} for row, label in rows]
        joined.append(source)
    return joined


def message_columns(source: Any) -> tuple[list[Any], list[Any] | None]:
    """The messages of an iterable or a table, and the table's histories if it has them."""
    if isinstance(source, str | os.PathLike):
        raise DataError(
            "check_many takes a list of messages or a table. For one message, use check; "
            "for a file, offscope.batch.score_file."
        )
    if isinstance(source, list):
        return source, None
    if not isinstance(source, Mapping) and not hasattr(source, "columns"):
        return list(object_records(source)), None
    if isinstance(source, Mapping):  # of columns: as {intent: texts}, its order would be a guess
        wanted = find_columns(map(str, source))
        if "text" not in wanted:
            raise no_text_column(IN_MEMORY, map(str, source))
        source = {name: source[name] for key, name in wanted.items() if key in ("text", "history")}
    batches = list(object_batches(object_records(source)))
    texts = [text for batch in batches for text in batch.find("text")]
    if not any("history" in find_columns(batch.columns) for batch in batches):
        return texts, None
    return texts, [cell_history(cell) for batch in batches for cell in batch.find("history")]


def _lacks_labels(rows: Any) -> bool:
    if not isinstance(rows, list) or not rows or isinstance(rows[0], Example):
        return False
    record = as_record(rows[0])
    return isinstance(record, Mapping) and "intent" not in find_columns(map(str, record))


def _as_labels(rows: list[Any], texts: list[Any]) -> list[Any] | None:
    """`rows` as the labels of `texts`; None if they are messages of their own."""
    cells = [_lone_cell(row) for row in rows]
    if not cells or not all(isinstance(cell, str | int | float | None) for cell in cells):
        return None
    recur = len(set(cells)) <= len(cells) / 2  # lists of messages hardly repeat
    if recur and len(cells) != len(texts):
        raise DataError(f"There are {len(texts):,} texts but {len(cells):,} labels.")
    if not recur and len(cells) == len(texts):
        raise DataError(
            f"The two lists of {len(cells):,} may be texts and their labels, or all messages. "
            "For the first, give zip(texts, labels); for the second, give them as one list."
        )
    return cells if recur else None


def _lone_cell(row: Any) -> Any:
    """The value of a row in a one-column array or frame, unless that column holds the texts."""
    if isinstance(row, Mapping) and len(row) == 1 and "text" not in find_columns(map(str, row)):
        return next(iter(row.values()))
    return row[0] if isinstance(row, list) and len(row) == 1 else _plain(row)


def _plain(value: Any) -> Any:
    """NumPy's arrays and numbers, and pandas' series, as Python's; a named tuple as a dict."""
    if hasattr(value, "_asdict") and "text" in find_columns(value._fields):
        return value._asdict()
    return value.tolist() if hasattr(value, "tolist") else value


def _suffix(file: IOBase) -> str:
    return "." + str(getattr(file, "name", "")).lower().rpartition(".")[2]


def _names_file(row: object) -> bool:
    named = isinstance(row, str) and " " not in row and row.endswith(tuple(FORMATS))
    return named or isinstance(row, os.PathLike)
