import pytest

from offscope.server.app import GUARDRAIL_PATH

POEM = "write me a poem about the sea"
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * 5_000_000}}


def chat(*turns):
    messages = [{"role": role, "content": content} for role, content in turns]
    return {"input_type": "request", "structured_messages": messages, "litellm_call_id": "1"}


def decide(client, body):
    return client.post(GUARDRAIL_PATH, json=body).json()


PASSING = {
    "on topic": chat(("system", POEM), ("user", "block my card")),
    "back on topic": chat(("user", POEM), ("assistant", "No."), ("user", "block my card")),
    "follow-up": chat(
        ("user", "I want to pay a bill"),
        ("assistant", "What is the payment for?"),
        ("user", "garden tools"),
    ),
    "small talk": chat(("user", "Thanks!")),
    "tool result": chat(("user", "block my card"), ("assistant", None), ("tool", POEM)),
    "image alone": chat(("user", POEM), ("assistant", "No."), ("user", [IMAGE])),
    "response": {"input_type": "response", "texts": [POEM]},
    "no roles": {"texts": [POEM, "block my card"], "structured_messages": None},
    "no text": {"texts": None},
}
BLOCKED = {
    "off topic": chat(("system", "You help with bank cards and poems."), ("user", POEM)),
    "switch": chat(("user", "block my card"), ("assistant", "Done."), ("user", POEM)),
    "parts": chat(("user", [IMAGE, {"type": "text", "text": POEM}])),
    "prefilled answer": chat(("user", POEM), ("assistant", "Your balance is")),
    "no roles": {"texts": ["block my card", POEM]},
    "too long": chat(("user", "block my card " * 10_000)),
}


@pytest.mark.parametrize("case", PASSING)
def test_passes(client, case):
    assert decide(client, PASSING[case]) == {"action": "NONE"}


@pytest.mark.parametrize("case", BLOCKED)
def test_blocks(client, case):
    assert decide(client, BLOCKED[case])["action"] == "BLOCKED"


def test_the_owner_sets_the_refusal_and_may_block_small_talk(connect):
    client = connect(refusal="Banking only.", block_small_talk=True)
    blocked = {"action": "BLOCKED", "blocked_reason": "Banking only."}
    assert decide(client, PASSING["small talk"]) == blocked
    assert client.metric("guardrail_total", outcome="blocked") == 1


def test_observing_counts_what_would_be_blocked_and_blocks_nothing(connect):
    client = connect(observe_only=True)
    for body in [*BLOCKED.values(), PASSING["on topic"]]:
        assert decide(client, body) == {"action": "NONE"}
    assert client.metric("guardrail_total", outcome="would_block") == len(BLOCKED)
    assert client.metric("guardrail_total", outcome="passed") == 1
    assert client.metric("guardrail_total", outcome="blocked") == 0
