"""Tables whose labels can be read in two ways. Examples from one are refused, with both named."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from offscope.data.examples import OUT_OF_SCOPE, Example
from offscope.errors import DataError

_ADD_HEADER = "Start the table with a header that names the columns 'text' and 'intent'."
_LABEL = r"[\w./-]{1,60}"
_LABEL_IN_LINE = (
    rf"[,;|\t]( ?{_LABEL}|{_LABEL}( {_LABEL}){{1,3}})(?<!\.)$",
    rf"^{_LABEL}([,;|]\S|\t|: )",
    "__label__",  # fastText's
)


def look_like_labels(cells: Sequence[Any]) -> bool:
    words = [cell for cell in cells if isinstance(cell, str) and any(map(str.isalpha, cell))]
    distinct = set(words)
    recur = len(words) > len(cells) / 2 and 2 <= len(distinct) <= len(words) / 2
    return recur or any(map(OUT_OF_SCOPE.fullmatch, distinct))


def refuse_swapped(examples: Sequence[Example], source: object) -> None:
    intents = {example.intent or "" for example in examples}
    sentences = sum(" " in intent for intent in intents)
    if sentences > len(intents) / 2 and len(intents) > len({e.text for e in examples}):
        raise DataError(
            f"In {source}, {examples[0].text!r:.60} stands as a text and "
            f"{examples[0].intent!r:.60} as its intent, but the texts repeat and the intents read "
            "like messages. Swap the two."
        )


def refuse_unsure_labels(examples: Sequence[Example], source: object) -> None:
    """Without a header, only recurring tells a label from an id, an answer or a column's name."""
    sizes = Counter(intent or "" for _, intent in {(e.text, e.intent) for e in examples})
    first = examples[0]
    lone = sum(size == 1 for size in sizes.values()) > sizes.total() / 2
    if lone or not any(name.isdigit() or any(map(str.isalpha, name)) for name in sizes):
        raise DataError(
            f"{source} has no header, and the column with {first.intent!r:.60} may hold intents or "
            f"something else, such as ids. {_ADD_HEADER} Name a column of ids 'id'."
        )
    if sizes[first.intent or ""] == 1:
        raise DataError(
            f"The first row of {source} may be a header, or the only example of the intent "
            f"{first.intent!r:.60}. {_ADD_HEADER}"
        )


def refuse_labels_in_lines(examples: Sequence[Example], source: object) -> None:
    """Messages end in ", please" now and then, but not nine in ten of them."""
    texts = [example.text for example in examples[:1000]]
    for pattern in _LABEL_IN_LINE:
        found = [text for text in texts if re.search(pattern, text)]
        if len(found) >= max(3, 0.9 * len(texts)):
            raise DataError(
                f"The lines of {source}, such as {found[0]!r:.80}, may be messages or messages "
                "with their labels. Give them as a table with the header 'text' if they are the "
                "first, or 'text,intent' if the second."
            )
