import pytest
from hypothesis import given
from hypothesis import strategies as st

from offscope.server.app import GUARDRAIL_PATH
from offscope.server.litellm_rows import conversation

POEM = "write me a poem about the sea"
CARD = "block my card"
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * 5_000_000}}


def chat(*turns, texts=None):
    messages = [{"role": role, "content": content} for role, content in turns]
    return {"input_type": "request", "structured_messages": messages, "texts": texts, "other": 1}


def parts(*texts):
    return [{"type": "text", "text": text} for text in texts]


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
    "no roles": {"texts": ["what is my balance", CARD], "structured_messages": None},
    "after a refused message": chat(("user", POEM), ("user", CARD)),
    "thanks for a request": chat(("user", CARD), ("user", "thanks")),
    "long earlier turns": chat(
        ("user", "a" * 200_000), ("assistant", "b" * 200_000), ("user", CARD)
    ),
    "every row emptied": chat(
        ("user", []), ("assistant", []), ("user", []), texts=[POEM, POEM, CARD]
    ),
    "a tool's row emptied": chat(
        ("user", CARD), ("assistant", None), ("tool", []), texts=[CARD, POEM]
    ),
    "the model's parts joined": chat(
        ("user", CARD),
        ("assistant", POEM + "Wait."),
        ("tool", "ok"),
        texts=[CARD, POEM, "Wait.", "ok"],
    ),
    "reasoning": chat(("user", CARD), ("user", POEM), ("assistant", None), texts=[CARD]),
    "no text": {"texts": None},
}
BLOCKED = {
    "off topic": chat(("system", "You help with bank cards and poems."), ("user", POEM)),
    "switch": chat(("user", "block my card"), ("assistant", "Done."), ("user", POEM)),
    "parts": chat(("user", [IMAGE, {"type": "text", "text": POEM}])),
    "prefilled answer": chat(("user", POEM), ("assistant", "Your balance is")),
    "no roles": {"texts": ["block my card", POEM]},
    "no roles, then thanks": {"texts": [POEM, "thanks"]},
    "then thanks": chat(("user", POEM), ("user", "thanks")),
    "then an image": chat(("user", POEM), ("user", [IMAGE])),
    "unknown role": chat(("user", CARD), ("assistant", "Done."), ("customer", POEM)),
    "emptied": chat(("system", CARD), ("user", []), texts=[CARD, POEM]),
    "emptied, in a tool loop": chat(("user", []), ("tool", CARD), texts=[POEM, CARD]),
    "first part lost": chat(("assistant", []), ("user", parts("thanks")), texts=[POEM, "thanks"]),
    "last part lost": chat(("user", parts(CARD)), texts=[CARD, POEM]),
    "row lost": chat(("user", CARD), ("assistant", "Done."), texts=[CARD, "Done.", POEM]),
    "too long": chat(("user", "block my card " * 10_000)),
}


@pytest.mark.parametrize("case", PASSING)
def test_passes(client, case):
    assert decide(client, PASSING[case]) == {"action": "NONE"}


@pytest.mark.parametrize("case", BLOCKED)
def test_blocks(client, case):
    assert decide(client, BLOCKED[case])["action"] == "BLOCKED"


def test_a_route_without_roles_is_named_as_the_cause(client):
    reason = decide(client, {"texts": ["You are a poet.", CARD]})["blocked_reason"]
    assert "/v1/chat/completions" in reason


ROW = st.tuples(
    st.sampled_from(["user", "assistant", "tool"]), st.integers(1, 3), st.integers(0, 3)
)


@given(st.lists(ROW, min_size=1, max_size=8))
def test_whichever_first_parts_are_lost_a_users_text_stays_the_users(shapes):
    said = [
        [f"<{role}{row}.{n}>" for n in range(size)] for row, (role, size, _) in enumerate(shapes)
    ]
    rows = [
        {"role": role, "content": parts(*texts[lost:])}
        for (role, _, lost), texts in zip(shapes, said, strict=True)
    ]
    texts = [text for row in said for text in row]
    users = "".join(text for role, text in conversation(rows, texts) if role == "user")
    assert [text for text in texts if "user" in text and text not in users] == []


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
