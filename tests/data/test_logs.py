import json
import random
import tracemalloc

import pytest

from offscope.data import logs
from offscope.data.logs import read_logs
from offscope.errors import DataError

CONVERSATIONS = ["fees", "my balance"]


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


@pytest.mark.parametrize("step", [1, -1])
def test_later_user_turns_are_left_out_in_any_order(put, step):
    rows = ["a,0,bot,Hello", "a,1,user,my balance", "a,2,bot,$5", "a,10,user,and savings?"]
    rows = [*rows, "b,0,Customer,fees"][::step]
    assert read_logs(put("a.csv", "\n".join(["session,turn,role,message", *rows]))) == CONVERSATIONS


def test_without_turn_numbers_the_first_row_opens_a_dialogue(monkeypatch):
    monkeypatch.setattr(logs, "MAX_OPEN_DIALOGUES", 1)
    turns = [("my balance", 1), ("and savings?", 1), ("fees", 2)]
    assert read_logs({"text": text, "dialogue": name} for text, name in turns) == CONVERSATIONS


def test_a_row_may_hold_a_history_or_a_whole_conversation(put):
    said = [
        ("system", "Be nice"),
        ("user", "my balance"),
        ("assistant", "$5"),
        ("user", "and savings?"),
    ]
    messages = [{"role": role, "content": content} for role, content in said]
    lines = [json.dumps({"messages": messages}), json.dumps({"messages": ["fees"]})]
    assert read_logs(put("a.jsonl", "\n".join(lines))) == CONVERSATIONS
    rows = [{"text": "fees"}, {"text": "my balance", "history": messages[:1]}]
    assert read_logs([*rows, {"text": "and savings?", "history": messages[:3]}]) == CONVERSATIONS


def test_logs_with_no_user_turn_say_why(put):
    with pytest.raises(DataError, match=r"a\.csv\. A row counts if its role is one of user"):
        read_logs(put("a.csv", "sender,text\nann,fees\n"))


def test_memory_does_not_grow_with_the_logs(put, monkeypatch):
    monkeypatch.setattr(logs, "MAX_LOG_MESSAGES", 100)

    def peak(count):
        path = put("a.txt", "".join(f"message {n:060}\n" for n in range(count)))
        tracemalloc.start()
        try:
            assert len(read_logs(path)) == 100
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(80_000) < 1.5 * peak(20_000)
