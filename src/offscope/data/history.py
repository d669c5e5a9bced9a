"""The earlier turns of a conversation, in whatever form the caller keeps them."""

from collections.abc import Mapping

from offscope.data.examples import Turn
from offscope.data.text import check_message
from offscope.errors import DataError

MAX_TURNS = 10_000
RECENT_TURNS = 100

_SILENT_ROLES = ("system", "developer", "tool", "function")


def read_history(history: object) -> tuple[Turn, ...]:
    """What the user and the assistant said, oldest first.

    `history` is None or a list of strings (user turns), Turns or OpenAI-style messages.
    System prompts, tool messages and turns with no text are left out.
    """
    if history is None:
        return ()
    if not isinstance(history, list | tuple):
        raise DataError(f"History must be a list of earlier turns, not {type(history).__name__}.")
    if len(history) > MAX_TURNS:
        raise DataError(
            f"The history has {len(history):,} turns; the limit is {MAX_TURNS:,}. "
            "Send only the latest."
        )
    return tuple(turn for turn in map(_read_turn, history) if turn)


def recent_turns(history: object) -> tuple[Turn, ...]:
    """The turns of `history` that a verdict takes into account."""
    return read_history(history)[-RECENT_TURNS:]


def _read_turn(message: object) -> Turn | None:
    role: object
    content: object
    if isinstance(message, str):
        role, content = "user", message
    elif isinstance(message, Turn):
        role, content = message
    elif isinstance(message, Mapping):
        role, content = message.get("role"), message.get("content")
    else:
        raise DataError(
            "A turn of history must be text or an object with role and content, "
            f"not {type(message).__name__}."
        )
    if role in _SILENT_ROLES:
        return None
    if role not in ("user", "assistant"):
        raise DataError(
            f"A turn of history has the role {role!r:.40}. "
            f"Use user, assistant, {', '.join(_SILENT_ROLES)}."
        )
    text = content_text(content)
    check_message(text)
    return Turn("user" if role == "user" else "assistant", text) if text.strip() else None


def content_text(content: object) -> str:
    """The text of a message's content: a string, null, or typed parts of which some hold text."""
    if content is None or isinstance(content, str):
        return content or ""
    if not isinstance(content, list | tuple):
        raise DataError(
            f"A turn's content must be text or a list of parts, not {type(content).__name__}."
        )
    parts = (part.get("text") if isinstance(part, Mapping) else part for part in content)
    return "\n".join(part for part in parts if isinstance(part, str))
