"""Small tables for people to open, in the formats that `offscope score` streams."""

import codecs
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from offscope.data.formats import writer
from offscope.data.table import ABSENT
from offscope.support.files import PathLike, replacing

WRITABLE = (".csv", ".jsonl", ".parquet", ".txt")


def check_writable(path: PathLike) -> None:
    """Raise DataError now, before long work, if `write_rows` would refuse this name."""
    writer(Path(path), WRITABLE)


def write_rows(
    path: PathLike, rows: Sequence[Mapping[str, Any]], columns: Sequence[str] = ("text",)
) -> None:
    """Write `rows` in the format that the suffix names. The file appears only when complete.

    No cell of a CSV can run as a formula. A .txt file holds the text column alone.
    `columns` gives the header when there are no rows.
    """
    from offscope.data.arrow import schema_of

    path = Path(path)
    module = writer(path, WRITABLE)
    names = dict.fromkeys(name for row in rows for name in row) or columns
    cells = {name: [row.get(name, ABSENT) for row in rows] for name in names}
    schema = schema_of(cells)
    encoded = module.encode(cells, schema)
    with replacing(path) as scratch:
        if path.suffix.lower() == ".csv" and not encoded.isascii():
            scratch.write_bytes(codecs.BOM_UTF8)  # without it, Excel garbles accents
        module.write([encoded], scratch, schema)
