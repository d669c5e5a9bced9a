"""Which files at a path hold examples. Stray files and test rows must not slip in."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from offscope.data.examples import OUT_OF_SCOPE, Example
from offscope.data.exports import is_project, read_exports
from offscope.data.formats import FORMATS, read_table, tables_among
from offscope.data.labelled import table_examples
from offscope.data.notes import Notes, some
from offscope.data.source import File, open_files
from offscope.errors import DataError

_NOT_FOR_TRAINING = re.compile(r"(?<![a-z])(test|val|valid|validation|dev|log)s?(?![a-z])")
_NAMED_FOR_INTENT = re.compile(r"(^|/)(intents/.*|(intent|label)=[^/]*)")


def path_examples(path: Path, sub_intents: bool, notes: Notes) -> list[Example]:
    with open_files(path) as files:
        names = {file: _name_within(path, file) for file in files}
        if exported := read_exports(files, sub_intents, notes):
            if not is_project(files):
                _require_one_set(path, [names[file] for file in exported])
            # An export's other JSON files are its settings and entities.
            unread = [f for f in files if f.suffix in FORMATS.keys() - {".json"}]
            if unread := [file for file in unread if file not in exported]:
                listed = some([names[file] for file in unread])
                notes.add(f"Read {path.name} as a bot's export, without the files {listed}.")
            return [example for examples in exported.values() for example in examples]
        if len(files) > 1 and is_project(files):
            raise DataError(
                f"{path} looks like a bot's project, but has no examples in a layout that is "
                "known. If some of its files are tables of examples, name them."
            )
        tables = tables_among(files, path)
        others = [names[file] for file in files if file not in tables]
        kinds = {FORMATS.get(file.suffix) for file in tables}
        mixed = len({file.suffix for file in tables}) > 1 or (bool(others) and "lines" in kinds)
        _require_one_set(path, [names[file] for file in (files if mixed else tables)], mixed)
        if others:
            notes.add(f"Left out files of {path.name} in no known format: {some(others)}.")
        found = {file: table_examples(read_table(file), file.path, notes) for file in tables}
    if all(examples is None for examples in found.values()):
        reasons = " ".join(notes.left_out()) or "No row has any text."
        raise DataError(f"There are no examples in {path}. {reasons}")
    bare = [file for file, examples in found.items() if examples and not examples[0].labelled]
    _check_partitions(bare, path)
    _check_unlabelled([names[file] for file in bare], path, notes)
    return [example for examples in found.values() for example in examples or ()]


def _name_within(path: Path, file: File) -> str:
    return file.path.name if file.path == path else file.path.relative_to(path).as_posix()


def _require_one_set(path: Path, names: Sequence[str], mixed: bool = False) -> None:
    own = (_NAMED_FOR_INTENT.sub("", name.lower()) for name in names)
    if len(names) > 1 and (mixed or any(map(_NOT_FOR_TRAINING.search, own))):
        raise DataError(
            f"{path} holds files that may not all be examples: {some(names)}. "
            "Name the files to read."
        )


def _check_partitions(unlabelled: Sequence[File], path: Path) -> None:
    cells = {cell for file in unlabelled for cell in file.partitions.items()}
    keys = Counter(key for key, value in cells if any(map(str.isalpha, value or "")))
    if varying := sorted(key for key, count in keys.items() if count > 1):
        raise DataError(
            f"{path} has no intent column. If the folders {varying[0]}=… hold the labels, name "
            "them intent=…; if the messages have none, name the files."
        )


def _check_unlabelled(names: Sequence[str], path: Path, notes: Notes) -> None:
    """The names of files and folders are no labels, so one that says "oos" would be overruled."""
    for name in names:
        if any(map(OUT_OF_SCOPE.fullmatch, re.split("[/.=]", name))):
            raise DataError(
                f"{name} has no intent column, so its rows are in scope, but its name says that "
                "they are not. Give them the intent 'oos', or rename it."
            )
    if len(names) > 1:
        notes.add(f"The files of {path.name} have no labels, so they make one intent.")
