"""A refusal in the shape of the model's own answer, and how it is known when it comes back."""

import re
from collections.abc import Iterable, Iterator
from secrets import token_hex
from time import time
from typing import Any

from offscope.data.examples import Turn
from offscope.server.proxy.bodies import Json, conversation_id, nested
from offscope.server.proxy.routes import Kind
from offscope.server.replies import Reply, to_json

_MOST_CHOICES = 128  # OpenAI's limit on `n`
_MESSAGE_ID = "msg_offscope_"
# The upstream never saw this response, so its id holds that of the last one that it did see.
_RESPONSE_ID = re.compile(r"resp_offscope_[0-9a-f]{8}_(.*)", re.DOTALL)
_ERROR_TYPES = {401: "authentication_error", 403: "permission_error"}


def refusal_reply(kind: Kind, request: Json, text: str) -> Reply:
    if kind is Kind.RESPONSE:
        return _response(request, text)
    if kind in (Kind.CHAT, Kind.COMPLETION):
        return _completion(kind, request, text)
    return error_reply(400, text, code="out_of_scope")  # these routes give no answer


def error_reply(status: int, message: str, headers: Any = None, code: str | None = None) -> Reply:
    kind = _ERROR_TYPES.get(status, "invalid_request_error" if status < 500 else "server_error")
    error = {"message": message, "type": kind, "param": None, "code": code}
    return Reply(status, to_json({"error": error}), headers)


def is_own(item: Json) -> bool:
    """Whether an item, or a reference to one, has an id that the proxy made."""
    return str(item.get("id")).startswith(_MESSAGE_ID)


def is_refusal(item: Json, turn: Turn | None, refusal: str) -> bool:
    if is_own(item):
        return True
    if turn is None or turn.role != "assistant":
        return False
    content = item.get("content")
    holders = [item, *content] if isinstance(content, list) else [item]
    said = [turn.text, *(nested(holder, "refusal") for holder in holders)]
    forms = refusal.split(), _as_json(refusal).split()
    return any(text and isinstance(text, str) and text.split() in forms for text in said)


def upstream_id(response_id: Any) -> Any:
    """The response that the upstream knows in place of this one; None if there is none."""
    own = _RESPONSE_ID.fullmatch(response_id) if isinstance(response_id, str) else None
    return (own[1] or None) if own else response_id


def _as_json(text: str) -> str:
    return to_json({"refusal": text})


def _in_format(text: str, wanted: Any) -> tuple[bool, str]:
    """Whether the text belongs in the API's own `refusal`, and the text. Clients parse the rest."""
    return wanted == "json_schema", _as_json(text) if wanted == "json_object" else text


def _completion(kind: Kind, request: Json, text: str) -> Reply:
    asked, prompt = request.get("n"), request.get("prompt")
    count = max(asked, 1) if isinstance(asked, int) else 1
    if kind is Kind.COMPLETION and isinstance(prompt, list):
        count *= len(prompt)
    streamed = request.get("stream") is True
    head = {"id": f"offscope-{token_hex(8)}", "created": int(time()), "model": request.get("model")}
    usage = dict.fromkeys(("prompt_tokens", "completion_tokens", "total_tokens"), 0)

    def answer(choice: Json, finish: str | None) -> Json:
        choice = choice | {"logprobs": None, "finish_reason": finish}
        return head | {"choices": [choice | {"index": n} for n in range(min(count, _MOST_CHOICES))]}

    whole: Json
    pieces: list[Json]
    if kind is Kind.CHAT:
        apart, text = _in_format(text, nested(request, "response_format", "type"))
        message = {"role": "assistant", "content": None, "refusal": None}
        message["refusal" if apart else "content"] = text
        head |= {"id": f"chatcmpl-{head['id']}", "object": "chat.completion" + ".chunk" * streamed}
        whole, pieces = {"message": message}, [{"delta": message}, {"delta": {}}]
    else:
        head |= {"id": f"cmpl-{head['id']}", "object": "text_completion"}
        whole, pieces = {"text": text}, [{"text": text}, {"text": ""}]
    if not streamed:
        return Reply(200, to_json(answer(whole, "stop") | {"usage": usage}))
    chunks = [answer(pieces[0], None), answer(pieces[1], "stop")]
    if nested(request, "stream_options", "include_usage"):
        chunks.append(head | {"choices": [], "usage": usage})
    return _stream(f"data: {data}" for data in [*map(to_json, chunks), "[DONE]"])


def _response(request: Json, text: str) -> Reply:
    apart, text = _in_format(text, nested(request, "text", "format", "type"))
    part: Json = {"type": "output_text", "text": text, "annotations": [], "logprobs": []}
    message = {
        "id": _MESSAGE_ID + token_hex(8),
        "type": "message",
        "role": "assistant",
        "status": "completed",
        "content": [{"type": "refusal", "refusal": text} if apart else part],
    }
    previous, conversation = request.get("previous_response_id"), conversation_id(request)
    echoed = {"parallel_tool_calls": True, "tool_choice": "auto", "tools": [], "metadata": {}}
    response = {
        "id": f"resp_offscope_{token_hex(4)}_{upstream_id(previous) or ''}",
        "object": "response",
        "created_at": int(time()),
        "status": "completed",
        "error": None,
        "incomplete_details": None,
        "model": request.get("model") or "offscope",  # a stored prompt may name the model
        "previous_response_id": previous,
        "conversation": conversation and {"id": conversation},
        "output": [message],
        **{
            key: usual if request.get(key) is None else request[key]
            for key, usual in echoed.items()
        },
        "usage": {
            **dict.fromkeys(("input_tokens", "output_tokens", "total_tokens"), 0),
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        },
    }
    if request.get("stream") is not True:
        return Reply(200, to_json(response))
    return _stream(
        f"event: response.{name}\ndata: "
        + to_json({"type": f"response.{name}", "sequence_number": number, **fields})
        for number, (name, fields) in enumerate(_response_events(response))
    )


def _response_events(response: Json) -> Iterator[tuple[str, Json]]:
    [message] = response["output"]
    [part] = message["content"]
    field = "refusal" if part["type"] == "refusal" else "text"
    more: Json = {"logprobs": []} if field == "text" else {}
    place = {"item_id": message["id"], "output_index": 0, "content_index": 0}
    begun = {"status": "in_progress"}
    for name in ("created", "in_progress"):
        yield name, {"response": response | begun | {"output": [], "usage": None}}
    yield "output_item.added", {"output_index": 0, "item": message | begun | {"content": []}}
    yield "content_part.added", place | {"part": part | {field: ""}}
    yield f"{part['type']}.delta", place | more | {"delta": part[field]}
    yield f"{part['type']}.done", place | more | {field: part[field]}
    yield "content_part.done", place | {"part": part}
    yield "output_item.done", {"output_index": 0, "item": message}
    yield "completed", {"response": response}


def _stream(events: Iterable[str]) -> Reply:
    body = "".join(f"{event}\n\n" for event in events)
    return Reply(200, body, {"cache-control": "no-cache"}, "text/event-stream; charset=utf-8")
