"""Examples from files, folders, bot exports and objects in memory."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path, PurePath
from typing import Any

from offscope.data.examples import Example
from offscope.data.exports import read_exports
from offscope.data.formats import read_table, tables_among
from offscope.data.labelled import table_examples
from offscope.data.objects import IN_MEMORY, object_batches, object_records
from offscope.data.source import File, open_files
from offscope.errors import DataError

_OUT_OF_SCOPE = re.compile(r"oos|out[ _-]?of[ _-]?scope(/.*)?", re.IGNORECASE)
_NOT_FOR_TRAINING = re.compile(r"(?<![a-z])(test|val|valid|validation|dev|log)s?(?![a-z])")


def read_examples(
    *sources: Any, oos_label: str | None = None, need_in_scope: bool = True
) -> list[Example]:
    """Every example in `sources`, in order.

    A source is the path of a table, plain lines, a bot's export, a folder or a zip archive; or, in
    memory, Examples, strings, (text, intent) pairs, dicts, {intent: texts} or a data frame.
    Rows labelled oos, out_of_scope or `oos_label` become negatives, whose intent is None.
    A set of only negatives is refused unless `need_in_scope` is False, as for a test file.
    """
    examples: list[Example] = []
    names = []
    for source in sources:
        is_path = isinstance(source, str | os.PathLike)
        names.append(os.fspath(source) if is_path else IN_MEMORY)
        examples += _read_path(Path(source)) if is_path else _read_memory(source)
    negative = {
        intent
        for intent in {example.intent for example in examples}
        if intent and (intent == oos_label or _OUT_OF_SCOPE.fullmatch(intent))
    }
    examples = [replace(e, intent=None) if e.intent in negative else e for e in examples]
    where = ", ".join(dict.fromkeys(names)) or "the arguments"
    if not examples:
        raise DataError(f"There are no examples in {where}. Give rows with a text and an intent.")
    if need_in_scope and all(example.intent is None for example in examples):
        raise DataError(
            f"There are only out-of-scope examples in {where}. Add in-scope ones as well."
        )
    return examples


def _read_path(path: Path) -> Iterator[Example]:
    with open_files(path) as files:
        tables = read_exports(files) or [(file, read_table(file)) for file in _alike(files, path)]
        found = [table_examples(batches, file.path) for file, batches in tables]
    if all(examples is None for examples in found):
        raise DataError(f"There are no examples in {path}: no row has any text.")
    for examples in found:
        yield from examples or ()


def _alike(files: list[File], path: Path) -> list[File]:
    """The tables of a folder, if they are parts of one set. Test rows must not slip in."""
    tables = tables_among(files, path)
    names = [str(file.path).removeprefix(str(path)).lstrip("/\\") for file in tables]
    mixed = len({file.suffix for file in tables}) > 1
    if len(tables) > 1 and (mixed or any(_NOT_FOR_TRAINING.search(n.lower()) for n in names)):
        raise DataError(
            f"{path} holds files that may not all be examples: {', '.join(names):.200}. "
            "Name the files to read."
        )
    return tables


def _read_memory(source: Any) -> Iterator[Example]:
    for ready, group in groupby(object_records(source), lambda row: isinstance(row, Example)):
        rows: Any = group
        yield from rows if ready else table_examples(object_batches(rows), PurePath("data")) or ()
