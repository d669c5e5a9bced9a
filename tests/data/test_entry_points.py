"""Each function and command takes the same data and options, and passes on what reading says."""

import json

import pyarrow as pa
import pytest

from offscope import Detector
from offscope.errors import DataError
from offscope.evaluation import evaluate

TABLE = (
    "text,intent\n"
    "has my card been posted yet,card_delivery\nwhen will the card get here,card_delivery\n"
    "I want a different pin,change_pin\nset a new pin for me,change_pin\n"
    "sing a song,chat\nwin a prize,spam\nfifty,inform\n,change_pin\n"
)
OPTIONS = ["--oos-label", "chat", "--oos-label", "spam", "--skip-intent", "inform"]
NOTES = ["Left out 1 row with no text: a.csv:9.", "Left out 1 row of the skipped intent inform."]
LOGS = "role,text\nuser,where is my card\nbot,On its way\n"
LOG_NOTE = "Logs: Left out 1 row with a role of the bot's."


def test_check_many_judges_the_text_and_history_of_a_table(detector):
    texts, histories = ["and savings?", "write a poem"], [["what is my checking balance"], []]
    columns = {"id": [1, 2], "Message": texts, "history": histories}
    expected = detector.check_many(texts, histories)
    assert expected != detector.check_many(texts)
    assert detector.check_many(pa.table(columns)) == detector.check_many(columns) == expected
    assert detector.check_many(pa.array(texts), histories) == expected


def test_check_many_refuses_a_path_and_a_table_without_texts(detector, bank):
    with pytest.raises(DataError, match="score_file"):
        detector.check_many(bank / "test.csv")
    with pytest.raises(DataError, match="no text column"):
        detector.check_many(pa.table({"id": [1]}))


def test_evaluate_takes_what_train_takes(detector, put):
    found = evaluate(
        detector, put("a.csv", TABLE), oos_label=["chat", "spam"], skip_intents="inform"
    )
    assert found.notes[:2] == NOTES
    texts = [example.text for example, _ in found.outcomes]
    labels = [example.intent or "oos" for example, _ in found.outcomes]
    assert labels.count("oos") == 2
    assert evaluate(detector, texts, labels).metrics == found.metrics
    assert evaluate(detector, pa.table({"text": texts, "label": labels})).metrics == found.metrics


def test_training_keeps_and_prints_the_notes(offscope, put, tmp_path):
    data, logs = put("a.csv", TABLE + "?!,change_pin\n"), put("logs.csv", LOGS)
    done = offscope(
        "train", data, "--logs", logs, "--method", "topics", *OPTIONS, "-o", tmp_path / "m"
    )
    trained = Detector.load(tmp_path / "m")
    assert trained.intents == ["card_delivery", "change_pin"]
    for note in [*NOTES, LOG_NOTE, "Left out 1 row with no words: a.csv:10."]:
        assert note in trained.notes
        assert note in done.stdout


def test_the_other_commands_print_the_notes(offscope, model, put, tmp_path):
    data, logs = put("a.csv", TABLE), put("logs.csv", LOGS)
    test = put("b.csv", "text,intent\na new pin please,change_pin\ntell a joke,oos\n")
    for command in (
        ["inspect", "--quick", data],
        ["evaluate", model, data],
        ["calibrate", model, data, "-o", tmp_path / "new"],
        ["compare", data, "--test", test, "--method", "topics", "--logs", logs],
    ):
        done = offscope(*command, *OPTIONS)
        assert not done.returncode, done.stderr
        assert all(note in done.stdout for note in NOTES)
        refused = offscope(*command, "--skip-intent", "absent")
        assert (refused.returncode, "no row has that label" in refused.stderr) == (2, True)
    assert LOG_NOTE in done.stdout
    assert (
        json.loads(offscope("inspect", "--quick", "--json", data, *OPTIONS).stdout)["notes"]
        == NOTES
    )
