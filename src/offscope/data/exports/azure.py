"""Azure's LUIS and its successor CLU. Their fallback intent is called None."""

from pathlib import PurePath
from typing import Any

from offscope.data.exports.protocol import FALLBACK, Beside, Utterances


def read(document: Any, path: PurePath, beside: Beside) -> Utterances:
    project = document.get("assets", document) if isinstance(document, dict) else None
    utterances = project.get("utterances") if isinstance(project, dict) else None
    if isinstance(utterances, list) and any(
        isinstance(u, dict) and "intent" in u for u in utterances
    ):
        for number, utterance in enumerate(utterances, 1):
            intent = utterance["intent"]
            yield number, utterance["text"], FALLBACK if intent == "None" else intent
