"""Which of the messages on their way to a language model are judged."""

from collections.abc import Iterable

from offscope.data.examples import Turn
from offscope.data.history import read_turn, recent_turns


def turns_to_judge(messages: Iterable[object]) -> list[tuple[str, tuple[Turn, ...]]]:
    """The user's latest text with its history; then what they sent just before it, if anything.

    Judge the second only if the first is small talk: a model that gets a request and "thanks"
    answers the request. After a new request it is history, as an off-topic turn must be, or one
    refused message that a client keeps would block the rest of its chat.

    The list is empty if the user's last turn has no text. An unknown role counts as the user's.
    """
    turns = [turn for message in messages if (turn := read_turn(message, stranger="user"))]
    while turns and turns[-1].role != "user":  # a tool loop, or the start of an answer
        turns.pop()
    latest = []
    while turns and turns[-1].role == "user":
        latest.append(turns.pop().text)
    latest = [text for text in reversed(latest) if text]
    if not latest:
        return []
    *before, last = latest
    found = [(last, recent_turns([*turns, *before]))]
    return [*found, ("\n".join(before), recent_turns(turns))] if before else found
