import json

import pytest

from offscope.data.logs import read_logs
from offscope.data.read import read_examples
from offscope.errors import DataError

CHAT = [
    {"role": "system", "content": "You sell kites."},
    {"role": "user", "content": "where is my kite"},
    {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]},
    {"role": "tool", "content": "shipped"},
    {"role": "assistant", "content": "Which order?"},
    {"role": "user", "content": [{"type": "text", "text": "the red one"}]},
]
ROWS = [{"messages": CHAT, "model": model, "tools": []} for model in ("small", "large") * 2]


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", None])
def test_each_user_turn_is_an_example_with_its_history(put, name):
    lines = "\n".join(map(json.dumps, ROWS))
    source = put(name, lines if name == "a.jsonl" else ROWS) if name else ROWS
    first, second, third, *_ = examples = read_examples(source)
    assert len(examples) == 8
    assert (first.text, first.history, first.labelled) == ("where is my kite", (), False)
    assert (second.text, second.turn) == ("the red one", 1)
    assert second.history == (("user", "where is my kite"), ("assistant", "Which order?"))
    assert first.dialogue == second.dialogue != third.dialogue
    assert read_logs(source) == ["the red one", "where is my kite"]


def test_a_label_holds_for_every_turn_of_its_row():
    rows = [{"messages": CHAT, "intent": "order"}, {"messages": CHAT[:1], "intent": "order"}]
    notes = []
    assert [example.intent for example in read_examples(rows, notes=notes)] == ["order"] * 2
    assert notes == ["Left out 1 row with no text of the user's: data:2."]


def test_negatives_under_an_unknown_column_are_not_taken_for_in_scope():
    with pytest.raises(DataError, match="If 'verdict' holds the labels"):
        read_examples([{"messages": CHAT, "verdict": "oos"}])
