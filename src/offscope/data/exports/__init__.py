"""Bot exports. Adding one is a module here and a line in EXPORTS.

A reader takes a parsed JSON or YAML file, its path, and a function that parses the files around it.
It yields (position, text, intent) with markup removed, or nothing if the file is not its own.
Watson's CSV needs no reader: it is a table with no header.
"""

from collections.abc import Iterable
from pathlib import PurePath
from typing import Any

from offscope.data.exports import azure, dialogflow, lex, rasa, watson
from offscope.data.formats import json_document, reader
from offscope.data.source import File
from offscope.data.table import Batch, record_batches
from offscope.errors import DataError

EXPORTS = {
    "Rasa": rasa.read,
    "Dialogflow ES": dialogflow.read,
    "Watson Assistant": watson.read,
    "LUIS or CLU": azure.read,
    "Lex V2": lex.read,
}
_YAML = (".yml", ".yaml")


def read_exports(files: list[File]) -> list[tuple[File, Iterable[Batch]]]:
    """A table for each of `files` that holds examples in some platform's layout."""
    by_path = {file.path: file for file in files}

    def beside(path: PurePath) -> Any:
        return _parse(by_path[path]) if path in by_path else None

    tables: list[tuple[File, Iterable[Batch]]] = []
    for file in rasa.without_project_files(files):
        if (document := _parse(file)) is None:
            continue
        for platform, read in EXPORTS.items():
            try:
                found = list(read(document, file.path, beside))
            except (AttributeError, KeyError, TypeError) as error:
                raise DataError(
                    f"{file} looks like an export from {platform}, but a part is missing or of "
                    f"the wrong kind ({error}). Export it again."
                ) from error
            if found:
                rows = [(n, 0, {"text": text, "intent": intent}) for n, text, intent in found]
                tables.append((file, record_batches(rows, file)))
                break
    if not tables and len(files) == 1 and files[0].suffix in _YAML:
        raise DataError(f"{files[0]} has no examples under a top-level 'nlu:' key, as Rasa's has.")
    return tables


def _parse(file: File) -> Any:
    if file.suffix in _YAML:
        from offscope.data.exports.bounded_yaml import load_yaml

        return load_yaml(file)
    if file.suffix == ".json" and reader(file) is json_document:
        return json_document.load(file)
    return None
