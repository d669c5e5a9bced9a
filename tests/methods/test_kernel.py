import numpy as np
from scipy import sparse

from offscope import Detector
from offscope.methods.kernel import experts
from offscope.methods.kernel.features import Features
from offscope.support.arrays import unit_rows


def test_block_solves_agree_with_one_exact_solve():
    random = np.random.default_rng(0)
    labels = np.repeat(np.arange(21), [100] * 20 + [1000])
    centres = random.standard_normal((21, 48))
    vectors, new = (
        unit_rows(centres[labels] + 0.7 * random.standard_normal((3000, 48))).astype(np.float32)
        for _ in range(2)
    )
    features = Features(vectors, sparse.csr_array((3000, 1), dtype=np.float32), np.zeros(3000), 6)
    kernel = np.exp(features.sharpness * (new @ vectors.T - 1))
    exact = kernel @ np.linalg.solve(features.gram(experts.RIDGE), np.eye(21)[labels])

    solved = experts.solve(features, labels, seed=0)
    assert solved.weights.nnz < 0.6 * np.prod(solved.weights.shape)
    outputs = (solved.weights @ kernel.T).T
    assert np.array_equal(solved.labels[outputs.argmax(axis=1)], exact.argmax(axis=1))
    assert np.abs(outputs.max(axis=1) - exact.max(axis=1)).mean() < 0.02


def test_a_known_verb_with_another_intents_object_is_rejected():
    hours = [f"{hour} {half}" for hour in range(1, 13) for half in ("am", "pm")]
    detector = Detector.train(
        {
            "show_alarms": [f"show my {w}alarms for {h}" for h in hours for w in ("", "next ")],
            "set_reminder": [f"set {w} reminders for {h}" for h in hours for w in ("my", "two")],
        }
    )
    assert detector.check("show my alarms for 3 pm")
    assert not detector.check("show my reminders for 3 pm")


def test_everyday_words_under_one_intent_let_no_general_question_in():
    bot = {
        "prune": "how do I prune roses|how do I cut back a hedge|trimming an apple tree|when to "
        "prune lavender|how do I thin out branches|deadheading dahlias",
        "water": "watering tomatoes|is the soil too dry|my fern is overwatered|drip irrigation "
        "for beds|water the lawn in summer|rainwater for seedlings",
    }
    detector = Detector.train({intent: texts.split("|") for intent, texts in bot.items()})
    asked = ["how do I tie a tie", "how do I learn chess", "how do I renew a passport"]
    assert not any(detector.check_many(asked))
    assert detector.check("how do I prune a pear tree")
