import numpy as np
from scipy import sparse

from offscope import Detector
from offscope.data.read import read_examples
from offscope.methods.kernel import experts, learner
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


def test_sample_requests_as_negatives_lower_general_questions(bank, monkeypatch):
    examples = read_examples(bank / "intents.csv")[::4]
    asked = [f"how do I {deed}" for deed in ("tie a tie", "learn chess", "draw a horse", "nap")]

    def level():
        model = Detector.train(examples).model
        return model.decider.scale.levels(model.method.score(asked).scope).mean()

    with_them = level()
    monkeypatch.setattr(learner, "background", lambda *_: ["qzvxk"])
    assert with_them < level() - 0.05
