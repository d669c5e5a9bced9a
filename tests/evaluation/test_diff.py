import json
from html import escape

import pytest

from offscope import Detector
from offscope.data.examples import Example, Turn
from offscope.data.read import read_examples
from offscope.errors import DataError
from offscope.evaluation import evaluate
from offscope.evaluation.diff import diff
from offscope.evaluation.release import parse_limit

MARKUP = "<b>ferns</b> \x1b[2J [bold] {{ 7 * 7 }}"
TAUGHT = [(MARKUP, "garden"), ("water my ferns", "garden"), ("what is my balance", "oos")]


@pytest.fixture(scope="module")
def new(examples):
    return Detector.train(
        [row for row in examples if row.intent != "fees"], TAUGHT, method="topics"
    )


@pytest.fixture(scope="module")
def new_model(new, tmp_path_factory):
    new.save(folder := tmp_path_factory.mktemp("saved") / "new")
    return folder


@pytest.fixture(scope="module")
def rows(bank):
    taught = [Example(MARKUP, "garden")] * 3 + [Example("what is my balance", "check_balance")]
    return read_examples(bank / "test.csv") + taught


@pytest.fixture(scope="module")
def found(topics, new, rows):
    return diff(topics, new, rows)


@pytest.fixture
def run(offscope, topics_model, new_model, tmp_path):
    def on(name, content, *options):
        (tmp_path / name).write_text(content)
        return offscope("diff", topics_model, new_model, tmp_path / name, *options)

    return on


def test_the_counts_are_those_of_judging_every_row_twice(found, topics, new, rows):
    texts, labels = [row.text for row in rows], [row.intent for row in rows]
    old, now = ([v.intent if v else None for v in d.check_many(texts)] for d in (topics, new))
    changed = [(a, b, label) for a, b, label in zip(old, now, labels, strict=True) if a != b]
    assert found.counts == {
        "changed": len(changed),
        "broken": sum(a == label for a, _, label in changed),
        "fixed": sum(b == label for _, b, label in changed),
        "still_wrong": sum(label not in (a, b) for a, b, label in changed),
        "newly_rejected": sum(b is None for _, b, _ in changed),
        "newly_accepted": sum(a is None for a, _, _ in changed),
        "rerouted": sum(None not in (a, b) for a, b, _ in changed),
    }
    assert min(found.counts.values()) > 0
    for row in found.intents:
        assert (row.before, row.after) == (old.count(row.intent), now.count(row.intent))
        assert row.after - row.before == row.gained - row.lost
    assert sum(row.broken for row in found.intents) == found.counts["broken"]
    assert (found.intents[0].intent, found.intents[0].after) == ("fees", 0)
    assert found.new.metrics == pytest.approx(evaluate(new, rows).metrics)


def test_repeats_stand_once_and_notes_say_what_flatters(found):
    first = found.of_kind("fixed")[0]
    assert (first.example.text, first.count, first.new.intent) == (MARKUP, 3, "garden")
    notes = " ".join(found.notes)
    assert all(
        part in notes for part in ("adds 1 intent: garden", "drops 1 intent: fees", "on 3 of")
    )


def test_a_model_differs_from_itself_in_nothing(topics, rows):
    same = diff(topics, topics, rows)
    assert (same.changes, same.intents, same.counts["broken"]) == ([], [], 0)
    assert "are the same" in same.notes[0]


def test_a_message_is_judged_with_its_history(detector):
    strict = detector.calibrate(intent_rates={"pay_bill": 0.99})
    history = Turn("user", "i have to settle my water bill"), Turn("assistant", "Shall I pay it?")
    rows = [Example("yes", "pay_bill", turns) for turns in ((), history)]
    [change] = diff(detector, strict, rows).changes
    assert (change.example.history, change.result) == (history, "broken")


def test_with_a_model_that_has_no_intents_only_scope_is_compared(topics, examples, rows):
    plain = Detector.train([row.text for row in examples], method="topics")
    counts = diff(topics, plain, rows).counts
    assert counts["rerouted"] == counts["still_wrong"] == 0 < counts["changed"]


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.txt", "what is my balance\n" * 2 + "pay my bill\n", []),
        ("b.csv", "text,channel\n" + "what is my balance,web\n" * 2 + "pay my bill,app\n" * 20, []),
        ("c.txt", "what is my balance\n" * 2 + "x" * 200_000 + "\n", []),
        ("d.csv", "text,intent\nwhat is my balance,a\nwhat is my balance,\n", ["--unlabeled"]),
    ],
    ids=lambda value: str(value)[:8],
)
def test_raw_traffic_gives_changes_but_no_fixes(run, name, content, options):
    done = run(name, content, "--json", *options)
    found = json.loads(done.stdout)
    assert (found["changed"], found["newly_rejected"], found["broken"]) == (2, 2, None)
    [change] = found["changes"]
    assert (change["text"], change["count"], change["label"]) == ("what is my balance", 2, None)
    assert run(name, content, "--require", "broken=0", *options).returncode == 1


def test_a_test_file_with_a_missing_label_is_not_taken_for_traffic(run):
    done = run("test.csv", "text,intent\nwhat is my balance,check_balance\npay my bill,\n")
    assert (done.returncode, "no intent in row 3" in done.stderr) == (2, True)


def test_the_terminal_and_the_page_show_messages_as_text(run, tmp_path):
    rows = [
        {"text": MARKUP, "intent": "garden"},
        {"text": "what is my balance", "intent": "check_balance"},
    ]
    content, path = "\n".join(map(json.dumps, rows)), tmp_path / "diff.html"
    done = run("test.jsonl", content, "--report", path, "--require", "broken=0")
    assert (done.returncode, "broken is 1, above the maximum of 0" in done.stderr) == (1, True)
    assert "what is my balance  (check_balance -> out of scope)" in done.stdout
    assert "\\x1b[2J [bold]" in done.stdout
    page = path.read_text()
    assert all(part in page for part in (escape(MARKUP), "<h2>Broken", "Requirement not met"))
    assert run("test.jsonl", content, "--require", "broken=1").returncode == 0


def test_each_limit_is_met_at_its_value_and_not_past_it(found):
    counts, figures = found.counts, found.figures()
    accuracy, rejected = figures["accuracy"], figures["false_reject_rate"]
    limits = {
        "broken={:d}": (counts["broken"], -1),
        "fixed={:d}": (counts["fixed"], 1),
        "changed={:.9f}%": (100 * counts["changed"] / found.messages + 1e-6, -0.1),
        "accuracy={:.9f}": (accuracy[1] - 1e-6, 0.001),
        "accuracy={:+.12f}": (accuracy[1] - accuracy[0], 0.001),
        "false-reject-rate={:+.12f}": (rejected[1] - rejected[0], -0.001),
    }
    for text, (value, stricter) in limits.items():
        assert parse_limit(text.format(value)).failure(found) is None, text
        assert parse_limit(text.format(value + stricter)).failure(found), text


@pytest.mark.parametrize(
    "text", ["broke=0", "broken", "broken=1.5", "broken=-1", "auroc=-5", "auroc=nan"]
)
def test_a_limit_that_cannot_be_meant_is_refused(text):
    with pytest.raises(DataError, match="--require"):
        parse_limit(text)


def test_a_rename_breaks_nothing_and_a_lost_intent_is_named(detector, bank):
    renamed = detector.teach(rename={"fees": "charges"})
    found = diff(detector, renamed, bank / "test.csv")
    assert found.counts["broken"] == 0
    assert "Renamed: fees to charges." in found.notes
    assert found.old_id == detector.id
    lost = diff(detector, detector.teach(remove_intents="fees"), bank / "test.csv")
    assert lost.summary()[-1] == "No message goes to fees any more."
