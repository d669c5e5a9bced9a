"""A trained model takes new rows and other thresholds."""

import copy
import multiprocessing
import os
import subprocess
import sys

import numpy as np
import pytest

from offscope import Detector, OffscopeError
from offscope.data.read import read_examples

MORTGAGE = [
    "how much is left on my mortgage",
    "what is my mortgage rate",
    "I want to apply for a mortgage",
    "can I overpay on my home loan",
    "when does my fixed rate mortgage end",
    "I would like to remortgage my house",
]


@pytest.fixture(scope="module")
def traffic(bank):
    return [example for example in read_examples(bank / "test.csv") if example.intent]


@pytest.mark.parametrize("name", ["threshold", "false_reject_rate"])
def test_setting_the_threshold_is_refused_with_the_cure(detector, name):
    with pytest.raises(AttributeError, match="calibrate"):
        setattr(detector, name, 0.3)


@pytest.mark.parametrize("rate", [0.2, 0.99])
def test_calibrating_moves_no_score_and_no_training_row(detector, traffic, rate):
    texts = [example.text for example in detector.examples + traffic]
    before, after = (
        d.check_many(texts) for d in (detector, detector.calibrate(false_reject_rate=rate))
    )
    assert [v.score for v in after] == [v.score for v in before]
    assert all(v.in_scope for v in after[: len(detector.examples)])
    assert [v.in_scope for v in after] != [v.in_scope for v in before]


@pytest.mark.parametrize("source", ["logs.txt", ["pay my rent", "tell me a joke"]])
def test_unlabeled_traffic_cannot_calibrate(detector, bank, traffic, source):
    with pytest.raises(OffscopeError, match=r"has no label.*--logs"):
        detector.calibrate(traffic, bank / source if isinstance(source, str) else source)


def test_messages_that_are_only_marked_in_scope_calibrate(detector, traffic):
    marked = detector.calibrate([(example.text, "in_scope") for example in traffic])
    assert marked.threshold == detector.calibrate(traffic).threshold


def test_the_hard_messages_that_were_taught_still_count_in_a_calibration(detector, traffic):
    ranked = sorted(traffic, key=lambda example: detector.check(example.text).score)
    seen, fresh = ranked[::2], ranked[1::2]
    taught = detector.retrain(detector.examples + seen[: len(seen) // 3])
    calibrated = taught.calibrate(seen, false_reject_rate=0.1)
    rejected = np.mean([not verdict for verdict in calibrated.check_many(e.text for e in fresh)])
    assert rejected == pytest.approx(0.1, abs=0.07)


def test_a_detector_can_be_copied_and_sent_to_other_processes(detector, traffic):
    texts = [example.text for example in traffic[:8]]
    expected = [detector.check(text) for text in texts]
    assert [*map(copy.deepcopy(detector).check, texts)] == expected
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(detector.check, texts, chunksize=8) == expected


def test_a_verdict_is_true_when_it_is_in_scope(detector):
    for judge in (detector.check, detector.explain):
        assert [bool(judge(text)) for text in ("freeze my stolen card", "pineapple")] == [
            True,
            False,
        ]


def test_held_out_scores_keep_their_intents(detector):
    held_out = detector.model.decider.calibration.held_out
    assert set(held_out.intents) == set(range(len(detector.intents)))
    assert len(held_out.intents) == len(held_out.levels)


def test_examples_keep_their_source(model):
    assert {e.source for e in Detector.load(model).examples} >= {"intents.csv:2", "intents.csv:376"}


def test_retraining_keeps_a_calibration(detector, traffic):
    calibrated = detector.calibrate(traffic, false_reject_rate=0.3)
    retrained = calibrated.retrain([*detector.examples, *read_examples({"home": MORTGAGE})])
    rejected = np.mean([not v.in_scope for v in retrained.check_many(e.text for e in traffic)])
    assert rejected == pytest.approx(0.3, abs=0.04)
    intents = retrained.model.decider.calibration.traffic.intents
    assert {retrained.intents[number] for number in intents} == {e.intent for e in traffic}


def test_retraining_keeps_what_logs_taught_until_the_owner_says_otherwise(
    detector, with_logs, tmp_path
):
    with_logs.save(tmp_path / "model")
    loaded = Detector.load(tmp_path / "model")
    texts = ["can I pay off my mortgage early", "buy some bitcoin with my savings account"]
    same = loaded.retrain(loaded.examples)
    assert same.check_many(texts) == with_logs.check_many(texts)
    assert (same.threshold, same.notes) == (with_logs.threshold, with_logs.notes)

    wider = loaded.retrain([*loaded.examples, *read_examples({"home": MORTGAGE})])
    mortgage, bitcoin = wider.check_many(texts)
    assert (mortgage.in_scope, mortgage.intent) == (True, "home")
    assert bitcoin.score < 0.9 * detector.check(texts[1]).score


def test_models_of_different_bots_share_one_encoder(detector, model):
    other = Detector.train({"home": MORTGAGE})
    assert other.method.encoder is detector.method.encoder is Detector.load(model).method.encoder


def test_explaining_encodes_a_message_once(detector, monkeypatch):
    encoder, seen = detector.method.encoder, []
    encode = encoder.encode
    monkeypatch.setattr(encoder, "encode", lambda texts: seen.extend(texts) or encode(texts))
    detector.explain("where is my card", ["hello"])
    assert seen.count("where is my card") == 1


def test_process_wide_settings_are_left_as_they_were(model, bank):
    program = (
        "import csv, os, sys; before = dict(os.environ), csv.field_size_limit()\n"
        "from offscope import Detector\n"
        "Detector.load(sys.argv[1]).calibrate(sys.argv[2])\n"
        "assert before == (dict(os.environ), csv.field_size_limit())"
    )
    environment = {k: v for k, v in os.environ.items() if k != "ORT_DISABLE_TELEMETRY"}
    subprocess.run(
        [sys.executable, "-c", program, model, bank / "test.csv"], env=environment, check=True
    )


def test_calibrating_reads_labels_in_any_case_and_counts_unknown_ones(detector, bank):
    rows = [(e.text, e.intent or "oos") for e in read_examples(bank / "test.csv")]
    shouted = [(text, intent.upper()) for text, intent in rows] + [("a new boat", "boats")]
    calibrated = detector.calibrate(shouted)
    assert calibrated.threshold == detector.calibrate(rows).threshold
    assert any("1 row of intents that the model lacks: boats" in n for n in calibrated.notes)
