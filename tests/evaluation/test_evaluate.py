import json

import pytest

from offscope import Detector
from offscope.data.examples import Example, Turn
from offscope.data.read import read_examples
from offscope.errors import DataError
from offscope.evaluation import Evaluation, Outcome, evaluate
from offscope.evaluation.thresholds import rate_costs
from offscope.verdict import Verdict

BALANCE = "how much money is in my checking account now"
FERNS = "what is the best soil for ferns"


@pytest.fixture
def run_on(offscope, model, tmp_path):
    """Evaluate the bank model on (text, intent) rows, and give the JSON."""

    def run(rows, *options):
        test = tmp_path / "test.csv"
        test.write_text("text,intent\n" + "".join(f"{text},{intent}\n" for text, intent in rows))
        done = offscope("evaluate", model, test, "--json", *options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout, parse_constant=pytest.fail)

    return run


@pytest.fixture
def worked_example():
    rows = [("a", "a", 0.9), ("a", "b", 0.8), ("b", "b", 0.7), ("b", "b", 0.2)]
    rows += [(None, "a", 0.6), (None, "b", 0.1)]
    outcomes = [
        Outcome(Example("text", truth), Verdict(score >= 0.5, guess, score, False))
        for truth, guess, score in rows
    ]
    return Evaluation(outcomes, 0.5)


def test_figures_of_a_worked_example(worked_example):
    expected = {"false_reject_rate": 1 / 4, "oos_recall": 1 / 2, "accuracy": 3 / 4, "f1": 1 / 2}
    expected |= {"mcc": 1 / 4, "f1_binary": 1 / 2, "mcc_binary": 1 / 4, "auroc": 7 / 8}
    assert {name: worked_example.metrics[name] for name in expected} == pytest.approx(expected)
    assert [tuple(vars(row).values()) for row in worked_example.intents] == [
        ("a", 2, 0, 1, "b", 1, 0, False),
        ("b", 2, 1, 0, None, 0, 0.5, False),
    ]


def test_each_rate_costs_what_calibrate_and_evaluate_then_give(topics, bank):
    rows, detector = read_examples(bank / "test.csv"), topics.calibrate(false_reject_rate=0.07)
    costs = rate_costs(evaluate(detector, rows), detector)
    assert 0.07 in [cost.rate for cost in costs]
    assert costs[0].caught < costs[-1].caught
    for rate, *shares in costs:
        metrics = evaluate(detector.calibrate(false_reject_rate=rate), rows).metrics
        assert shares == [metrics["false_reject_rate"], metrics["oos_recall"]]


def test_rows_are_judged_with_their_history(detector):
    history = (Turn("user", "send money to my sister"), Turn("assistant", "How much?"))
    alone, in_context = evaluate(
        detector, [Example("fifty", "transfer_money", turns) for turns in ((), history)]
    ).scores
    assert in_context == pytest.approx(detector.check("fifty", history).score, abs=1e-3)
    assert in_context > alone


def test_only_in_scope_rows_leave_the_other_figures_null(run_on):
    found = run_on([(BALANCE, "check_balance")])
    assert (found["accuracy"], found["false_reject_rate"]) == (1, 0)
    assert found["auroc"] is found["oos_recall"] is found["mcc"] is None


def test_only_out_of_scope_rows_give_recall(run_on):
    found = run_on([(FERNS, "oos")])
    assert found["oos_recall"] == 1
    assert found["auroc"] is found["accuracy"] is found["false_reject_rate"] is None


def test_an_unknown_intent_is_named_and_can_be_declared_out_of_scope(run_on):
    rows = [(BALANCE, "check_balance"), (FERNS, "gardening")]
    found = run_on(rows)
    assert found["accuracy"] == 0.5
    assert any("gardening" in note and "--oos-label" in note for note in found["notes"])
    assert run_on(rows, "--oos-label", "gardening")["auroc"] == 1


def test_a_model_without_intents_is_judged_on_scope_alone(examples):
    detector = Detector.train([example.text for example in examples], method="topics")
    found = evaluate(detector, [Example("what is my balance", "balance"), Example("qzvxk", None)])
    assert found.metrics["accuracy"] is None
    assert found.metrics["mcc"] == found.metrics["f1"] == 1


def test_test_rows_copied_from_training_are_pointed_out(topics, examples):
    assert any("training examples" in note for note in evaluate(topics, examples[:5]).notes)


def test_an_overlong_row_is_named(topics):
    with pytest.raises(DataError, match=r"test\.csv:7.*limit"):
        evaluate(topics, [Example("a" * 100_001, None, source="test.csv:7")])


@pytest.mark.parametrize(
    ("limits", "code"), [(["auroc=0.9", "eer=0.2"], 0), (["auroc=0.9", "eer=0"], 1), (["x=1"], 2)]
)
def test_requirements_set_the_exit_code(offscope, model, bank, limits, code):
    done = offscope("evaluate", model, bank / "test.csv", *(f"--require={x}" for x in limits))
    assert done.returncode == code
    assert ("eer is" in done.stderr) == (code == 1)


def test_figures_on_doubt_of_a_worked_example():
    rows = [
        ("a", Verdict(True, "a", 0.9, False, False, 0.95)),
        ("a", Verdict(True, "b", 0.6, False, True, 0.55, ["a"])),
        ("b", Verdict(True, "a", 0.9, False, False, 0.55, ["c"])),
        ("b", Verdict(False, "b", 0.4, False, True, 0.55)),
        (None, Verdict(True, "a", 0.9, False, False, 0.1)),
    ]
    metrics = Evaluation([Outcome(Example("text", label), v) for label, v in rows], 0.5).metrics
    expected = {"unsure": 2 / 5, "errors_unsure": 1 / 2, "alternatives": 2 / 4}
    expected |= {"alternatives_right": 1 / 2, "calibration_error": (0.05 + 0.65) / 4}
    assert {name: metrics[name] for name in expected} == pytest.approx(expected)
