from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offscope.data.chat import turns_to_judge
from offscope.data.examples import Turn
from offscope.data.history import RECENT_CHARACTERS, RECENT_TURNS, read_history, recent_turns
from offscope.errors import DataError


def test_only_what_the_user_and_the_assistant_said_is_kept():
    parts = [
        {"type": "text", "text": "this"},
        {"type": "image_url"},
        {"type": "text", "text": "fee"},
    ]
    history = [
        {"role": "system", "content": "You are a bank."},
        "my balance",
        {"role": "assistant", "content": None, "tool_calls": []},
        {"role": "tool", "content": {"balance": 5}},
        Turn("assistant", "It is $5."),
        {"role": "user", "content": parts},
    ]
    turns = read_history(history)
    assert turns == (("user", "my balance"), ("assistant", "It is $5."), ("user", "this\nfee"))
    assert read_history(turns) == turns


@pytest.mark.parametrize(
    ("history", "cause"),
    [
        ("my balance", "must be a list"),
        ([7], "not int"),
        ([{"content": "a"}], "the role None"),
        ([{"role": ["user"], "content": "a"}], "the role"),
        ([{"role": "user", "content": 7}], "content must be text"),
        ([{"role": "user", "message": "a"}], "has 'message' but no 'content'"),
        ([{"type": "text", "text": "a"}], "the role 'text'"),
        ([("my balance", "It is $5.")], "the role 'my balance'"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_history_is_refused_with_its_cause(history, cause):
    with pytest.raises(DataError, match=cause):
        read_history(history)


@pytest.mark.parametrize(
    "message",
    [
        ("human", "fees"),
        {"role": "User", "text": "fees"},
        {"role": "user", "content": None, "text": "fees"},
        {"role": "user", "parts": [{"inline_data": {}}, {"text": "fees"}]},
        {"role": "user", "content": {"type": "text", "text": "fees"}},
        {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "fees"}]},
        {"type": "human", "data": {"type": "human", "content": "fees"}},
        SimpleNamespace(type="human", content=["fees"]),
        SimpleNamespace(role="user", content=[SimpleNamespace(text=SimpleNamespace(value="fees"))]),
    ],
    ids=range(9),
)
def test_a_turn_is_read_in_any_stacks_form(message):
    unspoken = [
        {"type": "function_call", "name": "fees", "arguments": "{}"},
        {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "Hmm."}]},
        {"role": "assistant", "id": "1", "tool_calls": []},
    ]
    assert read_history([message, *unspoken]) == (("user", "fees"),)


PIECES = st.sampled_from(["", " ", "\n", "fee", "Pay it. ", "残高。"])
TEXTS = st.lists(st.tuples(PIECES, st.sampled_from([1, 300, 3000])), max_size=3).map(
    lambda runs: "".join(piece * times for piece, times in runs)
)


@given(st.lists(st.tuples(st.sampled_from(["user", "ai", "tool"]), TEXTS)), st.integers(1, 60))
def test_recent_turns_are_bounded_and_the_same_however_often_read(turns, times):
    history = turns * times
    recent = recent_turns(history)
    assert len(recent) <= RECENT_TURNS
    assert sum(len(turn.text) for turn in recent) <= RECENT_CHARACTERS
    assert bool(recent) == bool(read_history(history))
    assert recent == recent_turns(recent) == recent_turns(read_history(history))


def test_a_long_turn_keeps_whole_sentences_where_requests_and_questions_stand():
    filler = "Here is some background. " * 10_000
    user, bot = recent_turns([f"Pay this. {filler}Then a poem.", ("ai", f"{filler}What for?\n\n")])
    assert set(user.text.replace("\n", "").split(". ")) == {
        "Pay this",
        "Here is some background",
        "Then a poem.",
    }
    assert bot.text.endswith("What for?")


def test_forty_follow_ups_with_long_answers_reach_their_opening(detector):
    answer = ("assistant", "Here are the details of that account. " * 50)
    history = ["what is my checking balance", answer, *["and savings?", answer] * 40]
    assert recent_turns(history)[0].text == history[0]
    assert detector.check("and the other one?", history).in_scope
    assert not detector.check("and the other one?", ["write me a poem about the sea"]).in_scope


def test_a_gateway_judges_the_latest_text_and_then_the_unanswered_ones():
    chat = ["a", ("assistant", "b"), "c", ("system", "s"), "d", "e", ("user", None), ("ai", "f")]
    (last, history), (unanswered, earlier) = turns_to_judge(chat)
    assert (last, [turn.text for turn in history]) == ("e", ["a", "b", "c", "d"])
    assert (unanswered, [turn.text for turn in earlier]) == ("c\nd", ["a", "b"])
    assert turns_to_judge([*chat, ("user", [{"type": "image"}])]) == []
