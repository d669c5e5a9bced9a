import json
import random
import tracemalloc

import numpy as np
import pyarrow as pa
import pytest

from offscope.data import logs, table
from offscope.data.logs import read_logs
from offscope.errors import DataError

OPENINGS = ["fees", "my balance"]
EVERY_TURN = ["and savings?", *OPENINGS]


def test_no_logs_are_empty_logs(put):
    assert read_logs(None) == read_logs(put("a.txt", "")) == []


def test_repeats_count_once_and_blank_or_long_lines_skipped(put):
    path = put("a.log", "fees\n\nFees?\n" + "x" * 100_001 + "\npay\nfees\n")
    assert read_logs(path) == ["Fees?", "pay"]


def test_labels_and_broken_rows_are_ignored(put):
    path = put("a.jsonl", '{"text": "a", "intent": "oos"}\n{"text": "b"}\n{"text": {}}\n{"te')
    assert read_logs(path) == ["a", "b"]


def test_the_sample_depends_on_the_seed_and_not_on_the_order(monkeypatch):
    monkeypatch.setattr(logs, "MAX_LOG_MESSAGES", 20)
    lines = [f"line {n}" for n in range(500) for _ in range(1 + n % 3)]
    sample = read_logs(lines)
    assert len(set(sample)) == 20
    assert read_logs(random.Random(0).sample(lines, len(lines))) == sample
    assert read_logs(lines, seed=1) != sample


SAID = [
    ("system", "Be nice"),
    ("user", "my balance"),
    ("assistant", "$5"),
    ("user", "and savings?"),
]
MESSAGES = [{"role": role, "content": content} for role, content in SAID]
CHATS = {
    "turns.csv": "session,turn,role,message\n"
    "a,0,bot,Hello\na,1,user,my balance\nb,0,Customer,fees\na,2,bot,$5\na,10,user,and savings?\n",
    "positions.csv": "chat_id,text\n1,my balance\n2,fees\n1,and savings?\n",
    "whole.json": [{"messages": MESSAGES}, {"messages": ["fees"]}],
    "lists.json": [MESSAGES, [{"role": "user", "content": "fees"}]],
    "histories.json": [
        {"text": "fees"},
        {"text": "my balance", "history": MESSAGES[:1]},
        {"text": "and savings?", "history": MESSAGES[:3]},
    ],
}


@pytest.mark.parametrize("name", CHATS)
def test_every_user_turn_counts_and_openings_are_sampled_first(put, monkeypatch, name):
    path = put(name, CHATS[name])
    assert read_logs(path) == EVERY_TURN
    monkeypatch.setattr(logs, "MAX_LOG_MESSAGES", 2)
    assert [read_logs(path, seed) for seed in range(8)] == [OPENINGS] * 8


def test_requests_after_a_greeting_fill_the_sample(monkeypatch):
    monkeypatch.setattr(logs, "MAX_LOG_MESSAGES", 10)
    notes = []
    sample = read_logs([{"messages": ["hello", f"pay bill {n}"]} for n in range(99)], notes=notes)
    assert (len(sample), sample[0]) == (10, "hello")
    assert notes == ["Logs: Took a sample of 10 distinct messages, openings first."]


def test_notes_count_what_was_left_out_and_quote_nothing(put):
    rows = [
        {"sender": "zq_user", "text": "fees"},
        *[{"sender": "Virtual Agent", "text": "zq hello"}] * 2,
        {"text": "zq" * 50_001},
        {"text": "?!"},
        {"text": "zq", "session": 1, "turn": "zq"},
        {"sender": "user"},
    ]
    folder = put("logs/zq.jsonl", "\n".join(map(json.dumps, rows)) + '\n{"zq').parent
    put("logs/zq.log.1", "pay")
    notes = []
    assert read_logs(folder, notes=notes) == ["fees"]
    said = " ".join(notes)
    for words in (
        "1 file in no known format",
        "taken for users'",
        "2 rows with a role of the bot's",
        "1 row of over 100,000",
        "1 row with no words",
        "1 row whose text, history or turn",
        "1 row with no text",
        "1 row with invalid JSON",
    ):
        assert words in said
    assert "zq" not in said


def test_logs_with_no_user_turn_say_why(put):
    with pytest.raises(DataError, match=r"a\.csv\. Left out 1 row with a role of the bot's"):
        read_logs(put("a.csv", "sender,text\nbot,fees\n"))


def test_logs_may_be_several_paths_an_array_or_a_table(put):
    assert read_logs([put("a.txt", "fees"), put("b.csv", "text\nmy balance")]) == OPENINGS
    assert read_logs(np.array([[text] for text in OPENINGS])) == OPENINGS
    assert read_logs(pa.table({"id": [1, 2], "Message": OPENINGS})) == OPENINGS


@pytest.mark.parametrize(
    "row", [lambda n: f"message {n:060}", lambda n: {"session": n // 2, "text": f"pay {n:060}"}]
)
def test_memory_does_not_grow_with_the_logs(put, monkeypatch, row):
    monkeypatch.setattr(logs, "MAX_LOG_MESSAGES", 100)
    monkeypatch.setattr(logs, "MAX_OPEN_DIALOGUES", 100)
    monkeypatch.setattr(table, "BATCH_ROWS", 100)

    def peak(count):
        path = put("a.jsonl", "".join(json.dumps(row(n)) + "\n" for n in range(count)))
        tracemalloc.start()
        try:
            assert len(read_logs(path)) == 100
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    # The interpreter's own tables grow now and then, in whichever run they fill up.
    assert min(peak(4000), peak(4000)) < 1.5 * peak(1000)
