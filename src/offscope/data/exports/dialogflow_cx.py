"""Dialogflow CX: an agent's JSON package, or intents as the console and the API export them.

A package has intents/NAME/NAME.json, with its examples in trainingPhrases/LANGUAGE.json beside it.
"""

import re
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any
from urllib.parse import unquote

from offscope.data.exports.protocol import (
    FALLBACK,
    Beside,
    Utterance,
    Utterances,
    join_pieces,
    split_pieces,
)
from offscope.data.table import Batch

CSV_HEADER = "Intent Display Name"
_NEGATIVE = "Default Negative Intent"  # every agent has it, under this name
_ANNOTATED = re.compile(r"\(([^()]+)\)\[@[^\[\]]+\]")  # (green)[@sys.color, color]


def read(document: Any, path: PurePath, beside: Beside) -> Utterances:
    if not isinstance(document, dict):
        return
    if path.parent.name == "trainingPhrases":
        folder = path.parent.parent
        intent = beside(folder / f"{folder.name}.json") or {"displayName": unquote(folder.name)}
        intents = [intent | document]
    else:
        intents = document["intents"] if isinstance(document.get("intents"), list) else [document]
    phrases = (
        (intent, phrase)
        for intent in intents
        if isinstance(intent, dict) and "displayName" in intent
        for phrase in intent.get("trainingPhrases") or ()
    )
    for number, (intent, phrase) in enumerate(phrases, 1):
        text, values = join_pieces(
            (part.get("text", ""), bool(part.get("parameterId"))) for part in phrase["parts"]
        )
        # Labels are a list in a package and an object in the API.
        labels = [k if isinstance(k, str) else k["key"] for k in intent.get("labels") or ()]
        name = FALLBACK if intent.get("isFallback") else _named(intent["displayName"])
        yield Utterance(number, text, name, values or "sys-contextual" in labels)


def read_csv(table: Iterable[Batch], path: PurePath) -> Utterances:
    """Only the first row of an intent names it."""
    intent = ""
    for batch in table:
        batch.require_unbroken(path)
        rows = zip(batch.numbers, batch.find("text"), batch.find("intent"), strict=True)
        for number, phrase, name in rows:
            intent = name.strip() or intent
            text, values = join_pieces(split_pieces(_ANNOTATED.split(phrase)))
            yield Utterance(number, text, _named(intent), values)


def _named(intent: str) -> str:
    return FALLBACK if intent == _NEGATIVE else intent
