"""Watson Assistant: a dialog skill's JSON, or the workspace inside an actions skill."""

from pathlib import PurePath
from typing import Any

from offscope.data.exports.protocol import FALLBACK, Beside, Utterances


def read(document: Any, path: PurePath, beside: Beside) -> Utterances:
    skill = document.get("workspace", document) if isinstance(document, dict) else None
    intents = skill.get("intents") if isinstance(skill, dict) else None
    if not isinstance(intents, list) or skill is None:
        return
    if not any(
        isinstance(item, dict) and {"intent", "examples"} <= item.keys() for item in intents
    ):
        return
    groups = [(item["intent"], item.get("examples")) for item in intents]
    groups.append((FALLBACK, skill.get("counterexamples")))
    pairs = ((example, intent) for intent, examples in groups for example in examples or ())
    for number, (example, intent) in enumerate(pairs, 1):
        yield number, example if isinstance(example, str) else example["text"], intent
