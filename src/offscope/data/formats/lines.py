"""Plain text: one message a line."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from offscope.data.columns import find_columns
from offscope.data.formats.json_lines import write
from offscope.data.source import File
from offscope.data.table import Batch, Columns, chunks

if TYPE_CHECKING:
    import pyarrow as pa

__all__ = ["encode", "read", "write"]


def read(file: File) -> Iterator[Batch]:
    rows = ((number, len(line), line.rstrip("\n")) for number, line in enumerate(file.lines(), 1))
    for numbers, texts in chunks(rows):
        doubt = numbers[0] == 1 and "text" in find_columns(texts[:1])
        assumed = ["is plain lines, so line 1 was read as a message, not a header."] * doubt
        yield Batch(numbers, {"text": texts}, headless=True, assumed=assumed)


def encode(columns: Columns, schema: "pa.Schema") -> bytes:
    """Only the text column, with line breaks as spaces."""
    lines = (" ".join(text.splitlines()) + "\n" for text in columns.get("text", []))
    return "".join(lines).encode(errors="replace")
