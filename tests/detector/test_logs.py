import numpy as np
import pytest

from offscope import Detector
from offscope.data.read import read_examples
from offscope.data.text import normalize
from offscope.discovery import discover
from offscope.evaluation import evaluate

FOLLOW_UPS = ["yes", "no thanks", "San Jose", "the second one", "tomorrow", "ok", "2", "at 5 pm"]
SECRET = "my card was taken by zyxwvutsky"


@pytest.fixture(scope="module")
def lines(bank):
    return (bank / "logs.txt").read_text(encoding="utf-8").splitlines()


@pytest.fixture(scope="module")
def halves(bank):
    """Labelled messages: half to make logs of, by their labels, and half to judge by."""
    rows = read_examples(bank / "test.csv")
    return rows[::2], rows[1::2]


def test_logs_teach_what_is_out_of_scope(detector, with_logs):
    unseen = ["can I pay off my mortgage early", "buy some bitcoin with my savings account"]
    for before, after in zip(
        detector.check_many(unseen), with_logs.check_many(unseen), strict=True
    ):
        assert after.score < before.score
    assert "look out of scope" in with_logs.notes[0]


@pytest.mark.parametrize("case", ["clean", "half", "repeated", "style", "follow-ups"])
def test_awkward_logs_do_no_harm(detector, bank, halves, case):
    for_logs, test = halves
    clean = [row.text for row in for_logs if row.intent]
    off_topic = [row.text for row in for_logs if not row.intent]
    logs = {
        "clean": clean,
        "half": off_topic + clean[: len(off_topic)],
        "repeated": clean + ["where is my money"] * 10_000,
        "style": [f"yo bot {line.replace('you', 'u')} pls lol" for line in clean],
        "follow-ups": clean + [f"{a} {b}" for a in FOLLOW_UPS for b in ["", *FOLLOW_UPS]],
    }[case]
    trained = Detector.train(bank / "intents.csv", logs=logs)
    assert "distinct new log lines" in trained.notes[0]
    before, after = (evaluate(found, test).metrics for found in (detector, trained))
    assert after["auroc"] >= before["auroc"] - 0.005
    assert after["false_reject_rate"] <= before["false_reject_rate"] + 0.02


def test_a_saved_model_holds_no_log_line_or_rare_word(bank, lines, tmp_path):
    with_logs = Detector.train(bank / "intents.csv", logs=lines + [SECRET] * 50)
    with_logs.save(tmp_path / "model")
    saved = b"".join(path.read_bytes() for path in (tmp_path / "model").iterdir())
    assert b"zyxw" not in saved
    taught = " | ".join(normalize(example.text) for example in with_logs.examples)
    private = [
        text for text in map(normalize, lines) if len(text.split()) > 3 and text not in taught
    ]
    assert private
    assert not [text for text in private if text.encode() in saved]


def test_no_centre_is_the_vector_of_one_log_line(with_logs, lines):
    from_logs = with_logs.method.crowds.vectors
    assert 0 < len(from_logs) <= len(lines) / 5
    assert np.max(from_logs @ with_logs.method.encoder.encode([*map(normalize, lines)]).T) < 0.97


def test_discovery_finds_the_missing_subjects(detector, lines):
    found = discover(detector, lines)
    subjects = [" ".join(group.phrases) for group in found.groups[:2]]
    assert any("mortgage" in phrases for phrases in subjects)
    assert any("crypto" in phrases or "bitcoin" in phrases for phrases in subjects)
    assert found.groups[0].size >= found.groups[1].size
    assert {row["text"] for row in found.to_label} <= set(lines)
