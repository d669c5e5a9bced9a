"""What the readers of bot exports have in common."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePath
from typing import Any, NamedTuple

from offscope.data.text import normalize

FALLBACK = "oos"


class Utterance(NamedTuple):
    """One example, with its markup removed.

    Attributes:
        position: Its line, or its number in the file.
        answers: Whether the export shows that it only answers the bot.
        parent: The intent that the platform merges it into, if any.
    """

    position: int
    text: Any
    intent: Any
    answers: bool = False
    parent: str | None = None


class Skipped(NamedTuple):
    """Something among the examples that the platform passes over too."""

    position: int
    reason: str


Beside = Callable[[PurePath], Any]  # another file of the export, parsed; None if there is none
Utterances = Iterator[Utterance | Skipped]


def only_values(text: str, spans: Iterable[tuple[int, int]]) -> bool:
    """Whether `text` has no word outside the (start, end) spans of its entities."""
    rest, done = [], 0
    for start, end in sorted(spans):
        rest.append(text[done:start])
        done = max(done, end)
    return bool(rest) and not normalize(" ".join([*rest, text[done:]]))


def join_pieces(pieces: Iterable[tuple[str, bool]]) -> tuple[str, bool]:
    """The text of (text, is an entity) pieces, and whether it is nothing but entities."""
    texts, spans, done = [], [], 0
    for text, is_entity in pieces:
        texts.append(text)
        if is_entity:
            spans.append((done, done + len(text)))
        done += len(text)
    return "".join(texts), only_values("".join(texts), spans)


def split_pieces(parts: list[str]) -> list[tuple[str, bool]]:
    """The pieces of `pattern.split(text)`, where the pattern's one group is an entity's text."""
    return [(part, index % 2 == 1) for index, part in enumerate(parts)]
