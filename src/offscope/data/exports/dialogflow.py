"""Dialogflow ES: intents/NAME.json, with its examples in NAME_usersays_LANGUAGE.json."""

import re
from pathlib import PurePath
from typing import Any

from offscope.data.exports.protocol import FALLBACK, Beside, Utterances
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
    for number, phrase in enumerate(phrases, 1):
        text = "".join(piece.get("text", "") for piece in phrase["data"])
        if phrase.get("isTemplate"):
            text = _TEMPLATE_SLOT.sub(r"\1", text)
        yield number, text, FALLBACK if intent.get("fallbackIntent") else intent["name"]
