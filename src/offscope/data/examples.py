"""The records that every reader produces."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

UNLABELLED = "in_scope"  # the intent of on-topic lines that come with no label
OUT_OF_SCOPE = re.compile(r"oos|out[ _-]?of[ _-]?scope(/.*)?", re.IGNORECASE)  # labels
NO_LABEL = object()  # stands in a table for the label of such a line
CROWD = 5  # logs are private: a model keeps nothing that fewer distinct log lines share

Labels = str | Iterable[str] | None  # one label, or several


class Turn(NamedTuple):
    """One earlier turn of a conversation."""

    role: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True, slots=True)
class Example:
    """One labelled message, as its owner typed it.

    Attributes:
        intent: None for a known negative.
        history: The turns before it, oldest first, where the row gives them.
        dialogue: The conversation that it belongs to, where the row gives one.
        turn: Its number in that conversation, where the row gives one.
        source: Where it was read, such as "intents.csv:12".
        labelled: False where `intent` is `UNLABELLED` only because the source gave none.
        answers: Whether its export marks it as an answer to the bot, such as a slot's value.
    """

    text: str
    intent: str | None
    history: tuple[Turn, ...] = ()
    dialogue: str | None = None
    turn: int | None = None
    source: str = field(default="", compare=False)
    labelled: bool = field(default=True, compare=False)
    answers: bool = field(default=False, compare=False)
