"""Azure's LUIS and its successor CLU. Their fallback intent is called None."""

import re
from pathlib import PurePath
from typing import Any

from offscope.data.exports.protocol import FALLBACK, Beside, Utterance, Utterances, only_values

# The intents of LUIS's prebuilt domains that confirm, decline or choose.
_PREBUILT_ANSWER = re.compile(r"\w+\.Confirm|Utilities\.(Reject|Select\w+)")


def read(document: Any, path: PurePath, beside: Beside) -> Utterances:
    project = document.get("assets", document) if isinstance(document, dict) else None
    utterances = project.get("utterances") if isinstance(project, dict) else None
    if isinstance(utterances, list) and any(
        isinstance(u, dict) and "intent" in u for u in utterances
    ):
        for number, utterance in enumerate(utterances, 1):
            text, intent = utterance["text"], utterance["intent"]
            values = only_values(text, _values(utterance.get("entities") or []))
            answers = values or bool(_PREBUILT_ANSWER.fullmatch(intent))
            yield Utterance(number, text, FALLBACK if intent == "None" else intent, answers)


def _values(entities: list[Any]) -> list[tuple[int, int]]:
    """The spans of entities that hold no other. A composite one may cover a whole request."""
    spans = sorted(
        {_span(entity) for entity in entities if not entity.get("children")},
        key=lambda span: (span[0], -span[1]),
    )
    nexts = [*spans[1:], None][: len(spans)]
    return [a for a, b in zip(spans, nexts, strict=True) if b is None or b[1] > a[1]]


def _span(entity: Any) -> tuple[int, int]:
    if "offset" in entity:
        return entity["offset"], entity["offset"] + entity["length"]
    return entity.get("startPos", 0), entity.get("endPos", -1) + 1
