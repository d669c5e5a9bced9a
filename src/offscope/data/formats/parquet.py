"""Parquet. Columns stay in Arrow, so those that are only passed on cost next to nothing."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
from pyarrow.parquet import ParquetFile, ParquetWriter

from offscope.data.arrow import as_table as encode
from offscope.data.source import File
from offscope.data.table import BATCH_CHARACTERS, BATCH_ROWS, Batch
from offscope.errors import DataError

__all__ = ["encode", "read", "write"]

_ROW_GROUP_BYTES = 16_000_000


def read(file: File) -> Iterator[Batch]:
    with file.binary() as stream:
        try:
            yield from _batches(ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False))
        except (pa.ArrowException, UnicodeError) as error:
            raise DataError(f"{file} is damaged or is not Parquet: {error}") from error


def _batches(parquet: ParquetFile) -> Iterator[Batch]:
    done = 0
    for index in range(parquet.num_row_groups):
        group = parquet.metadata.row_group(index)
        fitting = BATCH_CHARACTERS * group.num_rows // max(1, group.total_byte_size)
        size = max(1, min(BATCH_ROWS, fitting))
        for rows in parquet.iter_batches(size, row_groups=[index], use_threads=False):
            rows.validate(full=True)
            yield _batch(rows, done)
            done += len(rows)
    if not done:
        yield _batch(pa.RecordBatch.from_pylist([], parquet.schema_arrow), 0)


def _batch(rows: pa.RecordBatch, done: int) -> Batch:
    columns = dict(zip(rows.schema.names, rows.columns, strict=True))
    return Batch(range(done + 1, done + 1 + len(rows)), columns)


def write(batches: Iterable[pa.Table], path: Path, schema: pa.Schema) -> None:
    """Batches are gathered into large row groups, since the writer keeps an index of them all."""
    with ParquetWriter(path, schema) as writer:
        waiting, size = [schema.empty_table()], 0
        for table in batches:
            if size > _ROW_GROUP_BYTES:
                writer.write_table(pa.concat_tables(waiting))
                waiting, size = [], 0
            waiting.append(table)
            size += table.nbytes
        writer.write_table(pa.concat_tables(waiting))
