"""Rasa: the items under `nlu:` in a YAML file or project, or the older JSON file."""

import re
from pathlib import PurePath
from typing import Any

from offscope.data.exports.protocol import Beside, Utterances
from offscope.data.source import File
from offscope.errors import DataError

# [text](entity), [text](entity:value), [text]{...} and [text][{...}, {...}]
_ENTITY = re.compile(r"\[([^\[\]]+)\](?:\([^()]+\)|\{[^{}]+\}|\[\s*\{[^\[\]]+\])")
_PROJECT_FILES = ("config.yml", "domain.yml")


def read(document: Any, path: PurePath, beside: Beside) -> Utterances:
    if not isinstance(document, dict):
        return
    older = document.get("rasa_nlu_data", {}).get("common_examples", [])
    for number, example in enumerate(older, 1):
        yield number, example["text"], example["intent"].partition("/")[0]
    items = document.get("nlu")
    for item in items if isinstance(items, list) else ():  # endpoints.yml has an `nlu:` too
        if "intent" in item:
            intent = item["intent"].partition("/")[0]  # faq/ask_name is a response of faq
            for line, text in _examples(item.get("examples") or [], path):
                yield line, _ENTITY.sub(r"\1", text), intent


def _examples(examples: Any, path: PurePath) -> list[tuple[int, str]]:
    if not isinstance(examples, str):
        texts = [item if isinstance(item, str) else item["text"] for item in examples]
        return [(getattr(text, "line", 1), text) for text in texts]
    lines = enumerate(map(str.strip, examples.split("\n")), getattr(examples, "line", 1))
    found = [(line, text) for line, text in lines if text and not text.startswith("#")]
    for line, text in found:
        if not text.startswith("-"):
            raise DataError(f"{path}:{line}: An example must start with '- '.")
    return [(line, text[1:]) for line, text in found]


def without_project_files(files: list[File]) -> list[File]:
    """Of a Rasa project, only data/: its tests and credentials are not for training."""
    roots = [file.path.parent for file in files if file.path.name in _PROJECT_FILES]
    if not roots:
        return files
    data = min(roots, key=lambda root: len(root.parts)) / "data"
    return [file for file in files if file.path.is_relative_to(data)] or files
