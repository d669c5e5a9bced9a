import numpy as np
import pytest

from offscope import Detector
from offscope.data.read import read_examples
from offscope.data.samples import sample_phrases
from offscope.evaluation import evaluate


@pytest.mark.slow
def test_tuning_moves_the_encoder_and_survives_thin_intents(detector, bank):
    thin = [(f"{verb} my {name} card", name) for name in "abcdefghij" for verb in ("wash", "paint")]
    negatives = [(text, "oos") for text in sample_phrases("general", most=22)]
    tuned = Detector.train(bank / "intents.csv", thin, negatives, method="tuned")
    before, after = (d.method.encoder.encode(["where is my card"]) for d in (detector, tuned))
    assert 0.8 < np.vdot(before, after) < 0.995
    metrics = evaluate(tuned, read_examples(bank / "test.csv")).metrics
    assert metrics["auroc"] > 0.9
    assert metrics["false_reject_rate"] < 0.15


def test_a_bot_that_tuning_would_harm_is_left_untuned_and_told(bank):
    examples = read_examples(bank / "intents.csv")[:75]
    tuned, plain = Detector.train(examples, method="tuned"), Detector.train(examples)
    assert "not tuned" in tuned.notes[0]
    assert tuned.check("how much do I have") == plain.check("how much do I have")
