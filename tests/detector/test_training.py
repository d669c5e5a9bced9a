import random
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offscope import Detector, OffscopeError
from offscope.data.read import read_examples
from offscope.decision.calibration import Calibration, Sample
from offscope.decision.scale import to_score
from offscope.training.rows import build_training_set

OFF_TOPIC = ["how long do I boil an egg", "who won the world cup", "pineapple", "qzvxk plmwr"]


@pytest.fixture(scope="module")
def examples(bank):
    return read_examples(bank / "intents.csv")


@pytest.fixture(scope="module")
def new_messages(bank):
    return [example for example in read_examples(bank / "test.csv") if example.intent]


def of(examples, intent):
    return [example for example in examples if example.intent == intent]


def accepted(detector, texts):
    return np.mean([verdict.in_scope for verdict in detector.check_many(texts)])


@pytest.mark.parametrize("rows", [slice(None), slice(25)], ids=["many subjects", "one subject"])
def test_unlabeled_lines_make_a_working_detector(examples, new_messages, rows):
    detector = Detector.train([example.text for example in examples[rows]])
    subjects = {example.intent for example in examples[rows]}
    assert accepted(detector, [m.text for m in new_messages if m.intent in subjects]) >= 0.75
    assert accepted(detector, OFF_TOPIC) == 0


def test_thin_intents_train_and_are_named():
    detector = Detector.train({"007": ["what is my balance"], "NA": ["block my card", "card lost"]})
    assert "007, NA" in detector.notes[0]
    assert "33.3% at best" in detector.notes[1]
    assert detector.check("what's my account balance").intent == "007"
    assert accepted(detector, OFF_TOPIC) == 0


def test_a_single_example_trains_and_promises_no_rate():
    detector = Detector.train(["what is my balance"])
    assert "supports no false-reject rate" in detector.notes[-1]
    assert detector.check("what is my account balance").in_scope
    assert accepted(detector, OFF_TOPIC) == 0


def test_a_small_intent_is_found_beside_a_large_one(examples):
    large = [(e.text, "large") for e in examples if e.intent != "change_pin"][:300]
    small = [(t, "small") for t in ("change my pin", "I forgot my PIN", "set a new pin code")]
    verdict = Detector.train(large + small).check("how do I reset my pin")
    assert (verdict.in_scope, verdict.intent) == (True, "small")


def test_examples_padded_with_near_twins_still_reject_and_accept(examples, new_messages):
    seeds = of(examples, "check_balance")[:10] + of(examples, "pay_bill")[:10]
    wrappers = product(
        ["", "hi ", "please ", "hey ", "ok "], ["", " now", " please", " thx", " today"]
    )
    grown = [(f"{start}{e.text}{end}", e.intent) for start, end in wrappers for e in seeds]
    detector = Detector.train(grown)
    fresh = of(new_messages, "check_balance") + of(new_messages, "pay_bill")
    assert accepted(detector, OFF_TOPIC) == 0
    assert accepted(detector, [message.text for message in fresh]) >= 0.7


def test_added_rows_get_the_verdict_asked_for(detector, examples, new_messages):
    wrongly_accepted, wrongly_rejected = "what is my gift card balance", "purple monkey dishwasher"
    assert detector.check(wrongly_accepted).in_scope
    assert not detector.check(wrongly_rejected).in_scope
    mended = Detector.train(examples, [(wrongly_accepted, "oos"), (wrongly_rejected, "fees")])
    assert not mended.check(wrongly_accepted).in_scope
    assert not mended.check(wrongly_accepted, ["what is my balance"]).in_scope
    assert (mended.check(wrongly_rejected).in_scope, mended.check(wrongly_rejected).intent) == (
        True,
        "fees",
    )
    assert accepted(mended, ["what is my savings balance", "what is my card balance"]) == 1
    texts = [message.text for message in new_messages]
    assert accepted(mended, texts) == pytest.approx(accepted(detector, texts), abs=0.02)


def test_conflicting_rows_train_and_are_named(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text(
        "text,intent\nmy card,lost\nMy card!,fees\npay it,bills\npay it,oos\nbill,bills\n"
    )
    detector = Detector.train(path)
    notes = " ".join(detector.notes)
    assert all(f"rows.csv:{line}" in notes for line in (2, 3, 4, 5))
    assert not detector.check("pay it").in_scope


def test_shuffled_rows_give_the_same_model(detector, examples, new_messages):
    shuffled = Detector.train(random.Random(1).sample(examples, len(examples)))
    texts = [message.text for message in new_messages]
    assert shuffled.threshold == detector.threshold
    assert shuffled.check_many(texts) == detector.check_many(texts)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "magic"}, "no method 'magic'"),
        ({"false_reject_rate": 5}, "between 0 and 1"),
        ({"false_reject_rate": float("nan")}, "between 0 and 1"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_settings_name_the_cause(examples, options, cause):
    with pytest.raises(OffscopeError, match=cause):
        Detector.train(examples, **options)


def test_the_threshold_rejects_about_the_rate_asked(detector, new_messages):
    texts = [message.text for message in new_messages]
    assert accepted(detector, texts) >= 0.88
    strict = detector.calibrate(false_reject_rate=0.4)
    assert 0.55 < accepted(strict, texts) < accepted(detector, texts) - 0.1
    assert strict.check("is my card lost").score == detector.check("is my card lost").score


def test_small_talk_and_foreign_labels_do_not_open_the_gate(detector, new_messages):
    odd = [("hi", "fees"), ("thanks", "fees"), *((f"yes {n}", "affirm") for n in range(30))]
    assert (
        detector.calibrate(new_messages, odd).threshold
        == detector.calibrate(new_messages).threshold
    )
    assert accepted(detector.calibrate(new_messages[:20], [("yes", "fees")]), OFF_TOPIC) == 0


def test_labelled_traffic_resets_the_threshold(detector, new_messages):
    calibrated = detector.calibrate(new_messages, false_reject_rate=0.2)
    assert accepted(calibrated, [m.text for m in new_messages]) == pytest.approx(0.8, abs=0.02)
    with pytest.raises(OffscopeError, match="not trained on"):
        detector.calibrate(detector.examples)


@pytest.mark.parametrize("count", [19, 60, 400])
def test_the_rate_holds_on_average_for_any_sample_size(count):
    draws = np.random.default_rng(0).random((2000, count))  # a uniform level is its own rate
    assert np.mean(
        [Calibration(Sample(d, d, d), np.zeros(1) - 9, 0.05).threshold_level() for d in draws]
    ) == pytest.approx(0.05, abs=0.003)


@given(st.floats(-1000, 1000), st.floats(1e-3, 10))
def test_the_score_keeps_the_order_of_levels(level, step):
    assert 0 < to_score(level) < to_score(level + step) < 1


def test_near_twins_share_a_fold_and_no_fold_empties_an_intent(examples):
    twins = read_examples([(f"zebra crossing permit {end}", "fees") for end in ("", "a", "ok")])
    data = build_training_set(examples + twins)
    assert (
        len({fold for text, fold in zip(data.texts, data.folds, strict=True) if "zebra" in text})
        == 1
    )
    for kept, _ in data.splits():
        assert len(set(data.labels[kept])) == len(data.intents)
