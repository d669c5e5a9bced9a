"""Messages to judge, which may be a test file or raw traffic."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from offscope.data.columns import find_columns
from offscope.data.examples import UNLABELLED, Example, Labels
from offscope.data.formats import read_table, tables_among
from offscope.data.logs import user_messages
from offscope.data.notes import Notes
from offscope.data.read import read_sets
from offscope.data.source import open_files
from offscope.errors import DataError


def read_messages(
    sources: Sequence[Any],
    unlabeled: bool,
    oos_label: Labels,
    skip_intents: Labels,
    sub_intents: bool,
    notes: list[str],
) -> list[Example]:
    """Rows with their histories. Those that differ only in their place or dialogue are equal.

    Traffic may be untidy in ways that examples must not be, and is then read as logs are.
    """
    said: list[str] = []
    try:
        [rows] = read_sets([sources], oos_label, skip_intents, sub_intents, said)
    except DataError:
        if oos_label or skip_intents or not (unlabeled or _have_no_labels(sources)):
            raise
        return _read_as_logs(sources, notes)
    if unlabeled:
        rows = [replace(row, intent=UNLABELLED, labelled=False) for row in rows]
    # What reading says of rows without labels is meant for training, where they count as in scope.
    notes += [note for note in said if "every row is in scope" not in note]
    return [replace(row, dialogue=None, turn=None) if row.dialogue else row for row in rows]


def _have_no_labels(sources: Sequence[Any]) -> bool:
    """Whether they are all tables with no intent column."""
    if not all(isinstance(source, str | os.PathLike) for source in sources):
        return False
    try:
        for source in map(Path, sources):
            with open_files(source) as files:
                batches = (b for file in tables_among(files, source) for b in read_table(file))
                if any("intent" in find_columns(batch.columns) for batch in batches):
                    return False
    except DataError:
        return False
    return True


def _read_as_logs(sources: Sequence[Any], notes: list[str]) -> list[Example]:
    said = Notes()
    found = [message for source in sources for message in user_messages(source, said)]
    if any(later for _, later, _ in found):
        said.add("The messages were read as logs, so each is judged without its history.")
    said.tell(notes)
    return [Example(text.strip(), UNLABELLED, labelled=False) for text, *_ in found]
