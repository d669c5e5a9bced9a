"""Rows that a program hands over as objects."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from offscope.data.examples import NO_LABEL, Example
from offscope.data.formats import FORMATS
from offscope.data.table import Batch, numbered, record_batches, require_text, unwrap
from offscope.errors import DataError

IN_MEMORY = "the data in memory"


def object_records(source: Any) -> Iterable[Any]:
    """The rows of an iterable, a mapping, an Arrow table, or a pandas or Polars frame."""
    if isinstance(source, Example):
        return [source]
    if isinstance(source, Mapping):
        return unwrap(source, IN_MEMORY)
    if hasattr(source, "to_pylist"):
        return source.to_pylist()
    if hasattr(source, "to_dicts"):
        return source.to_dicts()
    if hasattr(source, "notna"):  # pandas has several missing values, and lists as NumPy arrays
        plain = source.astype(object).where(source.notna(), None)
        plain = plain.map(lambda cell: cell.tolist() if hasattr(cell, "tolist") else cell)
        return plain.to_dict("records") if plain.ndim == 2 else plain.tolist()
    if not isinstance(source, Iterable) or isinstance(source, bytes):
        raise DataError(
            f"Data must be a path or a collection of rows, not {type(source).__name__}."
        )
    if isinstance(source, list | tuple) and source and all(map(_is_path, source)):
        raise DataError("A list is read as messages. Give each path as an argument of its own.")
    return source


def object_batches(records: Iterable[Any]) -> Iterator[Batch]:
    rows = numbered((row, NO_LABEL) if isinstance(row, str) else row for row in records)
    return require_text(record_batches(rows, IN_MEMORY), IN_MEMORY)


def _is_path(row: object) -> bool:
    named = isinstance(row, str) and " " not in row and row.endswith(tuple(FORMATS))
    return named or isinstance(row, os.PathLike)
