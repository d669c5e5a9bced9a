"""Rasa: the items under `nlu:` in YAML, and the older JSON and Markdown files."""

import re
from pathlib import PurePath
from typing import Any

from offscope.data.exports.protocol import (
    Beside,
    Skipped,
    Utterance,
    Utterances,
    join_pieces,
    only_values,
    split_pieces,
)
from offscope.data.source import File

PROJECT_FILES = ("config.yml", "config.yaml", "domain.yml", "domain.yaml")

# [text](entity), [text](entity:value), [text]{...} and [text][{...}, {...}]
_ENTITY = re.compile(r"\[([^\[\]]+)\](?:\([^()]+\)|\{[^{}]+\}|\[\s*\{[^\[\]]+\])")
_SECTION = re.compile(r"#{2,}\s*(intent|synonym|regex|lookup)\s*:(.*)")
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_YES_AND_NO = ("affirm", "deny")  # as `rasa init` names them
_STRAY = "that Rasa skips too, for lack of a '-' in front"


def read(document: Any, path: PurePath, beside: Beside) -> Utterances:
    if not isinstance(document, dict):
        return
    older = document.get("rasa_nlu_data", {}).get("common_examples", [])
    for number, example in enumerate(older, 1):
        spans = [(e.get("start", 0), e.get("end", 0)) for e in example.get("entities") or ()]
        text = example["text"]
        yield _utterance(number, text, example.get("intent"), only_values(text, spans))
    items = document.get("nlu")
    for item in items if isinstance(items, list) else ():  # endpoints.yml has an `nlu:` too
        if not isinstance(item, dict):
            yield Skipped(getattr(item, "line", 1), "that Rasa skips too, for lack of a key")
        elif "intent" in item:
            yield from _examples(item.get("examples") or [], item["intent"])


def read_markdown(text: str) -> Utterances:
    commented, end, rest = text.rpartition("-->")  # so that no search for an end is in vain
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), commented + end) + rest
    intent = None
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if section := _SECTION.match(line):
            intent = section[2].strip() if section[1] == "intent" else None
        elif line and intent is not None:
            is_item = line[0] in "-*+"
            yield _marked_up(number, line[1:], intent) if is_item else Skipped(number, _STRAY)


def _examples(examples: Any, intent: str) -> Utterances:
    if not isinstance(examples, str):
        for text in (item if isinstance(item, str) else item["text"] for item in examples):
            yield _marked_up(getattr(text, "line", 1), text, intent)
        return
    for line, text in enumerate(map(str.strip, examples.split("\n")), getattr(examples, "line", 1)):
        if text.startswith("-"):
            yield _marked_up(line, text[1:], intent)
        elif text and not text.startswith("#"):
            yield Skipped(line, _STRAY)


def _marked_up(position: int, marked: str, intent: str) -> Utterance | Skipped:
    text, values = join_pieces(split_pieces(_ENTITY.split(marked)))
    return _utterance(position, text, intent, values)


def _utterance(position: int, text: str, intent: Any, values: bool) -> Utterance | Skipped:
    if not intent:  # such a row teaches Rasa only entities
        return Skipped(position, "with no intent")
    parent, slash, _ = intent.partition("/")  # faq/ask_name is a response of faq
    answers = values or intent in _YES_AND_NO
    return Utterance(position, text, intent, answers, parent if slash else None)


def likely_data(files: list[File]) -> list[list[File]]:
    """Where to look, in turn. A project's tests and credentials are not for training."""
    roots = [file.path.parent for file in files if file.path.name in PROJECT_FILES]
    if not roots:
        return [files]
    root = min(roots, key=lambda root: len(root.parts))
    data = [file for file in files if file.path.is_relative_to(root / "data")]
    return [data, [file for file in files if not file.path.is_relative_to(root / "tests")]]
