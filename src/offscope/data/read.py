"""Examples from files or objects in memory."""

import csv
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from offscope.data.examples import UNLABELLED, Example
from offscope.data.history import read_history


def read_examples(*sources: Any, oos_label: str | None = None) -> list[Example]:
    """Every example in `sources`, in order."""
    examples = []
    for source in sources:
        for number, row in enumerate(_rows(source), 1):
            if isinstance(row, str):
                row = {"text": row}
            elif isinstance(row, tuple | list):
                row = {"text": row[0], "intent": row[1]}
            if not isinstance(row, Example):
                intent = row.get("intent", UNLABELLED)
                row = Example(
                    row["text"],
                    None if intent in ("oos", "out_of_scope", oos_label) else intent,
                    read_history(row.get("history")),
                    None if row.get("dialogue") is None else str(row["dialogue"]),
                    row.get("turn"),
                    f"row {number}",
                )
            examples.append(row)
    return examples


def _rows(source: Any) -> Iterator[Any]:
    if isinstance(source, Mapping):
        yield from ((text, intent) for intent, texts in source.items() for text in texts)
    elif not isinstance(source, str | os.PathLike):
        yield from source
    else:
        with Path(source).open(encoding="utf-8-sig", newline="") as file:
            if Path(source).suffix == ".csv":
                yield from csv.DictReader(file)
            elif Path(source).suffix == ".jsonl":
                yield from map(json.loads, file)
            else:
                yield from filter(None, map(str.strip, file))
