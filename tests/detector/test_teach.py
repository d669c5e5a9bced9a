"""One fix, with no retraining."""

import numpy as np
import pytest

from offscope import Detector, OffscopeError
from offscope.data.read import read_examples
from offscope.methods.kernel import experts

GIFT_CARD = "what is the balance on my gift card"


def outcomes(detector, texts):
    return [verdict.intent if verdict else "oos" for verdict in detector.check_many(texts)]


@pytest.fixture(scope="module")
def texts(bank):
    return [example.text for example in read_examples(bank / "test.csv")]


@pytest.fixture(scope="module")
def taught(detector):
    return detector.teach([(GIFT_CARD, "oos"), ("I want to make a complaint", "complaint")])


def test_a_fix_covers_its_rewordings_and_spares_its_neighbours(detector, taught):
    asked = ["how much is left on my gift card", "how do I file a complaint", "check my balance"]
    assert outcomes(detector, asked)[0] != "oos"
    assert outcomes(taught, asked) == ["oos", "complaint", "check_balance"]


def test_a_fix_agrees_with_a_full_retraining(taught, texts):
    assert taught.model.amended == 2
    full = Detector.train(taught.examples)
    assert np.mean(np.equal(outcomes(taught, texts), outcomes(full, texts))) >= 0.98


def test_a_text_is_relabelled_either_way_and_can_be_forgotten(detector, taught, tmp_path):
    taught.save(tmp_path / "model")
    changed = Detector.load(tmp_path / "model").teach(
        [(GIFT_CARD.upper(), "fees"), ("transfer money", "pay_bill")],
        remove="i want to make a complaint!",
    )
    assert outcomes(changed, [GIFT_CARD, "transfer money"]) == ["fees", "pay_bill"]
    assert changed.intents == detector.intents
    assert len(changed.examples) == len(detector.examples) + 1
    assert not [note for note in changed.notes if "labelled" in note]


def test_intents_are_removed_renamed_and_merged_and_the_calibration_follows(detector, bank):
    calibrated = detector.calibrate(bank / "test.csv", false_reject_rate=0.1)
    names = {"fees": "charges", "card_delivery": "activate_card", "change_pin": "oos"}
    changed = calibrated.teach(remove_intents=["find_branch_or_atm"], rename=names)
    gone = {*names, "find_branch_or_atm"}
    assert set(changed.intents) == set(detector.intents) - gone | {"charges"}
    asked = ["is there a monthly fee", "my new card has not come", "forgot my PIN", "closest ATM"]
    assert outcomes(changed, asked) == ["charges", "activate_card", "oos", "oos"]
    assert (changed.false_reject_rate, changed.model.amended) == (0.1, 0)
    assert changed.intents.index("charges") in changed.model.decider.calibration.traffic.intents


def test_what_logs_taught_stays_until_the_owner_says_otherwise(detector, with_logs):
    asked = ["can I pay off my mortgage early", "buy some bitcoin with my savings account"]
    changed = with_logs.teach({"home": ["pay off my mortgage", "repay my home loan early"]})
    mortgage, bitcoin = changed.check_many(asked)
    assert (mortgage.in_scope, mortgage.intent) == (True, "home")
    assert bitcoin.score == pytest.approx(with_logs.check(asked[1]).score, abs=0.05)
    assert bitcoin.score < 0.9 * detector.check(asked[1]).score


def test_a_large_bot_solves_again_only_the_intents_that_a_fix_touches(detector, texts, monkeypatch):
    fix, solved, plain = [("I got mugged", "lost_or_stolen_card")], [], experts._blocks
    whole = detector.teach(fix)
    monkeypatch.setattr(experts, "_ONE_BLOCK", 0)
    monkeypatch.setattr(experts, "_blocks", lambda c, v: solved.extend(c) or plain(c, v))
    partial = detector.teach(fix)
    assert 0 < len(solved) < len(detector.intents)
    scores = ([verdict.score for verdict in d.check_many(texts)] for d in (whole, partial))
    assert np.abs(np.subtract(*scores)).max() < 0.05


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        ((), {}, "nothing to teach"),
        ((["pay my rent"],), {}, "has no label"),
        ((), {"remove": "sing me a song"}, "no example 'sing me a song'"),
        ((), {"remove_intents": "fee"}, "no intent 'fee'. It has: fees"),
        ((), {"rename": {"fees": " "}}, "not empty"),
    ],
)
def test_a_fix_that_cannot_be_made_is_refused(detector, arguments, options, cause):
    with pytest.raises(OffscopeError, match=cause):
        detector.teach(*arguments, **options)


def test_the_command_takes_files_and_typed_fixes(offscope, model, tmp_path):
    fixes, new = tmp_path / "fixes.csv", tmp_path / "new"
    fixes.write_text(f"text,intent\n{GIFT_CARD},oos\nstatement,fees\n")
    typed = "--add", "sums=is 1+1=2", "--remove", "nearest ATM"
    done = offscope("teach", model, fixes, *typed, "-o", new)
    assert "2 added, 1 relabelled, 1 removed" in done.stdout
    assert "New intents: sums" in done.stdout
    assert outcomes(Detector.load(new), [GIFT_CARD, "is 1+1=2"]) == ["oos", "sums"]
    assert "INTENT=TEXT" in offscope("teach", model, "--add", "hello", "-o", new).stderr


def test_a_mistyped_text_removes_nothing_and_names_the_nearest(taught):
    with pytest.raises(OffscopeError, match="nearest is 'I want to make a complaint'"):
        taught.teach(remove="I want to make a complant")


def test_a_mistyped_intent_is_the_old_one_or_is_pointed_out(detector):
    taught = detector.teach([("settle the gas", "Pay Bill"), ("settle the water", "pay_bil")])
    assert set(taught.intents) - set(detector.intents) == {"pay_bil"}
    assert any("pay_bil=pay_bill" in note for note in taught.notes)


def test_the_command_refuses_an_addition_with_its_sides_swapped(offscope, model, tmp_path):
    run = offscope("teach", model, "--add", "settle the gas=pay_bill", "-o", tmp_path / "new")
    assert run.returncode == 2
    assert "pay_bill=settle the gas" in run.stderr
