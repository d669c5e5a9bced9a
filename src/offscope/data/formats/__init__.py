"""File formats. Adding one is a module here and a line in FORMATS.

A module has `read(file) -> Iterator[Batch]`, and `VARYING_COLUMNS = True` if later rows can bring
new columns or types. One that writes has `encode(columns, schema)`, which prepares a batch and may
run on another machine, and `write(encoded batches, path, schema)`. One whose header is a row like
any other has `grids(file)`, the rows of each table in it.
"""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType

from offscope.data.columns import find_columns
from offscope.data.source import File
from offscope.data.table import Batch, require_text
from offscope.errors import DataError

FORMATS = {
    ".csv": "delimited",
    ".tsv": "delimited",
    ".xlsx": "workbook",
    ".json": "json_document",
    ".jsonl": "json_lines",
    ".ndjson": "json_lines",
    ".parquet": "parquet",
    ".txt": "lines",
    ".log": "lines",
}


def read_table(file: File) -> Iterator[Batch]:
    """Stream the rows of `file`. Every batch has a text column."""
    partitions = file.partitions
    for batch in require_text(reader(file).read(file), file):
        for name, value in partitions.items():
            batch.columns.setdefault(name, [value] * len(batch.numbers))
        yield batch


def reader(file: File) -> ModuleType:
    name = FORMATS.get(file.suffix or ".txt")
    if name is None:
        raise DataError(
            f"{file} is in no known format. Save it as one of {', '.join(FORMATS)}, "
            "or give a bot's export."
        )
    if name in ("lines", "json_document"):
        name = _by_content(file) or name
    return import_module(f"{__name__}.{name}")


def writer(path: Path, suffixes: tuple[str, ...]) -> ModuleType:
    if path.suffix.lower() not in suffixes:
        raise DataError(f"Cannot write {path}. Its name must end in {', '.join(suffixes)}.")
    return import_module(f"{__name__}.{FORMATS[path.suffix.lower()]}")


def tables_among(files: list[File], path: Path) -> list[File]:
    """The file that `path` names, or else those of its `files` that are in a known format."""
    tables = [file for file in files if file.suffix in FORMATS or file.path == path]
    if not tables:
        raise DataError(f"{path} holds no file that ends in {', '.join(FORMATS)}.")
    return tables


def _by_content(file: File) -> str | None:
    """Excel saves tables as .txt, and many tools write JSON Lines as .json or .log."""
    with file.text() as stream:
        lines = [line.strip() for line in stream.read(1_000_000).split("\n", 20)[:20]]
    lines = [line for line in lines if line]
    if (
        len(lines) > 1
        and lines[0].startswith('{"')
        and lines[0].endswith("}")
        and lines[1][0] == "{"
    ):
        return "json_lines"
    if file.suffix == ".json" or not lines:
        return None
    has_header = any(len(find_columns(lines[0].split(mark))) > 1 for mark in "\t,;")
    return "delimited" if has_header or all("\t" in line for line in lines) else None
