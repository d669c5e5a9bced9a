"""Dialogflow ES: intents/NAME.json, with its examples in NAME_usersays_LANGUAGE.json."""

import re
from pathlib import PurePath
from typing import Any

from offscope.data.exports.protocol import (
    FALLBACK,
    Beside,
    Utterance,
    Utterances,
    join_pieces,
    split_pieces,
)
from offscope.errors import DataError

_TEMPLATE_SLOT = re.compile(r"@(?:[\w.-]+:)?([\w.-]+)")  # @sys.geo-city:origin


def read(document: Any, path: PurePath, beside: Beside) -> Utterances:
    name, found, _ = path.name.rpartition("_usersays_")
    if found:
        intent, phrases = beside(path.with_name(f"{name}.json")), document
        if intent is None:
            raise DataError(f"{path} needs {name}.json beside it. Give the agent's folder or zip.")
    elif isinstance(document, dict) and "userSays" in document:  # one intent, downloaded alone
        intent, phrases = document, document["userSays"]
    else:
        return
    name = FALLBACK if intent.get("fallbackIntent") else intent["name"]
    follows = bool(intent.get("contexts"))  # it is matched only while those are active
    for number, phrase in enumerate(phrases, 1):
        text, values = join_pieces(
            (piece.get("text", ""), piece.get("meta") not in (None, "", "@sys.ignore"))
            for piece in phrase["data"]
        )
        if phrase.get("isTemplate"):
            _, values = join_pieces(split_pieces(_TEMPLATE_SLOT.split(text)))
            text = _TEMPLATE_SLOT.sub(r"{\1}", text)
        yield Utterance(number, text, name, follows or values)
