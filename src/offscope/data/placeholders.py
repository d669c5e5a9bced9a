"""Examples written as templates: `get me a {dish}` is no evidence for the word "dish"."""

import re
from collections.abc import Sequence
from dataclasses import replace

from offscope.data.examples import Example
from offscope.data.notes import Notes, counted, some
from offscope.data.text import normalize
from offscope.errors import DataError

_NAME = r"[^\W\d][\w.-]{0,40}"
_NAMES = rf"{_NAME}(?: {_NAME}){{0,3}}"
_ALWAYS = (rf"[$@]?\{{\{{? ?@?{_NAMES} ?\}}\}}?", rf"(?<![0-9A-Za-z])%{_NAME}%(?![0-9A-Za-z])")
# People type these too, as tags, handles and variables. A generator of examples uses them
# throughout, so each counts only where one example in ten has it.
_IF_HABIT = (rf"<<?{_NAMES}>>?", rf"\[\[?{_NAMES}\]\]?", rf"(?<!\w)@{_NAME}", rf"(?<!\w)\${_NAME}")
_HABIT = 0.1
_NAMED = 50  # enough for the slots of a bot, so that its owner can spot a wrong one


def without_placeholders(
    examples: Sequence[Example], notes: list[str] | None = None
) -> list[Example]:
    """`examples`, with placeholders taken out of those in scope.

    A gap stands for a value better than the slot's name or a filler word does: both of those
    draw messages that are about the word. Negatives stay as typed, since they overrule by text.
    """
    texts = [example.text for example in examples if example.intent is not None]
    marked = [text for text in texts if re.search(r"[{%<\[@$]", text)]
    habits = [
        style
        for style in _IF_HABIT
        if sum(bool(re.search(style, text)) for text in marked) > max(1, _HABIT * len(texts))
    ]
    placeholder = re.compile("|".join([*_ALWAYS, *habits]))
    templates = {text: found for text in marked if (found := placeholder.findall(text))}
    if not templates:
        return list(examples)

    said, kept = Notes(), []
    names = sorted({name for found in templates.values() for name in found})
    count = counted(sum(text in templates for text in texts), "example")
    said.add(
        f"Took placeholders out of {count}: {some(names, most=_NAMED)}. Real values teach more."
    )
    for example in examples:
        if example.intent is None or example.text not in templates:
            kept.append(example)
        elif normalize(text := " ".join(placeholder.sub(" ", example.text).split())):
            kept.append(replace(example, text=text))
        else:
            said.leave_out("of nothing but placeholders", example.source)
    if all(example.intent is None for example in kept):
        raise DataError(f"The examples hold only placeholders: {some(names)}. Fill in real values.")
    said.tell(notes)
    return kept
