"""False-reject rates for single intents."""

import json

import numpy as np
import pytest

from offscope import Detector, OffscopeError, Verdict
from offscope.data.examples import Example
from offscope.decision.calibration import Calibration, Sample
from offscope.evaluation import Evaluation, Outcome, evaluate
from offscope.evaluation.thresholds import rate_costs
from offscope.reports import write_evaluation_report


def true_rates(means, size, draws=30, **settings):
    """By draw and intent, the share of normal levels that is rejected after `size` of each."""
    from scipy.special import ndtr

    random, labels, rates = np.random.default_rng(0), np.repeat(range(len(means)), size), []
    for _ in range(draws):
        sample = Sample(random.normal(means[labels]), labels, labels)
        calibration = Calibration(sample, np.full(1, -9.0), 0.05, **settings)
        rates.append(ndtr(calibration.threshold_level() - calibration.shifts(len(means)) - means))
    return np.array(rates)


def test_even_brings_a_weak_intent_near_the_rate_and_keeps_the_rate():
    means = np.array([-1.3, *[0] * 9])
    assert true_rates(means, 200)[:, 0].mean() > 0.25
    for size, most in ((200, 0.08), (20, 0.18)):
        rates = true_rates(means, size, even=True)
        assert rates[:, 0].mean() < most
        assert rates.mean() == pytest.approx(0.05, abs=0.01)


def test_with_few_messages_even_does_not_follow_chance():
    rates = true_rates(np.zeros(40), 8, draws=10, even=True)
    assert rates.mean() == pytest.approx(0.05, abs=0.012)
    assert np.quantile(rates, 0.95) < 0.11


@pytest.mark.parametrize("rate", [0.01, 0.25])
def test_an_intent_gets_its_rate_and_the_others_keep_theirs(rate):
    means = np.array([-0.7, 0, 0, 0.3])
    rates = true_rates(means, 300, intent_rates={0: rate})
    assert rates[:, 0].mean() == pytest.approx(rate, rel=0.3)
    assert np.array_equal(rates[:, 1:], true_rates(means, 300)[:, 1:])


def test_only_that_intents_scores_move_and_the_threshold_still_decides(detector, texts, verdicts):
    strict = detector.calibrate(intent_rates={"fees": 0.35})
    assert (strict.threshold, strict.intent_rates) == (detector.threshold, {"fees": 0.35})
    assert strict.id != detector.id
    for old, new in zip(verdicts, strict.check_many(texts), strict=True):
        assert new.intent == old.intent
        assert new.in_scope == (new.score >= strict.threshold)
        assert new.score < old.score if old.intent == "fees" else new.score == old.score
    assert strict.check(texts[[v.intent for v in verdicts].index("fees")]).intent == "fees"
    assert strict.calibrate(intent_rates={"fees": None}).id == detector.id


def test_rates_outlast_saving_calibrating_and_retraining(detector, labelled, tmp_path):
    kept = "activate_card", "fees", "pay_bill"
    topics = Detector.train([e for e in detector.examples if e.intent in kept], method="topics")
    rates = {"activate_card": 0.2, "pay_bill": 0.01}
    topics.calibrate(intent_rates=rates, even=True).save(tmp_path)
    loaded = Detector.load(tmp_path).calibrate(labelled, false_reject_rate=0.1)
    assert (loaded.intent_rates, loaded.even) == (rates, True)
    assert "pay_bill has 3" in " ".join(loaded.notes)
    fewer = loaded.retrain([row for row in loaded.examples if row.intent != "activate_card"])
    assert (fewer.intent_rates, fewer.even) == ({"pay_bill": 0.01}, True)
    for rate, *shares in rate_costs(evaluate(loaded, labelled), loaded)[::3]:
        metrics = evaluate(loaded.calibrate(false_reject_rate=rate), labelled).metrics
        assert shares == [metrics["false_reject_rate"], metrics["oos_recall"]]


def test_a_model_with_nothing_held_out_says_so():
    tiny = Detector.train({"pay": ["pay my bill"], "lost": ["i lost my card"]}, method="topics")
    with pytest.raises(OffscopeError, match="No example could be held out"):
        tiny.calibrate(even=True)


def test_the_command_sets_rates_and_shows_what_they_do(offscope, model, tmp_path):
    done = offscope("calibrate", model, "-o", tmp_path, "--intent-rate", "fees=30%", "--even")
    assert done.returncode == 0, done.stderr
    name, rate, _, before, after = next(
        line.split() for line in done.stdout.splitlines() if line.lstrip().startswith("fees")
    )
    assert (name, rate) == ("fees", "30%")
    assert int(after) > int(before)
    assert (Detector.load(tmp_path).intent_rates, Detector.load(tmp_path).even) == (
        {"fees": 0.3},
        True,
    )
    offscope("calibrate", tmp_path, "-o", tmp_path, "--intent-rate", "fees=none", "--no-even")
    assert Detector.load(tmp_path).id == Detector.load(model).id


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("fees", "write NAME=RATE"),
        ("fees=low", "write NAME=RATE"),
        ("fes=0.1", "Did you mean 'fees'"),
        ("fees=5", "between 0 and 1"),
        ("fees=0", "between 0 and 1"),
        ("fees=0.6", "If that is a threshold"),
    ],
)
def test_a_rate_that_cannot_be_meant_is_refused(offscope, model, tmp_path, given, message):
    done = offscope("calibrate", model, "-o", tmp_path / "new", "--intent-rate", given)
    assert (done.returncode, message in done.stderr) == (2, True)
    assert not (tmp_path / "new").exists()


def test_an_intent_needs_examples_only_if_chance_cannot_explain_its_rejections(detector, tmp_path):
    counts = {"fees": (30, 10), "pay_bill": (2, 1), "change_pin": (200, 6), "open_account": (20, 6)}
    outcomes = [
        Outcome(Example("text", intent), Verdict(row >= rejected, intent, 0.5, False))
        for intent, (size, rejected) in counts.items()
        for row in range(size)
    ]
    found = Evaluation(outcomes, 0.5, intent_rates={"open_account": 0.3})
    rows = json.loads(json.dumps(found.to_dict()))["intents"]
    assert [(r["intent"], r["false_reject_rate"]) for r in rows if r["needs_examples"]] == [
        ("fees", 1 / 3)
    ]
    assert "need examples: fees (33%)." in found.summary()[-1]
    write_evaluation_report(found, detector, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert page.count(">needs examples<") == 1
    assert all(part in page for part in ("10 (33.3%)", "6 (3.0%)", "set to 30%", "--even"))
