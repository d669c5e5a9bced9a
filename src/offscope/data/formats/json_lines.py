"""JSON Lines: an object, a string or a (text, intent) pair on each line."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from offscope.data.duplicates import join_keys
from offscope.data.source import File
from offscope.data.table import ABSENT, Batch, Columns, Row, record_batches
from offscope.errors import DataError

if TYPE_CHECKING:
    import pyarrow as pa

VARYING_COLUMNS = True


def read(file: File) -> Iterator[Batch]:
    return record_batches(_rows(file), file)


def _rows(file: File) -> Iterator[Row]:
    decode = json.JSONDecoder(object_pairs_hook=join_keys).raw_decode  # quicker than json.loads
    for number, line in enumerate(file.lines(), 1):
        if not (line := line.strip()):
            continue
        try:
            record, end = decode(line)
            if end < len(line):
                raise json.JSONDecodeError("Extra data", line, end)
        except (ValueError, RecursionError) as error:
            if number == 1 and line.startswith("["):
                raise DataError(f"{file} seems to hold one JSON list. Name it .json.") from error
            record = DataError(f"The line is not valid JSON: {getattr(error, 'msg', error)}.")
        yield number, len(line), record


def encode(columns: Columns, schema: "pa.Schema") -> bytes:
    from offscope.data.arrow import as_json, as_list

    rows: list[dict[str, object]] = [{} for _ in range(max(map(len, columns.values()), default=0))]
    for name, column in columns.items():
        for row, cell in zip(rows, as_list(column), strict=True):
            if cell is not ABSENT:
                row[name] = cell
    return b"".join([as_json(row) + b"\n" for row in rows])


def write(batches: Iterable[bytes], path: Path, schema: "pa.Schema") -> None:
    with path.open("ab") as file:
        file.writelines(batches)
