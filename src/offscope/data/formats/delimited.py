"""CSV and TSV, with whichever separator the file uses."""

import csv
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import StringIO
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from offscope.data.cells import FORMULA, NUMBER
from offscope.data.grid import SAMPLE_ROWS, find_header, grid_batches
from offscope.data.source import MAX_LINE_LENGTH, File
from offscope.data.table import Batch, Columns, Row
from offscope.errors import DataError

if TYPE_CHECKING:
    import pyarrow as pa

_SEPARATORS = "\x1f\t;,|"  # the first occurs in no file: it reads whole lines as one column
_RUN = 32  # rows
_limit_lock = threading.Lock()


def read(file: File) -> Iterator[Batch]:
    return grid_batches(_rows(file), file)


def grids(file: File) -> Iterator[Iterator[Row]]:
    yield _rows(file)


def _rows(file: File) -> Iterator[Row]:
    with _long_cells():
        rows = csv.reader(file.lines(newline=""), strict=True, **_dialect(file))
    line = 1

    def numbered() -> Iterator[Row]:
        nonlocal line
        for cells in rows:
            yield line, len("".join(cells)), cells
            line = rows.line_num + 1

    def next_run() -> list[Row]:
        with _long_cells():
            return list(islice(unread, _RUN))

    unread = numbered()
    try:
        yield from chain.from_iterable(iter(next_run, []))
    except csv.Error as error:
        raise DataError(
            f"{file}:{line}: The quotes do not match ({error}). "
            'Put quotes around the whole cell, and double each " inside it.'
        ) from error


@contextmanager
def _long_cells() -> Iterator[None]:
    """The csv module has one limit on cells for the whole process; raise it only while reading."""
    with _limit_lock:
        before = csv.field_size_limit(MAX_LINE_LENGTH)
        try:
            yield
        finally:
            csv.field_size_limit(before)


def _dialect(file: File) -> dict[str, Any]:
    with file.text(newline="") as stream:
        head = stream.read(1_000_000)

    def sample(**dialect: Any) -> list[list[str]]:
        return list(islice(csv.reader(StringIO(head, newline=""), **dialect), SAMPLE_ROWS))

    def fit(separator: str) -> tuple[int, float]:
        rows = sample(delimiter=separator)
        header, known = find_header(rows)
        if known:
            return len(known), len(rows[header])
        share = sum(len(cells) > 1 for cells in rows) / max(1, sum(map(bool, rows)))
        return 0, share if share > 0.5 else 0

    separator = max(_SEPARATORS, key=fit)
    split = [cells for cells in sample(delimiter=separator) if len(cells) > 1]
    spaced = all(cells[1].startswith(" ") for cells in split) and bool(split)
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": spaced}
    if separator == "\t" and not _is_quoted(file, dialect):
        dialect["quoting"] = csv.QUOTE_NONE
    return dialect


def _is_quoted(file: File, dialect: dict[str, Any]) -> bool:
    """Unlike spreadsheets, most programs write TSV with no quoting. Any row may show it.

    Quotes that do not match show it, and so do quotes that would make one cell of several rows.
    """
    if not any('"' in line for line in file.lines()):
        return True
    try:
        cells = chain.from_iterable(csv.reader(file.lines(newline=""), strict=True, **dialect))
        return not any("\t" in cell and "\n" in cell for cell in cells)
    except csv.Error:
        return False


def encode(columns: Columns, schema: "pa.Schema") -> bytes:
    """CSV rows in which no cell can run as a formula."""
    import pyarrow as pa
    import pyarrow.compute as pc
    from pyarrow.csv import WriteOptions, write_csv

    from offscope.data.arrow import as_table

    def is_plain(kind: pa.DataType) -> bool:
        return pa.types.is_integer(kind) or kind in (pa.float32(), pa.float64(), pa.bool_())

    def guard(cells: pa.ChunkedArray) -> pa.ChunkedArray:
        if is_plain(cells.type):
            return cells
        risky = pc.match_substring_regex(cells, FORMULA)
        if not pc.any(risky).as_py():
            return cells
        risky = pc.and_not(risky, pc.match_substring_regex(cells, NUMBER))
        return pc.if_else(risky, pc.binary_join_element_wise("'", cells, ""), cells)

    flat = pa.schema({c.name: c.type if is_plain(c.type) else pa.string() for c in schema})
    table = pa.table([guard(cells) for cells in as_table(columns, flat).columns], schema=flat)
    sink = pa.BufferOutputStream()
    write_csv(table, sink, WriteOptions(include_header=False))
    return sink.getvalue().to_pybytes()


def write(batches: Iterable[bytes], path: Path, schema: "pa.Schema") -> None:
    from offscope.data.arrow import schema_of

    header = {name: [name] for name in schema.names}
    with path.open("ab") as file:
        file.write(encode(header, schema_of(header)))
        file.writelines(batches)
