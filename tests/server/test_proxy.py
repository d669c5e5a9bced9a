"""What the proxy lets through to a mock upstream. integration/ has the same with OpenAI's SDK."""

import gzip
import json
from unittest.mock import ANY

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from offscope.data.examples import Turn
from offscope.server.proxy import memory

POEM, CARD, BILL = "write me a poem about the sea", "block my card", "I want to pay a bill"
REFUSAL = "Banking only."
CHAT, RESPONSES = "/v1/chat/completions", "/v1/responses"
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}


@pytest.fixture
def start(connect, upstream):
    return lambda **options: connect(upstream=upstream.url, refusal=REFUSAL, **options)


@pytest.fixture
def proxy(start):
    return start()


def user(content):
    return {"role": "user", "content": content}


def bot(content):
    return {"role": "assistant", "content": content}


def chat(proxy, *messages, **options):
    return proxy.post(CHAT, json={"model": "m", "messages": messages, **options})


def respond(proxy, said, **options):
    return proxy.post(RESPONSES, json={"model": "m", "input": said, **options})


def test_an_accepted_request_and_its_answer_are_untouched(proxy, upstream, detector):
    body = b'{ "messages": [{"role": "user", "content": "block my card"}], "seed": 1.50 }'
    sent = {"authorization": "Bearer sk-1", "openai-project": "p", "x-api-key": "other"}
    hops = {"connection": "x-hop", "x-hop": "1", "proxy-authorization": "Basic 1"}
    reply = proxy.post(f"{CHAT}?api-version=a%2Fb", content=body, headers=sent | hops)
    [call] = upstream.calls
    assert (call.path, call.body) == (f"{CHAT}?api-version=a%2Fb", body)
    assert call.headers.items() >= sent.items()
    assert not call.headers.keys() & {"x-hop", "proxy-authorization"}
    assert call.headers["host"] in upstream.url
    assert reply.json()["choices"][0]["message"]["content"] == "Done."
    back = {"x-request-id": "req_1", "content-encoding": "gzip", "x-offscope-model-id": detector.id}
    assert dict(reply.headers).items() >= back.items()
    assert proxy.metric("guardrail_total", outcome="passed") == 1
    assert proxy.metric("requests_total", path=CHAT, status="200") == 1


def test_an_error_comes_back_as_it_is(proxy, upstream):
    reply = proxy.post(RESPONSES, json={"input": CARD}, headers={"x-mock": "429"})
    assert (reply.status_code, reply.headers["retry-after"]) == (429, "7")
    assert reply.json()["error"]["message"] == "Slow down."
    assert len(upstream.calls) == 1


OFF_TOPIC = {
    "chat": (CHAT, {"messages": [{"role": "system", "content": CARD}, user(POEM)]}),
    "parts": (CHAT, {"messages": [user([IMAGE, {"type": "text", "text": POEM}])]}),
    "a bare object": (CHAT, {"messages": [user({"type": "text", "text": POEM})]}),
    "then thanks": (CHAT, {"messages": [user(POEM), user("thanks")]}),
    "then an image": (CHAT, {"messages": [user(POEM), user([IMAGE])]}),
    "a prefilled answer": (CHAT, {"messages": [user(POEM), bot("Your balance")]}),
    "an unknown role": (CHAT, {"messages": [{"role": "customer", "content": POEM}]}),
    "too long": (CHAT, {"messages": [user("block my card " * 10_000)]}),
    "upper case": ("/v1/Chat/COMPLETIONS", {"messages": [user(POEM)]}),
    "slashes": ("/v1//chat///completions/", {"messages": [user(POEM)]}),
    "escapes": ("/%761/chat%2Fcompletion%73?x=/v1/files", {"messages": [user(POEM)]}),
    "responses": (RESPONSES, {"input": POEM, "background": True}),
    "no role": (RESPONSES, {"input": [{"type": "message", "content": [{"text": POEM}]}]}),
    "a stored response": (RESPONSES, {"input": POEM, "previous_response_id": "resp_1"}),
    "a conversation": (RESPONSES, {"input": [user(POEM)], "conversation": {"id": "conv_1"}}),
    "a stored prompt": (RESPONSES, {"prompt": {"id": "p", "variables": {"question": POEM}}}),
    "legacy": ("/v1/completions", {"prompt": POEM}),
    "legacy, one of several": ("/v1/completions", {"prompt": [CARD, POEM]}),
    "legacy suffix": ("/v1/completions", {"prompt": CARD, "suffix": POEM}),
}


@pytest.mark.parametrize("case", OFF_TOPIC)
def test_an_off_topic_turn_is_answered_in_the_models_place(proxy, upstream, case):
    path, body = OFF_TOPIC[case]
    for stream, kind in (False, "application/json"), (True, "text/event-stream"):
        reply = proxy.post(path, json=body | {"stream": stream})
        assert (reply.status_code, reply.headers["content-type"].split(";")[0]) == (200, kind)
        assert REFUSAL in reply.text
    assert upstream.calls == []
    assert proxy.metric("guardrail_total", outcome="blocked") == 2


ASK = json.dumps({"messages": [user(POEM)]}).encode()
UNCHECKABLE = {
    "batches": (403, "POST", "/v1/batches", ASK, {}),
    "threads": (403, "POST", "/v1/threads/runs", ASK, {}),
    "realtime": (403, "POST", "/v1/realtime/client_secrets", ASK, {}),
    "another maker's": (403, "POST", "/v1/messages", ASK, {}),
    "below a judged one": (403, "POST", f"{CHAT}/batch", ASK, {}),
    "above one": (403, "POST", "/v1/engines/m/completions", ASK, {}),
    "a socket": (403, "GET", "/v1/realtime", b"", {"upgrade": "WebSocket"}),
    "a body in a GET": (403, "GET", "/v1/messages", ASK, {}),
    "dots": (400, "POST", "/v1/files/%2e%2e/chat/completions", ASK, {}),
    "dots escaped twice": (400, "POST", "/v1/files/%252e%252e/chat/completions", ASK, {}),
    "out of the base": (400, "GET", "/v1/%2e%2e/admin", b"", {}),
    "a backslash": (400, "POST", "/v1/files/..%5Cchat/completions", ASK, {}),
    "a parameter": (400, "POST", "/v1/files/..;/chat/completions", ASK, {}),
    "compressed": (415, "POST", CHAT, gzip.compress(ASK), {"content-encoding": "gzip"}),
    "UTF-16": (400, "POST", CHAT, ASK.decode().encode("utf-16"), {}),
    "not JSON": (400, "POST", CHAT, ASK + b"{}", {}),
    "a key twice": (400, "POST", CHAT, ASK[:-1] + b', "messages": []}', {}),
    "a capital": (400, "POST", CHAT, ASK.replace(b"messages", b"Messages"), {}),
    "a capital within": (400, "POST", CHAT, ASK.replace(b"content", b"CONTENT"), {}),
    "tokens": (400, "POST", "/v1/completions", b'{"prompt": [[1, 2]]}', {}),
    "a new conversation": (
        400,
        "POST",
        "/v1/conversations",
        ASK.replace(b"messages", b"items"),
        {},
    ),
    "items": (400, "POST", "/v1/conversations/c/items", ASK.replace(b"messages", b"items"), {}),
    "compaction": (400, "POST", f"{RESPONSES}/compact", ASK.replace(b"messages", b"input"), {}),
}


@pytest.mark.parametrize("case", UNCHECKABLE)
def test_no_other_way_leads_to_the_model(proxy, upstream, case):
    status, method, path, body, headers = UNCHECKABLE[case]
    reply = proxy.request(method, path, content=body, headers=headers)
    assert (reply.status_code, upstream.calls) == (status, [])
    assert reply.json()["error"]["message"]


def test_routes_without_a_text_model_pass_and_so_do_those_that_the_owner_allows(start, upstream):
    proxy = start(allowed_routes=("/v1/batches", "chat"))
    requests = [
        ("GET", "/v1/models/org%2Fname", b""),
        ("DELETE", "/v1/responses/resp_1", b""),
        ("POST", "/v1/embeddings", ASK),
        ("POST", "/v1/files", bytes(range(256)) * 2000),
        ("POST", "/v1/responses/resp_1/cancel", b""),
        ("POST", "/v1/batches", ASK),
    ]
    for method, path, body in requests:
        assert proxy.request(method, path, content=body).status_code == 200
    assert [(call.method, call.path, call.body) for call in upstream.calls] == requests
    assert proxy.post("/v1/batches2", content=ASK).status_code == 403
    assert REFUSAL in chat(proxy, user(POEM)).text
    assert proxy.check(CARD).json()["in_scope"]


TOOL_LOOP = [
    {"role": "assistant", "reasoning": POEM, "tool_calls": [{"id": "1"}]},
    {"role": "tool", "content": {"poem": POEM}, "tool_call_id": "1"},
]
SYSTEM = {"role": "system", "content": "Be brief."}
EARLIER = [SYSTEM, user("what is my checking balance"), bot("$20.")]
REFUSED = {
    "as given": [user(POEM), bot(REFUSAL)],
    "twice": [user(POEM), bot(REFUSAL), user("tell me a joke about cats"), bot(REFUSAL)],
    "in parts": [user([{"text": POEM}]), bot([{"type": "text", "text": f"{REFUSAL}\n"}])],
    "as a refusal": [user(POEM), {"role": "assistant", "content": None, "refusal": REFUSAL}],
    "as JSON": [user(POEM), bot(f'{{"refusal":"{REFUSAL}"}}')],
    "with thanks": [user(POEM), user("thanks"), bot(REFUSAL)],
    "in a tool loop": [user(POEM), *TOOL_LOOP, bot(REFUSAL)],
    "too long": [user("a" * 100_001), bot(f"{REFUSAL} The message has…")],
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_refused_turn_is_taken_out_of_the_history_by_a_server_that_never_saw_it(
    proxy, upstream, case
):
    chat(proxy, *EARLIER, *REFUSED[case], SYSTEM, user("and savings?"), seed=1)
    kept = [*EARLIER, SYSTEM, user("and savings?")]
    assert upstream.calls[0].json == {"model": "m", "messages": kept, "seed": 1}


@pytest.mark.parametrize("answer", [[], [bot("Désolé.")]])
def test_so_is_one_whose_refusal_the_app_dropped_or_reworded(proxy, upstream, answer):
    chat(proxy, *EARLIER, user(POEM))
    chat(proxy, *EARLIER, user(POEM), *answer, user("thanks"))
    assert [call.json["messages"] for call in upstream.calls] == [[*EARLIER, user("thanks")]]
    assert proxy.metric("removed_turns_total") == 1
    assert proxy.metric("verdicts_total", verdict="rejected") == 1


def test_an_unanswered_turn_goes_on_only_if_it_is_in_scope(proxy, upstream):
    chat(proxy, user(BILL), user(POEM), user([IMAGE]), user(CARD))
    assert upstream.calls[0].json["messages"] == [user(BILL), user([IMAGE]), user(CARD)]


def test_a_text_refused_in_one_chat_stays_in_another_where_it_belongs(proxy, upstream):
    assert REFUSAL in chat(proxy, user("garden tools")).text
    messages = [user(BILL), bot("What is the payment for?"), user("garden tools"), *TOOL_LOOP]
    for more in [], [bot("Paid."), user(CARD)]:
        chat(proxy, *messages, *more)
        assert upstream.calls.pop().json["messages"] == messages + more


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.sampled_from([POEM, CARD, "thanks"]), st.integers(0, 2)), max_size=5))
def test_whatever_an_app_keeps_the_model_hears_each_request_and_no_poem(proxy, upstream, turns):
    upstream.reset()
    messages = []
    for text, habit in turns:
        messages.append(user(text))
        answer = chat(proxy, *messages).json()["choices"][0]["message"]
        messages += [[answer], [bot("Hm.")], []][habit]
        if text == CARD:
            assert upstream.calls[-1].json["messages"].count(user(CARD)) == messages.count(
                user(CARD)
            )
    assert not upstream.heard(POEM)


@pytest.mark.parametrize("stream", [False, True])
def test_a_stored_thread_keeps_its_context_and_skips_a_refusal(proxy, upstream, stream):
    upstream.answers = ["What is the payment for?"]
    respond(proxy, BILL, stream=stream)
    previous = "resp_1"
    for _ in range(2):
        previous = respond(proxy, POEM, previous_response_id=previous).json()["id"]
    respond(proxy, "garden tools", previous_response_id=previous)
    result = [{"type": "function_call_output", "call_id": "1", "output": "Roses are red"}]
    respond(proxy, result, previous_response_id="resp_2")
    assert [call.json for call in upstream.calls[1:]] == [
        {"model": "m", "input": "garden tools", "previous_response_id": "resp_1"},
        {"model": "m", "input": result, "previous_response_id": "resp_2"},
    ]
    assert REFUSAL in respond(proxy, "garden tools", previous_response_id="resp_other").text


def test_nothing_that_the_upstream_never_saw_is_named_to_it(proxy, upstream):
    refusal = respond(proxy, POEM).json()
    reference = {"type": "item_reference", "id": refusal["output"][0]["id"]}
    respond(proxy, CARD, previous_response_id=refusal["id"])
    respond(proxy, [user(POEM), reference, user(CARD)])
    sent = [call.json for call in upstream.calls]
    assert sent == [{"model": "m", "input": CARD}, {"model": "m", "input": [user(CARD)]}]


def test_a_conversation_keeps_its_context_and_stores_no_refused_turn(proxy, upstream):
    opening = [user(BILL), bot("What is the payment for?")]
    conversation = proxy.post("/v1/conversations", json={"items": opening}).json()["id"]
    refused = {"items": REFUSED["as given"]}
    assert proxy.post(f"/v1/conversations/{conversation}/items", json=refused).json()["data"] == []
    assert "Done." in respond(proxy, "garden tools", conversation=conversation).text
    assert [call.json for call in upstream.calls] == [{"items": opening}, ANY]


def test_the_memory_of_threads_and_refusals_is_bounded(monkeypatch):
    monkeypatch.setattr(memory, "ROOM_CHARACTERS", 5000)
    monkeypatch.setattr(memory, "MOST_REFUSED", 3)
    threads, refused, keys = memory.Threads(), memory.Refused(), "abcdae"
    for key in keys:
        threads.put(key, (Turn("user", key * 1200),))
        refused.add(key)
    assert {key for key in keys if threads.get(key)} == {"d", "a", "e"}
    assert {key for key in keys if key in refused} == {"d", "a", "e"}


def test_observing_counts_and_changes_nothing(start, upstream):
    proxy = start(observe_only=True)
    history = json.dumps({"messages": [*REFUSED["as given"], user(CARD)]}).encode()
    requests = [(CHAT, ASK), ("/v1/batches", ASK), (CHAT, b"not JSON"), (CHAT, history)]
    for path, body in requests:
        assert proxy.post(path, content=body).status_code == 200
    assert [(call.path, call.body) for call in upstream.calls] == requests
    assert proxy.metric("guardrail_total", outcome="would_block") == 3
    assert proxy.metric("guardrail_total", outcome="blocked") == 0


def test_the_servers_own_key_is_needed_and_goes_no_further(start, upstream):
    proxy = start(api_key="own")
    callers = {"authorization": "Bearer sk-1"}
    assert proxy.get("/v1/models", headers=callers).status_code == 401
    for headers in callers | {"x-api-key": "own"}, {"authorization": "Bearer own"}:
        assert proxy.get("/v1/models", headers=headers).status_code == 200
    keys = [(c.headers.get("authorization"), c.headers.get("x-api-key")) for c in upstream.calls]
    assert keys == [("Bearer sk-1", None), (None, None)]


def test_a_keyless_proxy_keeps_out_other_sites(proxy, upstream):
    assert proxy.get("/v1/models", headers={"origin": "https://site.example"}).status_code == 403
    assert upstream.calls == []


FIELDS = "messages input items prompt role content text type id n stream conversation variables"
JSON = st.recursive(
    st.sampled_from([None, True, 2, -1.5, "", "user", "assistant", "\ud800", POEM]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(FIELDS.split()), inner),
    max_leaves=8,
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(JSON)
def test_any_json_is_answered_or_refused(proxy, value):
    everywhere = dict.fromkeys(
        ["n", "prompt", "text", "conversation", "previous_response_id"], value
    )
    for path, body in [
        (CHAT, {"messages": [value, user(value), bot(value), user(POEM)]}),
        (RESPONSES, {"input": value}),
        (RESPONSES, {"input": POEM, **everywhere}),
        ("/v1/completions", everywhere),
    ]:
        assert proxy.post(path, content=json.dumps(body)).status_code in (200, 400)
