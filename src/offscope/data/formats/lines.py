"""Plain text: one message a line."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from offscope.data.formats.json_lines import write
from offscope.data.source import File
from offscope.data.table import Batch, Columns, chunks

if TYPE_CHECKING:
    import pyarrow as pa

__all__ = ["encode", "read", "write"]


def read(file: File) -> Iterator[Batch]:
    rows = ((number, len(line), line.rstrip("\n")) for number, line in enumerate(file.lines(), 1))
    return (Batch(numbers, {"text": texts}) for numbers, texts in chunks(rows))


def encode(columns: Columns, schema: "pa.Schema") -> bytes:
    """Only the text column, with line breaks as spaces."""
    lines = (" ".join(text.splitlines()) + "\n" for text in columns.get("text", []))
    return "".join(lines).encode(errors="replace")
