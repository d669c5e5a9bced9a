"""Bot exports. Adding one is a module here and a line in EXPORTS.

A reader takes a parsed JSON or YAML file, its path, and a function that parses the files around it.
It yields its utterances, or nothing if the file is not its own.
Watson's CSV needs no reader: it is a table with no header.
"""

from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from offscope.data.examples import OUT_OF_SCOPE, Example
from offscope.data.exports import azure, dialogflow, dialogflow_cx, lex, rasa, watson
from offscope.data.exports.protocol import Beside, Skipped, Utterance
from offscope.data.formats import json_document, read_table, reader
from offscope.data.labelled import row_examples
from offscope.data.notes import Notes, some
from offscope.data.source import File
from offscope.errors import DataError

EXPORTS = {
    "Rasa": rasa.read,
    "Dialogflow ES": dialogflow.read,
    "Dialogflow CX": dialogflow_cx.read,
    "Watson Assistant": watson.read,
    "LUIS or CLU": azure.read,
    "Lex": lex.read,
}
MAX_MARKDOWN_LENGTH = 20_000_000

_YAML = (".yml", ".yaml")
_PROJECT_FILES = (*rasa.PROJECT_FILES, "agent.json", "Bot.json")
_LAYOUTS = dict.fromkeys(_YAML, "a top-level 'nlu:' key") | {".md": "'## intent:' headings"}


def is_project(files: list[File]) -> bool:
    return any(file.path.name in _PROJECT_FILES for file in files)


def read_exports(files: list[File], sub_intents: bool, notes: Notes) -> dict[File, list[Example]]:
    """The examples of each of `files` that is in some platform's layout."""
    by_path = {file.path: file for file in files}

    def beside(path: PurePath) -> Any:
        return _parse(by_path[path]) if path in by_path else None

    for candidates in rasa.likely_data(files):
        if found := {file: rows for file in candidates if (rows := _utterances(file, beside))}:
            break
    else:
        if len(files) == 1 and (layout := _LAYOUTS.get(files[0].suffix)):
            raise DataError(f"{files[0]} has no examples under {layout}, as Rasa's has.")
        return {}
    parents = {row.parent for rows in found.values() for row in rows if isinstance(row, Utterance)}
    merged = sorted(name for name in parents if name and not OUT_OF_SCOPE.fullmatch(name))
    if merged and not sub_intents:
        notes.add(
            f"Merged the sub-intents of {some(merged)}, as Rasa does. "
            "--sub-intents keeps them apart."
        )
    return {file: list(_examples(file, rows, sub_intents, notes)) for file, rows in found.items()}


def _utterances(file: File, beside: Beside) -> list[Utterance | Skipped]:
    if file.suffix == ".md" and file.path.stem.lower() != "readme":
        return list(rasa.read_markdown(file.whole(MAX_MARKDOWN_LENGTH)))
    if file.suffix == ".csv":
        with file.text() as stream:
            is_cx = stream.readline(100).lstrip('"').startswith(dialogflow_cx.CSV_HEADER)
        return list(dialogflow_cx.read_csv(read_table(file), file.path)) if is_cx else []
    if (document := _parse(file)) is None:
        return []
    for platform, read in EXPORTS.items():
        try:
            if found := list(read(document, file.path, beside)):
                return found
        except (AttributeError, LookupError, TypeError) as error:
            raise DataError(
                f"{file} looks like an export from {platform}, but a part is missing or of "
                f"the wrong kind ({error}). Export it again."
            ) from error
    return []


def _examples(
    file: File, rows: list[Utterance | Skipped], sub_intents: bool, notes: Notes
) -> Iterator[Example]:
    for row in rows:
        place = f"{file.path.name}:{row.position}"
        if isinstance(row, Skipped):
            notes.leave_out(row.reason, place)
            continue
        intent = row.intent if sub_intents else row.parent or row.intent
        try:
            found = list(row_examples(row._asdict() | {"intent": intent}, place))
        except DataError as error:
            raise DataError(f"{file}:{row.position}: {error}") from error
        if found and found[0].intent:
            yield from found
        else:
            notes.leave_out("with no intent" if found else "with no text", place)


def _parse(file: File) -> Any:
    if file.suffix in _YAML:
        from offscope.data.exports.bounded_yaml import load_yaml

        return load_yaml(file)
    if file.suffix == ".json" and reader(file) is json_document:
        return json_document.load(file)
    return None
