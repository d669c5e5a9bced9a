"""Watson Assistant: a dialog skill's JSON, or the workspace inside an actions skill."""

import json
import re
from collections import Counter
from pathlib import PurePath
from typing import Any

from offscope.data.exports.protocol import FALLBACK, Beside, Utterance, Utterances, only_values

_GENERATED = re.compile(r"action_[\w-]+?_intent_[\w-]+")  # the intent that starts an action
_ENTITY = re.compile(r"(?<!\w)@([\w-]+)")


def read(document: Any, path: PurePath, beside: Beside) -> Utterances:
    skill = document.get("workspace", document) if isinstance(document, dict) else None
    intents = skill.get("intents") if isinstance(skill, dict) else None
    if not isinstance(intents, list) or skill is None:
        return
    if not any(
        isinstance(item, dict) and {"intent", "examples"} <= item.keys() for item in intents
    ):
        return
    titles = _titles(skill.get("actions") or [])
    entities = {item["entity"] for item in skill.get("entities") or ()}
    groups = [(titles.get(i["intent"], i["intent"]), i.get("examples")) for i in intents]
    groups.append((FALLBACK, skill.get("counterexamples")))
    pairs = ((example, intent) for intent, examples in groups for example in examples or ())
    for number, (example, intent) in enumerate(pairs, 1):
        example = {"text": example} if isinstance(example, str) else example
        text = example["text"]
        spans = [(m["location"][0], m["location"][1]) for m in example.get("mentions") or ()]
        spans += [found.span() for found in _ENTITY.finditer(text) if found[1] in entities]
        template = _ENTITY.sub(lambda m: f"{{{m[1]}}}" if m[1] in entities else m[0], text)
        yield Utterance(number, template, intent, only_values(text, spans))


def _titles(actions: list[Any]) -> dict[str, str]:
    """For each generated intent, its action's title, made distinct where two share one."""
    titled = [action for action in actions if (action.get("title") or "").strip()]
    uses = Counter(action["title"].strip() for action in titled)
    titles = {}
    for action in titled:
        title = action["title"].strip()
        for intent in _GENERATED.findall(json.dumps(action.get("condition"))):
            titles[intent] = title if uses[title] == 1 else f"{title} ({action['action']})"
    return titles
