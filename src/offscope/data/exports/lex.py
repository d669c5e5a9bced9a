"""Amazon Lex. V2 has BotLocales/LOCALE/Intents/NAME/Intent.json; V1 has one file for a bot."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import count, cycle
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

_SLOT = re.compile(r"\{([\w.-]+)\}")


def read(document: Any, path: PurePath, beside: Beside) -> Utterances:
    if not isinstance(document, dict):
        return
    numbers = count(1)
    resource = document.get("resource")
    if isinstance(resource, dict):  # a V1 bot, or one of its intents
        types = {kind["name"]: kind for kind in resource.get("slotTypes") or ()}
        for intent in resource.get("intents") or [resource]:
            yield from _utterances(intent, partial(_v1_values, intent, types), numbers)
    elif "slotTypeName" not in document:  # a slot's utterances answer a prompt, and have no intent
        yield from _utterances(document, partial(_v2_values, path.parent, beside), numbers)


def _utterances(
    intent: Any, values: Callable[[str], list[str]], numbers: Iterator[int]
) -> Utterances:
    @cache
    def fillers(slot: str) -> Iterator[str]:
        """The values of the slot's own type, in turn. One of a built-in type stays as it is."""
        return cycle(values(slot) or [f"{{{slot}}}"])

    for sample in intent.get("sampleUtterances") or ():
        name, built_in = intent["name"], intent.get("parentIntentSignature")
        if name == "FallbackIntent" or built_in == "AMAZON.FallbackIntent":
            name = FALLBACK
        pieces = split_pieces(
            _SLOT.split(sample if isinstance(sample, str) else sample["utterance"])
        )
        text, bare = join_pieces((next(fillers(p)) if slot else p, slot) for p, slot in pieces)
        follows = intent.get("inputContexts") or built_in in ("AMAZON.YesIntent", "AMAZON.NoIntent")
        yield Utterance(next(numbers), text, name, bare or bool(follows))


def _v1_values(intent: Any, types: dict[str, Any], slot: str) -> list[str]:
    kinds = {found["name"]: found.get("slotType") for found in intent.get("slots") or ()}
    custom = types.get(kinds.get(slot) or "", {})
    return [value["value"] for value in custom.get("enumerationValues") or ()]


def _v2_values(folder: PurePath, beside: Beside, slot: str) -> list[str]:
    kind = (beside(folder / "Slots" / slot / "Slot.json") or {}).get("slotTypeName", "")
    custom = beside(folder.parent.parent / "SlotTypes" / kind / "SlotType.json") or {}
    return [value["sampleValue"]["value"] for value in custom.get("slotTypeValues") or ()]
