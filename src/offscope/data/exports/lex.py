"""Amazon Lex V2: BotLocales/LOCALE/Intents/NAME/Intent.json."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import cycle
from pathlib import PurePath
from typing import Any

from offscope.data.exports.protocol import FALLBACK, Beside, Utterances

_SLOT = re.compile(r"\{([\w.-]+)\}")
_WORD_BREAK = re.compile(r"[_.-]+|(?<=[a-z])(?=[A-Z])")


def read(document: Any, path: PurePath, beside: Beside) -> Utterances:
    if not isinstance(document, dict) or "sampleUtterances" not in document:
        return
    if "slotTypeName" in document:  # a slot's utterances answer a prompt; they are not requests
        return

    @cache
    def fillers(slot: str) -> Iterator[str]:
        """The values of the slot's own type, in turn. A built-in type gives the slot's name."""
        kind = (beside(path.parent / "Slots" / slot / "Slot.json") or {}).get("slotTypeName", "")
        custom = beside(path.parent.parent.parent / "SlotTypes" / kind / "SlotType.json") or {}
        values = [value["sampleValue"]["value"] for value in custom.get("slotTypeValues") or ()]
        return cycle(values or [_WORD_BREAK.sub(" ", slot).lower()])

    name = document["name"]
    if name == "FallbackIntent" or document.get("parentIntentSignature") == "AMAZON.FallbackIntent":
        name = FALLBACK
    for number, sample in enumerate(document["sampleUtterances"] or (), 1):
        text = sample if isinstance(sample, str) else sample["utterance"]
        yield number, _SLOT.sub(lambda slot: next(fillers(slot[1])), text), name
