import pytest

from offscope import Detector
from offscope.data.read import read_examples
from offscope.data.text import normalize
from offscope.evaluation import evaluate
from offscope.training.privacy import one_line_a_person

FOLLOW_UPS = ["yes", "no thanks", "San Jose", "the second one", "tomorrow", "ok", "2", "at 5 pm"]
SECRET = "my name is quillon vastergard and my number is 4111111111111111"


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
    assert "distinct new requests" in trained.notes[0]
    before, after = (evaluate(found, test).metrics for found in (detector, trained))
    assert after["auroc"] >= before["auroc"] - 0.005
    assert after["false_reject_rate"] <= max(before["false_reject_rate"] + 0.02, 0.05)  # the rate


def test_a_saved_model_holds_no_log_line(with_logs, lines, tmp_path):
    with_logs.save(tmp_path / "model")
    saved = b"".join(path.read_bytes() for path in (tmp_path / "model").iterdir())
    taught = " | ".join(normalize(example.text) for example in with_logs.examples)
    private = [t for t in map(normalize, lines) if len(t.split()) > 3 and t not in taught]
    assert private
    assert not [text for text in private if text.encode() in saved]


def test_the_words_of_a_model_do_not_depend_on_its_logs(detector, with_logs):
    assert with_logs.method.featurizer.words.state() == detector.method.featurizer.words.state()
    assert with_logs.model.familiarity.cleaner.state() == detector.model.familiarity.cleaner.state()


def test_no_centre_is_the_vector_of_a_message_that_one_person_repeats(bank, lines):
    repeated = [
        f"{start} {SECRET} {end}" for start in ("", "hello", "again") for end in ("", "help", "now")
    ]
    method = Detector.train(bank / "intents.csv", logs=lines + repeated).method
    closeness = method.lessons.centres.products(method.encoder.encode([*map(normalize, repeated)]))
    assert closeness.max() < 0.8


@pytest.mark.parametrize(
    ("lines", "kept"),
    [
        (["card 4111 1111 1111 1111 lost", "i lost 4111 1111 1111 1111", "lost my card"], 2),
        (["mail ann@example.com", "why ann@example.com", "my code is hunter22", "use hunter22"], 2),
        (["i am quillon vastergard from here", "hi i am quillon vastergard from here ok"], 1),
        (["buy solana", "sell my solana today", "is solana safe", "send 500", "pay 500"], 5),
    ],
)
def test_lines_with_the_same_details_count_once(lines, kept):
    assert len(one_line_a_person(lines, examples=[])) == kept
