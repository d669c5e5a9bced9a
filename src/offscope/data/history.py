"""The earlier turns of a conversation, in whatever form the caller keeps them."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal

from offscope.data.examples import Turn
from offscope.data.text import MAX_PART_LENGTH
from offscope.errors import DataError

RECENT_TURNS = 100
MAX_USER_TURN_LENGTH = 2_000  # some 350 words; a typed request is shorter, a pasted text longer
# Holds an opening request and 40 follow-ups of 100 characters, each with a long answer.
RECENT_CHARACTERS = 24_000

Speaker = Literal["user", "assistant"]

# What OpenAI, Anthropic, Gemini, LangChain and bot platforms call each side. None is not read.
ROLES: dict[str, Speaker | None] = {
    "user": "user",
    "human": "user",
    **dict.fromkeys(("assistant", "ai", "model", "bot"), "assistant"),
    **dict.fromkeys(("system", "developer", "tool", "function")),
}
CONTENT_FIELDS = ("content", "text", "parts")
# The other fields that hold a string in a message that says nothing, such as a tool call.
LABEL_FIELDS = ("role", "type", "id", "name", "status", "refusal", "reasoning_content")

_SENTENCE_END = re.compile(r"[.!?]\s|[。！？\n]")


def read_history(history: object) -> tuple[Turn, ...]:
    """What the user and the assistant said, oldest first.

    `history` is None or a list of anything that `read_turn` takes. System prompts, tool calls and
    their results, and turns with no text are left out.
    """
    return tuple(turn for turn in map(read_turn, _listed(history)) if turn and turn.text)


def recent_turns(history: object) -> tuple[Turn, ...]:
    """As much of `history` as a verdict takes into account, which bounds the work of a check.

    Older messages are not looked at. Reading the result again changes nothing.
    """
    turns: list[Turn] = []
    room = RECENT_CHARACTERS
    for turn in map(read_turn, reversed(_listed(history))):
        if turn and turn.text:
            turns.append(_shortened(turn))
            room -= len(turns[-1].text)
            if room < 0 or len(turns) > RECENT_TURNS:
                turns.pop()
                break
    return tuple(reversed(turns))


def read_turn(message: object, stranger: Speaker | None = None) -> Turn | None:
    """One message as a turn, with "" if it has no text; None unless the user or the bot speaks.

    Args:
        message: A string (the user's), a (role, content) pair, or a dict or an object with a
            role and content: a chat message, an item of the Responses API, a LangChain message.
        stranger: Who speaks when the role is unknown. By default, that is an error.
    """
    if isinstance(message, str):
        message = ("user", message)
    if isinstance(message, tuple) and len(message) == 2:
        role, content = message
        speaker = _speaker(role, stranger)
    else:
        message = _unwrapped(message)
        role, content = _field(message, "role"), message_content(message)
        if role is None and isinstance(kind := _field(message, "type"), str):
            role = kind.removesuffix("MessageChunk")  # LangChain's messages have only a type
            if role.lower() not in ROLES and not (isinstance(content, str) and content):
                return None  # the Responses API has dozens of items that no one speaks
        elif role is None and not isinstance(message, Mapping):
            raise DataError(
                "A turn of history must be text or an object with role and content, "
                f"not {type(message).__name__}."
            )
        speaker = _speaker(role, stranger)
        if speaker and isinstance(message, Mapping):
            _refuse_stray_text(message)
    if speaker is None:
        return None
    text = content_text(content)
    return Turn(speaker, "" if text.isspace() else text)


def message_content(message: object) -> object:
    """The first of a message's `CONTENT_FIELDS` that is set."""
    found = (_field(message, name) for name in CONTENT_FIELDS)
    return next((content for content in found if content is not None), None)


def content_text(content: object) -> str:
    """The text of a message's content: a string, null, or typed parts of which some hold text."""
    return "\n".join(content_texts(content))


def content_texts(content: object) -> list[str]:
    """The same, part by part."""
    if content is None:
        return []
    if isinstance(content, str | Mapping):
        content = [content]
    if not isinstance(content, list | tuple):
        raise DataError(
            f"A turn's content must be text or a list of parts, not {type(content).__name__}."
        )
    texts = []
    for part in content:
        # `value` is where the Assistants API and LangChain's non-standard blocks nest their text.
        while part is not None and not isinstance(part, str):
            part = _field(part, "text") or _field(part, "value")
        if part:
            texts.append(part)
    return texts


def _listed(history: object) -> Sequence[object]:
    if history is None:
        return ()
    if not isinstance(history, Sequence) or isinstance(history, str | bytes):
        raise DataError(f"History must be a list of earlier turns, not {type(history).__name__}.")
    return history


def _field(record: object, name: str) -> object:
    return record.get(name) if isinstance(record, Mapping) else getattr(record, name, None)


def _unwrapped(message: object) -> object:
    """LangChain saves a message inside `data` (messages_to_dict) or `kwargs` (dumpd)."""
    if isinstance(message, Mapping) and "role" not in message:
        inner = message.get("data") or message.get("kwargs")
        if isinstance(inner, Mapping) and "content" in inner:
            return inner
    return message


def _speaker(role: object, stranger: Speaker | None) -> Speaker | None:
    if isinstance(role, str) and role.lower() in ROLES:
        return ROLES[role.lower()]
    if stranger:
        return stranger
    raise DataError(f"A turn of history has the role {role!r:.40}. Use {', '.join(ROLES)}.")


def _refuse_stray_text(message: Mapping[str, object]) -> None:
    if not any(name in message for name in CONTENT_FIELDS):
        for name, value in message.items():
            if isinstance(value, str) and name not in LABEL_FIELDS:
                raise DataError(
                    f"A turn of history has {name!r:.40} but no 'content'. Put its text there."
                )


def _shortened(turn: Turn) -> Turn:
    """Of a bot's turn the ending, where it asks; of a user's both ends, where requests stand."""
    if turn.role == "assistant":
        return Turn(turn.role, turn.text.rstrip()[-MAX_PART_LENGTH:])
    if len(turn.text) <= MAX_USER_TURN_LENGTH:
        return turn
    text, half = turn.text.strip(), MAX_USER_TURN_LENGTH // 2
    if len(text) <= MAX_USER_TURN_LENGTH:
        return Turn(turn.role, text)
    opening, ending = text[: half - 1], text[-half:]
    # Half a sentence could read as another subject.
    if ends := list(_SENTENCE_END.finditer(opening)):
        opening = opening[: ends[-1].end()]
    return Turn(turn.role, f"{opening}\n{_SENTENCE_END.split(ending, 1)[-1] or ending}")
