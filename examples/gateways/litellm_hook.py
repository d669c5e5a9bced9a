"""Puts each request in the shape that LiteLLM's guardrails read. litellm.yaml names this file.

LiteLLM looks for text only in a string or in a list of objects. Where it finds none, it calls no
guardrail, though a model may well read a bare object or a list of strings. A request whose
text cannot be shown to the guardrail is refused.
"""

from fastapi import HTTPException
from litellm.integrations.custom_logger import CustomLogger

NOT_THE_USER = ("assistant", "model", "tool", "function")
HIDDEN = "Send the user's message as text: not as token numbers, nor only in a prompt's variables."


class PlainShapes(CustomLogger):
    async def async_pre_call_hook(self, user_api_key_dict, cache, data, call_type):
        if hides_its_text(data.get("prompt"), data.get("input")):
            raise HTTPException(400, HIDDEN)
        if "messages" in data:
            data["messages"] = [in_parts(m, "content", "text") for m in listed(data["messages"])]
        if "contents" in data:
            data["contents"] = [in_parts(c, "parts") for c in listed(data["contents"])]
        if call_type == "aresponses" and isinstance(data.get("input"), dict | list):
            data["input"] = [in_parts(i, "content", "input_text") for i in listed(data["input"])]
        return data


def hides_its_text(prompt, turns):
    if isinstance(prompt, dict):
        return bool(prompt.get("variables")) and not turns
    return isinstance(prompt, list) and not all(isinstance(part, str) for part in prompt)


def listed(value):
    return [value] if isinstance(value, dict | str) else value or []


def in_parts(message, field, kind=None):
    """`message`, with its `field` as a string or a list of objects. `kind` is their type."""
    if isinstance(message, str) or ("text" in message and "role" not in message):
        message = {"role": "user", field: [message]}  # a part with no message around it
    content = message.get(field)
    if message.get("role") in NOT_THE_USER or not content or (kind and isinstance(content, str)):
        return message
    typed = {"type": kind} if kind else {}
    parts = [typed | {"text": p} if isinstance(p, str) else p for p in listed(content)]
    return message | {field: parts}


plain_shapes = PlainShapes()
