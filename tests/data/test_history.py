import pytest

from offscope.data.examples import Turn
from offscope.data.history import MAX_TURNS, read_history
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
        (["x" * 100_001], "limit is 100,000"),
        (["a"] * (MAX_TURNS + 1), "limit is 10,000"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_history_is_refused_with_its_cause(history, cause):
    with pytest.raises(DataError, match=cause):
        read_history(history)
