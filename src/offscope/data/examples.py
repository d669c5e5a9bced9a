"""The records that every reader produces."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

UNLABELLED = "in_scope"  # the intent of on-topic lines that come with no label
CROWD = 5  # logs are private: a model keeps nothing that fewer distinct log lines share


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
    """

    text: str
    intent: str | None
    history: tuple[Turn, ...] = ()
    dialogue: str | None = None
    turn: int | None = None
    source: str = field(default="", compare=False)


@dataclass(frozen=True)
class Logs:
    """A bounded sample of unlabeled traffic.

    Attributes:
        messages: Distinct user messages that stand alone or open a conversation.
        counts: How often each of `messages` occurred.
        follow_ups: Distinct later user turns, where the logs are conversations.
        lines: How many user messages were read in all.
    """

    messages: list[str] = field(default_factory=list)
    counts: list[int] = field(default_factory=list)
    follow_ups: list[str] = field(default_factory=list)
    lines: int = 0
