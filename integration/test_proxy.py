"""OpenAI's SDK, given only another base URL, in front of a mock on loopback."""

import json

import httpx2
import openai
import pytest
from pydantic import BaseModel

from tests.server.mock_openai import PATIENCE

POEM, CARD, BILL = "write me a poem about the sea", "block my card", "I want to pay a bill"
REFUSAL = "Banking only."


class Card(BaseModel):
    number: str


@pytest.fixture(scope="module")
def client(serve, mock):
    server = serve("--upstream", mock.url, "--refusal", REFUSAL)
    return openai.OpenAI(base_url=f"{server.url}/v1", api_key="sk-caller", max_retries=0)


def asking(text, how="", **options):
    messages = [{"role": "user", "content": text}]
    return {"model": "m", "messages": messages, "extra_headers": {"x-mock": how}, **options}


def valid(*records):
    """The SDK builds its objects without checking them, and other clients do check."""
    for record in records:
        type(record).model_validate(record.to_dict())
    return records[-1]


def test_a_chat_refusal_is_an_ordinary_answer(client, upstream):
    whole = valid(client.chat.completions.create(**asking(POEM, n=2)))
    assert [(c.message.content, c.finish_reason) for c in whole.choices] == [(REFUSAL, "stop")] * 2
    streamed = asking(POEM, stream_options={"include_usage": True})
    assert valid(*client.chat.completions.create(**streamed, stream=True)).usage.total_tokens == 0
    with client.chat.completions.stream(**streamed) as stream:
        assert stream.get_final_completion().choices[0].message.content == REFUSAL
    assert upstream.calls == []


def test_so_is_a_response_and_a_legacy_completion(client, upstream):
    assert valid(client.responses.create(model="m", input=POEM)).output_text == REFUSAL
    valid(*client.responses.create(model="m", input=POEM, stream=True))
    with client.responses.stream(model="m", input=POEM) as stream:
        assert [e.delta for e in stream if e.type == "response.output_text.delta"] == [REFUSAL]
        assert stream.get_final_response().output_text == REFUSAL
    legacy = valid(client.completions.create(model="m", prompt=[CARD, POEM]))
    assert [choice.text.startswith(REFUSAL) for choice in legacy.choices] == [True, True]
    chunks = client.completions.create(model="m", prompt=POEM, stream=True)
    assert "".join(chunk.choices[0].text for chunk in chunks) == REFUSAL
    assert upstream.calls == []


def test_a_refusal_breaks_no_parser_of_structured_output(client):
    message = client.chat.completions.parse(**asking(POEM), response_format=Card).choices[0].message
    assert (message.parsed, message.refusal) == (None, REFUSAL)
    loose = client.chat.completions.create(**asking(POEM), response_format={"type": "json_object"})
    assert json.loads(loose.choices[0].message.content) == {"refusal": REFUSAL}
    with client.responses.stream(model="m", input=POEM, text_format=Card) as stream:
        assert [e.delta for e in stream if e.type == "response.refusal.delta"] == [REFUSAL]
        response = stream.get_final_response()
    assert (response.output_parsed, response.output[0].content[0].refusal) == (None, REFUSAL)


@pytest.mark.parametrize("keeping", ["messages", "items", "previous_response_id", "conversation"])
def test_a_refused_turn_never_reaches_the_model_however_the_chat_is_kept(client, upstream, keeping):
    upstream.answers = ["What is the payment for?", "Paid."]
    history, answers = [], []
    state = {keeping: client.conversations.create().id} if keeping == "conversation" else {}
    for text in POEM, BILL, POEM, "garden tools":
        history.append({"role": "user", "content": text})
        if keeping == "messages":
            reply = client.chat.completions.create(model="m", messages=history)
            history.append(reply.choices[0].message)
            answers.append(reply.choices[0].message.content)
            continue
        said = history if keeping == "items" else text
        response = client.responses.create(model="m", input=said, **state)
        history += response.output
        answers.append(response.output_text)
        if keeping == "previous_response_id":
            state = {keeping: response.id}
    assert answers == [REFUSAL, "What is the payment for?", REFUSAL, "Paid."]
    assert not any(map(upstream.heard, [POEM, REFUSAL, "offscope"]))


def test_tool_calls_files_and_the_callers_key_pass(client, upstream):
    request = asking(CARD, "tool", tools=[openai.pydantic_function_tool(Card, name="block_card")])
    message = client.chat.completions.create(**request).choices[0].message
    result = {"role": "tool", "tool_call_id": message.tool_calls[0].id, "content": POEM}
    reply = client.chat.completions.create(
        model="m", messages=[*request["messages"], message, result]
    )
    assert reply.choices[0].message.content == "Done."
    assert upstream.calls[0].json["tools"] == request["tools"]
    assert upstream.calls[1].json["messages"][-1] == result
    client.files.create(file=("big.bin", b"\xff" * 40_000_000), purpose="user_data")
    assert upstream.calls[2].body.count(b"\xff") == 40_000_000
    assert {call.headers["authorization"] for call in upstream.calls} == {"Bearer sk-caller"}


def test_a_rate_limit_is_the_sdks_own_error(client, upstream):
    with pytest.raises(openai.RateLimitError) as caught:
        client.chat.completions.create(**asking(CARD, "429", stream=True))
    error = caught.value
    assert (error.code, error.request_id) == ("rate_limit_exceeded", "req_1")
    assert error.response.headers["retry-after"] == "7"


def test_a_slow_stream_is_read_as_it_comes(client, upstream):
    stream = client.chat.completions.create(**asking(CARD, "pause", stream=True))
    assert next(stream).choices[0].delta.content == "Done."
    upstream.go.set()
    assert [chunk.choices[0].finish_reason for chunk in stream] == ["stop"]


def test_a_stream_that_dies_raises(client, upstream):
    stream = client.chat.completions.create(**asking(CARD, "die", stream=True))
    next(stream)
    upstream.go.set()
    with pytest.raises((httpx2.RemoteProtocolError, openai.APIConnectionError)):
        list(stream)


def test_closing_a_stream_or_timing_out_stops_the_upstream(client, upstream):
    with client.chat.completions.create(**asking(CARD, "hang", stream=True)) as stream:
        next(stream)
    assert upstream.left.wait(PATIENCE)
    upstream.reset()
    with pytest.raises(openai.APITimeoutError):
        client.chat.completions.create(**asking(CARD, "think"), timeout=3)
    assert upstream.left.wait(PATIENCE)


def test_routes_that_cannot_be_checked_say_so(client, upstream):
    with pytest.raises(openai.PermissionDeniedError, match="--allow-route"):
        client.batches.create(input_file_id="f", endpoint="/v1/responses", completion_window="24h")
    with pytest.raises(Exception, match="403"), client.realtime.connect(model="m"):
        pass
    assert upstream.calls == []
