"""Reading a request as its upstream will, or refusing it where the two could differ."""

import json
from collections.abc import Mapping
from typing import Any

from starlette.exceptions import HTTPException

from offscope.data.examples import Turn
from offscope.data.history import content_texts, message_content, read_turn
from offscope.errors import DataError
from offscope.server.access import Headers

Json = dict[str, Any]

# Go's JSON library, and so Ollama, takes "Messages" for "messages".
_READ_FIELDS = {"messages", "input", "items", "prompt", "suffix", "role", "type", "content", "text"}


def parse(body: bytearray, headers: Headers) -> Json:
    if headers.get(b"content-encoding", b"identity").lower() != b"identity":
        raise HTTPException(415, "offscope cannot check a compressed body. Send it uncompressed.")
    try:
        request = json.loads(body.decode("utf-8-sig") or "{}", object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise DataError(f"The body is not valid JSON: {error}.") from None
    return _plainly_spelled(request, "The body")


def items_in(request: Json, field: str) -> list[Json]:
    """The messages, or items of the Responses API, under `field`."""
    items = request.get(field)
    if isinstance(items, str) and field == "input":
        return [{"role": "user", "content": items}]
    if not isinstance(items, list | None):
        raise DataError(f"'{field}' must be a list.")
    for item in items or ():
        content = _plainly_spelled(item, f"Each of '{field}'").get("content")
        for part in content if isinstance(content, list) else [content]:
            if isinstance(part, dict):
                _plainly_spelled(part, "A part")
    return items or []


def turn_of(item: Json) -> Turn | None:
    """None unless the user or the assistant speaks. A message with no role is the user's."""
    role, content = item.get("role"), message_content(item)
    if role is None and (
        content is None or item.get("type") not in (None, "message", "input_text")
    ):
        return None
    speaker = read_turn((role, None), stranger="user")
    return speaker and read_turn((speaker.role, content))


def is_instruction(item: Json) -> bool:
    return item.get("role") in ("system", "developer")


def prompts_in(request: Json) -> list[str]:
    """The texts of a legacy completion."""
    prompt = request.get("prompt")
    texts = [*(prompt if isinstance(prompt, list) else [prompt or ""]), request.get("suffix") or ""]
    if not all(isinstance(text, str) for text in texts):
        raise DataError("offscope cannot check a prompt of token numbers. Send it as text.")
    return texts


def variables_in(request: Json) -> str:
    """What a request fills into a prompt that the upstream has stored."""
    variables = nested(request, "prompt", "variables")
    return "\n".join(content_texts(list(variables.values()) if isinstance(variables, dict) else []))


def conversation_id(request: Json) -> str | None:
    found = nested(request, "conversation", "id") or request.get("conversation")
    return found if isinstance(found, str) else None


def nested(value: Any, *names: str) -> Any:
    for name in names:
        value = value.get(name) if isinstance(value, Mapping) else None
    return value


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise ValueError("an object has the same key twice")
    return found


def _plainly_spelled(value: object, what: str) -> Json:
    if not isinstance(value, dict):
        raise DataError(f"{what} must be a JSON object.")
    for key in value.keys() - _READ_FIELDS:
        if key.casefold() in _READ_FIELDS:
            raise DataError(f"Write the key '{key.casefold()}' in lower case.")
    return value
