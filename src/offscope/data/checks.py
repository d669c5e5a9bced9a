"""Faults that show in the examples themselves, with no model."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from offscope.data.documents.records import Documents
from offscope.data.examples import UNLABELLED, Example
from offscope.data.notes import Notes
from offscope.data.text import normalize

THIN = 3
_NAMED = 5
_SOUNDS_NEGATIVE = re.compile(r"off.?topic|out.?of.?(domain|scope)|fallback|irrelevant|^ood$", re.I)


def thin_intents(examples: Sequence[Example]) -> list[str]:
    """Intents with fewer than `THIN` distinct examples."""
    distinct = {(e.intent, normalize(e.text)) for e in examples if e.intent is not None}
    counts = Counter(intent for intent, _ in distinct)
    return sorted(intent for intent, count in counts.items() if count < THIN)


def conflicts(examples: Sequence[Example]) -> list[list[Example]]:
    """Rows that give one text different labels. A dialogue's turns may: "yes" fits any intent."""
    rows = defaultdict(list)
    for example in examples:
        if not example.history and example.dialogue is None:
            rows[normalize(example.text)].append(example)
    return [same for same in rows.values() if len({e.intent for e in same}) > 1]


def describe_conflict(rows: Sequence[Example]) -> str:
    first = {e.intent: e for e in reversed(rows)}.values()
    labels = " and ".join(f"{e.intent or 'out of scope'} ({e.source})" for e in reversed(first))
    return f'"{rows[0].text[:200]}" is labelled {labels}.'


def data_notes(examples: Sequence[Example], documents: Documents | None = None) -> list[str]:
    said = Notes()
    for example in examples:
        if not normalize(example.text):
            said.leave_out("with no words", example.source)
    notes = said.left_out()
    covered = {UNLABELLED, *documents.topics} if documents else set()
    if thin := [intent for intent in thin_intents(examples) if intent not in covered]:
        notes.append(f"Thin intents, with one or two examples: {', '.join(thin)}.")
    notes += [
        f"{intent} was trained as in scope. If it is not, pass --oos-label {intent}."
        for intent in sorted(filter(_SOUNDS_NEGATIVE.search, {e.intent or "" for e in examples}))
    ]
    clashes = conflicts(examples)
    notes += map(describe_conflict, clashes[:_NAMED])
    if len(clashes) > _NAMED:
        notes.append(f"In all, {len(clashes)} texts have two labels; see `offscope inspect`.")
    return notes
