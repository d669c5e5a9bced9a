"""`unsure`, `confidence` and `alternatives`."""

import json
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offscope import Detector, Verdict
from offscope.decision.alternatives import Alternatives
from offscope.decision.calibration import Calibration, Sample
from offscope.decision.confidence import Confidence
from offscope.support.arrays import softmax

EITHER = "my card"


def test_a_verdict_can_still_be_made_from_its_first_four_fields():
    verdict = Verdict(True, "fees", 0.9, False)
    assert (verdict.unsure, verdict.confidence, verdict.alternatives) == (False, 1.0, [])


def test_one_message_gets_what_it_gets_in_a_batch(detector, texts, verdicts, fields_of):
    for text, verdict in list(zip(texts, verdicts, strict=True))[::3]:
        alone = detector.check(text)
        assert asdict(alone) == fields_of(verdict)
        assert list(map(type, asdict(alone).values())) == list(map(type, asdict(verdict).values()))


@pytest.mark.parametrize("rate", [0.05, 0.3])
def test_unsure_is_one_stretch_around_the_threshold(detector, texts, rate):
    calibrated = detector.calibrate(false_reject_rate=rate)
    rising = sorted(calibrated.check_many(texts), key=lambda verdict: verdict.score)
    places = np.flatnonzero([verdict.unsure for verdict in rising])
    assert places[-1] - places[0] + 1 == len(places) < 0.25 * len(rising)
    assert rising[places[-1]].in_scope
    low, high = calibrated.model.decider.calibration.doubtful_levels()
    assert low < calibrated.model.decider.calibration.threshold_level() < high


def test_errors_are_far_more_common_among_the_unsure(labelled, verdicts):
    wrong = np.array([bool(v) != bool(e.intent) for e, v in zip(labelled, verdicts, strict=True)])
    unsure = np.array([verdict.unsure for verdict in verdicts])
    assert wrong[unsure].mean() > 3 * wrong[~unsure].mean()


def test_confidence_is_about_the_share_of_right_intents(labelled, verdicts):
    pairs = zip(labelled, verdicts, strict=True)
    right, confidence = np.array(
        [(v.intent == e.intent, v.confidence) for e, v in pairs if e.intent]
    ).T
    assert confidence.mean() == pytest.approx(right.mean(), abs=0.05)
    assert confidence[right == 0].mean() < confidence[right == 1].mean() - 0.1


def test_alternatives_come_only_when_the_intent_is_in_doubt(detector, verdicts):
    vague = detector.check(EITHER)
    assert vague.confidence < 0.9
    assert vague.alternatives
    assert all("card" in name or "pin" in name for name in vague.alternatives[:1])
    offered = [verdict for verdict in verdicts if verdict.alternatives]
    assert 0 < len(offered) < 0.25 * len(verdicts)
    for verdict in offered:
        assert verdict.in_scope or verdict.unsure
        assert verdict.confidence <= 0.99
        assert len({verdict.intent, *verdict.alternatives}) == 1 + len(verdict.alternatives) <= 4


def test_a_second_opinion_decides_among_slim_chances_but_never_hides_a_close_rival():
    centres, best = np.eye(4), np.zeros(3, int)
    odds = np.array([[0, 0.02, 0.02, 0], [0, 0.02, 0.02, 0], [0, 0.5, 0, 0]])
    vectors = np.array([[0.5, 0, 0.8, 0], [1, 0, 0, 0], [1, 0, 0, 0]])
    assert Alternatives(centres).among(odds, best, vectors) == [[2], [], [1]]
    assert Alternatives().among(odds, best, vectors) == [[], [], [1]]


def test_the_owners_own_texts_and_empty_ones_leave_no_doubt(detector):
    for verdict in detector.check_many([example.text for example in detector.examples[::20]]):
        assert (verdict.unsure, verdict.confidence, verdict.alternatives) == (False, 1.0, [])
    empty = detector.check("")
    assert (empty.score, empty.unsure, empty.alternatives) == (0, False, [])


def test_a_follow_up_is_as_sure_of_its_intent_as_its_subject(detector):
    question = {"role": "assistant", "content": "Shall I go ahead?"}
    for subject in ("i have to settle my water bill", EITHER):
        first, then = detector.check(subject), detector.check("yes", [subject, question])
        assert (then.intent, then.alternatives) == (first.intent, first.alternatives)
        assert then.confidence == pytest.approx(first.confidence, abs=1e-3)


def test_one_example_an_intent_still_gives_the_fields():
    tiny = Detector.train({"pay": ["pay my bill"], "lost": ["i lost my card"]})
    assert tiny.check("my card is lost").confidence > 0.9
    assert tiny.check("pay my card").confidence < tiny.check("pay the bill").confidence


@given(st.floats(4, 16), st.integers(2, 30), st.integers(0, 99))
def test_fitting_finds_the_chances_that_labels_were_drawn_with(sharpness, intents, seed):
    random = np.random.default_rng(seed)
    gaps = random.random((600, intents)) * random.uniform(0.2, 2, (600, 1))
    gaps -= gaps.min(axis=1, keepdims=True)
    true = softmax(Confidence(sharpness).logits(gaps))
    labels = (true.cumsum(axis=1) < random.random((600, 1))).sum(axis=1)
    found = softmax(Confidence().fitted_to(gaps, labels).logits(gaps))
    assert np.abs(found.max(axis=1) - true.max(axis=1)).mean() < 0.05


def test_a_calibration_saved_without_confidence_opens():
    state = Calibration(Sample(*np.zeros((3, 0))), np.zeros(1), 0.05).state()
    del state.values["confidence"]
    assert Calibration.restore(state).confidence == Confidence()


def test_check_shows_the_fields(offscope, model, detector):
    verdict, shown = detector.check(EITHER), offscope("check", model, EITHER).stdout
    assert f"{verdict.intent} (confidence {verdict.confidence:.0%})" in shown
    assert ", ".join(verdict.alternatives) in shown
    as_json = json.loads(offscope("check", model, EITHER, "--json").stdout)
    assert (as_json["unsure"], as_json["alternatives"]) == (verdict.unsure, verdict.alternatives)
