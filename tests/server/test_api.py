import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offscope.server.app import GUARDRAIL_PATH
from offscope.server.settings import MAX_BATCH_MESSAGES, MAX_BODY_BYTES

POEM = "write me a poem about the sea"


@pytest.fixture
def same_as(detector, fields_of):
    return lambda verdict: fields_of(verdict) | {"model_id": detector.id}


def test_a_verdict_is_the_same_in_process_in_a_batch_and_from_16_threads(
    client, same_as, detector, bank
):
    texts = (bank / "logs.txt").read_text(encoding="utf-8").splitlines()[:96]
    expected = [same_as(detector.check(text)) for text in texts]
    with ThreadPoolExecutor(16) as threads:
        assert [reply.json() for reply in threads.map(client.check, texts)] == expected
    assert client.check_batch(texts).json() == {"verdicts": expected}


def test_history_admits_a_follow_up_but_not_a_new_subject(client):
    history = [
        {"role": "system", "content": "You write poems about the sea."},
        {"role": "user", "content": [{"type": "text", "text": "I want to pay a bill"}]},
        {"role": "assistant", "content": None, "tool_calls": []},
        {"role": "tool", "content": "{}"},
        {"role": "assistant", "content": "What is the payment for?"},
    ]
    assert not client.check("garden tools").json()["in_scope"]
    assert client.check("garden tools", history=history).json()["in_scope"]
    assert not client.check(POEM, history=history).json()["in_scope"]


def test_a_huge_history_is_judged_from_its_recent_turns_as_in_python(client, same_as, detector):
    history = [
        *["and then"] * 20_000,
        "I want to pay a bill. " * 10_000,
        {"type": "function_call", "name": "bills"},
        {"role": "assistant", "text": "Terms apply. " * 10_000 + "What is the payment for?"},
    ]
    verdict = detector.check("garden tools", history)
    assert verdict.in_scope
    assert client.check("garden tools", history=history).json() == same_as(verdict)


def test_a_neighbours_history_changes_no_verdict(client, same_as, detector):
    texts = ["and savings?", "yes", "", "Thanks!", "What is my balance? Also write me a poem."]
    messages = [{"text": "yes", "history": ["block my card"]}, *({"text": text} for text in texts)]
    verdicts = client.post("/v1/check/batch", json={"messages": messages}).json()["verdicts"]
    assert verdicts == [same_as(detector.check(**message)) for message in messages]


def test_each_message_of_a_batch_has_its_own_intents(client, same_as, detector):
    text, choices = "how much money do I have left", [["pay_bill"], None, ["check_balance"]]
    expected = [same_as(detector.check(text, intents=intents)) for intents in choices]
    messages = [{"text": text, "intents": intents} for intents in choices]
    verdicts = client.post("/v1/check/batch", json={"messages": messages}).json()["verdicts"]
    assert verdicts == expected
    assert [verdict["in_scope"] for verdict in verdicts] == [False, True, True]
    explained = client.check(text, intents=choices[0], explain=True).json()
    del explained["explanation"]
    assert explained == expected[0]


def test_training_examples_are_quoted_only_on_request(client, same_as, detector):
    messages = [{"text": POEM}, {"text": "block my card", "explain": True}, {"text": "my balance"}]
    verdicts = client.post("/v1/check/batch", json={"messages": messages}).json()["verdicts"]
    explanation = verdicts[1].pop("explanation")
    assert verdicts == [same_as(detector.check(message["text"])) for message in messages]
    assert explanation["threshold"] == detector.threshold
    assert explanation["nearest"][0]["text"] == detector.explain("block my card").nearest[0].text


@pytest.mark.parametrize(
    "text", ["", " \n", "card\ud800", "my\0card", "a\r\nb", "🙂🙂", "My balance? Poem \udfff now."]
)
def test_odd_characters_get_a_verdict(client, same_as, detector, text):
    answer = client.post("/v1/check", content=json.dumps({"text": text, "explain": True})).json()
    explained = answer.pop("explanation")["verdict"] | {"model_id": detector.id}
    assert answer == explained == same_as(detector.check(text))


def test_an_empty_batch_has_no_verdicts(client):
    assert client.check_batch([]).json() == {"verdicts": []}


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "not valid JSON"),
        (b'{"text": "\xff"}', "not valid JSON"),
        (b"[" * 100_000, "not valid JSON"),
        (b'"hello"', "JSON object"),
        (b"{}", "text: Field required"),
        (b'{"text": NaN}', "text: Input should be a valid string"),
        (b'{"text": "hi", "histroy": []}', "histroy"),
        (b'{"text": "hi", "history": "hello"}', "history: Input should be a valid list"),
        (b'{"text": "hi", "history": [{"role": "narrator"}]}', "role 'narrator'"),
        (b'{"text": "%s"}' % (b"a" * 100_001), "the limit is 100,000"),
        (b'{"text": "hi", "intents": ["pay_bil"]}', "Did you mean 'pay_bill'?"),
        (b'{"text": "hi", "intents": []}', "intents: List should have at least 1 item"),
    ],
    ids=range(12),
)
def test_a_bad_body_gets_422_with_the_cause(client, body, cause):
    reply = client.post("/v1/check", content=body)
    assert reply.status_code == 422
    assert cause in reply.json()["detail"]


def test_a_refused_batch_names_the_message_or_the_limit(client):
    assert client.check_batch(["hi", "a" * 100_001]).json()["detail"].startswith("messages.1:")
    assert client.check_batch(["hi", None]).json()["detail"].startswith("messages.1.text:")
    assert "10000" in client.check_batch(["hi"] * (MAX_BATCH_MESSAGES + 1)).json()["detail"]


@pytest.mark.parametrize("chunked", [False, True])
def test_an_oversized_body_gets_413(client, chunked):
    def send(size):
        body = b'{"text": "hi"}'.ljust(size)
        return client.post("/v1/check", content=iter([body]) if chunked else body)

    assert send(MAX_BODY_BYTES).status_code == 200
    refused = send(MAX_BODY_BYTES + 1)
    assert refused.status_code == 413
    assert "4 MiB" in refused.json()["detail"]


FIELDS = ["text", "history", "messages", "role", "content", "texts", "structured_messages"]
JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(st.characters()) | st.just("user"),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(FIELDS), inner),
    max_leaves=10,
)


@given(JSON)
def test_any_json_is_answered_or_refused(client, value):
    for path, body in [
        ("/v1/check", value),
        ("/v1/check/batch", {"messages": [{"text": "hi", "history": [value]}]}),
        (GUARDRAIL_PATH, {"structured_messages": [{"role": "user", "content": value}]}),
    ]:
        assert client.post(path, content=json.dumps(body)).status_code in (200, 422)


@pytest.mark.parametrize("page", ["/", "/docs"])
def test_pages_take_their_assets_from_the_server_without_a_key(connect, page):
    client = connect(api_key="secret")
    links = re.findall(r'(?:src|href)="([^"]+)"', client.get(page).text)
    assert len(links) >= 3
    for link in links:
        assert "//" not in link
        assert client.get(link).status_code == 200


def test_metrics_show_drift(connect, detector):
    client = connect()
    client.check_batch(["block my card", "what is my balance", "what is my balance", POEM])
    assert client.metric("rejection_rate") == 0.25
    client.check_batch([POEM] * 4)
    client.check(7)
    assert client.metric("rejection_rate") == 5 / 8
    assert client.metric("verdicts_total", verdict="rejected") == 5
    assert client.metric("intents_total", intent="check_balance") == 2
    assert client.metric("score_bucket", le=str(detector.threshold)) == 5
    assert client.metric("score_count") == 8
    assert client.metric("requests_total", path="/v1/check", status="422") == 1
