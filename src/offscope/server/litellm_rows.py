"""The conversation in a request from LiteLLM, put together from its two accounts of it.

`texts` has every text in order, but no roles. `structured_messages` has the roles, but LiteLLM
drops a message's parts up to the last one that its types do not know, or the whole message.
"""

from collections import defaultdict, deque
from dataclasses import dataclass, field
from typing import Any

from offscope.data.history import content_texts, message_content, read_turn


@dataclass
class _Row:
    """One message. `lost` are the texts that only `texts` has, which belong to it."""

    role: str
    texts: list[str]
    in_parts: bool = False
    lost: list[str] = field(default_factory=list)
    follows: list[str] = field(default_factory=list)  # a user's message that has no row


def conversation(messages: list[dict[str, Any]], texts: list[str]) -> list[tuple[str, str]]:
    """(role, text) pairs that hold every text. One that may be the user's is given to the user."""
    texts = [text for text in texts if text]
    rows = [_Row("system", []), *map(_row, messages), _Row("system", [])]
    if texts:
        _mark_reasoning(rows, set(texts))
    holders: dict[str, deque[int]] = defaultdict(deque)
    for number, row in enumerate(rows):
        for text in row.texts:
            holders[text].append(number)

    previous, lost = 0, []
    for text in texts:
        if not holders.get(text):
            lost.append(text)
            continue
        number = holders[text].popleft()
        if lost:
            _give_back(lost, rows[previous], rows[previous + 1 : number], rows[number])
        previous, lost = max(previous, number), []
    if lost:
        _give_back(lost, rows[previous], rows[previous + 1 : -1], rows[-1])

    pairs = []
    for row in rows:
        pairs.append((row.role, "\n".join(row.lost + row.texts)))
        if row.follows:
            pairs.append(("user", "\n".join(row.follows)))
    return pairs


def _row(message: dict[str, Any]) -> _Row:
    turn = read_turn((message.get("role"), None), stranger="user")
    content = message_content(message)
    if turn is None and not isinstance(content, str | list):  # a tool may return any JSON
        content = None
    return _Row(turn.role if turn else "system", content_texts(content), isinstance(content, list))


def _mark_reasoning(rows: list[_Row], texts: set[str]) -> None:
    """On /v1/responses, the summary of a model's reasoning comes as a user's row before its answer.

    Unlike a real one, it is not in `texts`.
    """
    next_role = None
    for row in reversed(rows):
        unlisted = row.texts and not row.in_parts and row.texts[0] not in texts
        if row.role == "user" and unlisted and next_role == "assistant":
            row.role, row.texts = "system", []
        else:
            next_role = row.role


def _give_back(lost: list[str], before: _Row, between: list[_Row], after: _Row) -> None:
    """Place the texts that stand between one of `before` and one of `after`."""
    lost = _not_joined(lost, "\n".join(t for r in between if r.role != "user" for t in r.texts))
    emptied = [row for row in between if row.in_parts and not row.texts]
    users = [row for row in emptied if row.role == "user"]
    if after.role == "user" and after.in_parts:
        after.lost += lost
    elif len(emptied) == len(lost):
        for row, text in zip(emptied, lost, strict=True):
            row.lost.append(text)
    elif emptied:
        (users or emptied)[-1].lost += lost
    elif before.role == "user" and not between:
        before.texts += lost
    else:
        (between or [before])[-1].follows += lost


def _not_joined(lost: list[str], joined: str) -> list[str]:
    """`lost` less its first texts, where LiteLLM has only `joined` them into one string."""
    start = 0
    for number, text in enumerate(lost):
        if (start := joined.find(text, start)) < 0:
            return lost[number:]
        start += len(text)
    return []
