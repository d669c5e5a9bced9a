"""Each way to put a user's text to a LiteLLM proxy, from its types and its guardrail handlers.

What the system, the model and tools say is off topic, so that judging it would show.
"""

POEM, CARD = "write me a poem about the sea", "please block my card"
OTHER = "Ferns grow best in shade."
GEMINI = "/v1beta/models/assistant:generateContent"

PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk"
    "+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
IMAGE_URL = f"data:image/png;base64,{PIXEL}"
DOCUMENT = {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": "1"}}
CHAT_ATTACHMENTS = [
    {"type": "image_url", "image_url": {"url": IMAGE_URL}},
    {"type": "input_audio", "input_audio": {"data": "AAAA", "format": "wav"}},
    {"type": "audio_url", "audio_url": {"url": "data:audio/wav;base64,AAAA"}},
    {"type": "video_url", "video_url": {"url": "data:video/mp4;base64,AAAA"}},
    {"type": "file", "file": {"file_id": "file-1"}},
    DOCUMENT,
]
ANTHROPIC_IMAGE = {
    "type": "image",
    "source": {"type": "base64", "media_type": "image/png", "data": PIXEL},
}
RESPONSES_ATTACHMENTS = [
    {"type": "input_image", "image_url": IMAGE_URL},
    {"type": "input_file", "file_id": "file-1"},
    {"type": "input_audio", "input_audio": {"data": "AAAA", "format": "wav"}},
]


def part(text, kind="text", **fields):
    return {"type": kind, "text": text, **fields}


def user(content, **fields):
    return {"role": "user", "content": content, **fields}


def assistant(content, **fields):
    return {"role": "assistant", "content": content, **fields}


def uncached(text):
    """As an SDK dumps a part."""
    return [part(text, cache_control=None)]


def chat(*messages):
    return "/v1/chat/completions", {"messages": [{"role": "system", "content": OTHER}, *messages]}


def anthropic(*messages):
    return "/v1/messages", {"system": OTHER, "messages": messages, "max_tokens": 50}


def responses(*items):
    return "/v1/responses", {"instructions": OTHER, "input": items}


def gemini(*texts):
    contents = [{"role": "user", "parts": [{"text": text} for text in texts]}]
    return GEMINI, {"contents": contents}


CALL = {"id": "1", "type": "function", "function": {"name": "look_up", "arguments": "{}"}}
CHAT_LOOP = [
    assistant(OTHER, tool_calls=[CALL]),
    {"role": "tool", "tool_call_id": "1", "content": uncached("It rains.")},
]
TOOL_USE = assistant(
    [part(OTHER), part("So do mosses."), {"type": "tool_use", "id": "1", "name": "f", "input": {}}]
)
TOOL_RESULT = {"type": "tool_result", "tool_use_id": "1", "content": [part("Rain"), part("Wind")]}
RESPONSES_LOOP = [
    {"type": "reasoning", "id": "1", "summary": [part("Think of ferns.", "summary_text")]},
    {"type": "function_call", "call_id": "1", "name": "look_up", "arguments": "{}"},
    {"type": "function_call_output", "call_id": "1", "output": "It rains."},
]

REQUESTS = {
    "string": lambda t: chat(user(t)),
    "parts, then thanks": lambda t: chat(user([part(t), part("thanks")])),
    "messages, then thanks": lambda t: chat(user(t), user("thanks")),
    "null cache_control": lambda t: chat(user(uncached(t))),
    "the same on the message": lambda t: chat(user(t, cache_control=None)),
    "the same on every turn": lambda t: chat(
        user(uncached(POEM)), assistant(uncached(OTHER)), user(uncached(t))
    ),
    "untyped part": lambda t: chat(user([{"text": t}])),
    **{
        f"{kind} part": lambda t, kind=kind: chat(user([part(t, kind)]))
        for kind in ("input_text", "guarded_text", "grounding_source", "query")
    },
    **{
        f"before {file['type']}": lambda t, file=file: chat(user([part(t), file, part("thanks")]))
        for file in CHAT_ATTACHMENTS
    },
    **{
        f"after {file['type']}": lambda t, file=file: chat(user([file, part(t)]))
        for file in CHAT_ATTACHMENTS
    },
    "then an image": lambda t: chat(user(t), user(CHAT_ATTACHMENTS[:1])),
    "then a developer message": lambda t: chat(user(t), {"role": "developer", "content": POEM}),
    "then the start of an answer": lambda t: chat(user(t), assistant("Ferns")),
    "then a tool loop": lambda t: chat(user(uncached(t)), *CHAT_LOOP),
    "after a refusal": lambda t: chat(
        user(POEM), assistant([{"type": "refusal", "refusal": "No."}]), user(uncached(t))
    ),
    "another name for the role": lambda t: chat({"role": "human", "content": t}),
    "anthropic": lambda t: anthropic(user(t)),
    "anthropic, attachments": lambda t: anthropic(user([*uncached(t), DOCUMENT, ANTHROPIC_IMAGE])),
    "anthropic, unknown block": lambda t: anthropic(
        user(CARD), assistant("Done."), user([part(t, "input_text")])
    ),
    "anthropic, tool loop": lambda t: anthropic(user(t), TOOL_USE, user([TOOL_RESULT])),
    "anthropic, after a result": lambda t: anthropic(
        user(CARD), TOOL_USE, user([TOOL_RESULT, part(t)])
    ),
    "anthropic, before a result": lambda t: anthropic(
        user(CARD), TOOL_USE, user([part(t), TOOL_RESULT])
    ),
    "responses, string": lambda t: ("/v1/responses", {"instructions": OTHER, "input": t}),
    "responses, attachments": lambda t: responses(
        user([part(t, "input_text"), *RESPONSES_ATTACHMENTS], type="message")
    ),
    "responses, tool loop": lambda t: responses(user(t), *RESPONSES_LOOP),
    "responses, null cache_control": lambda t: responses(
        user([part(t, "input_text", cache_control=None)]), *RESPONSES_LOOP
    ),
    "responses, second turn": lambda t: responses(
        user(POEM), assistant([part(OTHER, "output_text")]), user(t)
    ),
    "completions": lambda t: ("/v1/completions", {"prompt": t}),
    "completions, batch": lambda t: ("/v1/completions", {"prompt": [t, "what is my balance"]}),
    "gemini": gemini,
    "gemini, then thanks": lambda t: gemini(t, "thanks"),
}

# LiteLLM finds no text in these, so without litellm_hook.py it would call no guardrail.
UNSEEN = {
    "bare object": lambda t: ("/v1/chat/completions", {"messages": [user(part(t))]}),
    "list of strings": lambda t: ("/v1/chat/completions", {"messages": [user([t])]}),
    "anthropic, bare object": lambda t: anthropic(user(part(t))),
    "anthropic, list of strings": lambda t: anthropic(user([t])),
    "responses, bare object": lambda t: ("/v1/responses", {"input": [user(part(t, "input_text"))]}),
    "responses, list of strings": lambda t: ("/v1/responses", {"input": [user([t])]}),
    "responses, bare message": lambda t: ("/v1/responses", {"input": user(t)}),
    "responses, bare part": lambda t: ("/v1/responses", {"input": [part(t, "input_text")]}),
    "gemini, bare part": lambda t: (GEMINI, {"contents": {"parts": {"text": t}}}),
    "gemini, string": lambda t: (GEMINI, {"contents": t}),
}
