"""`fast` taught from documents, and a model of a few unlabelled questions."""

import pickle

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from offscope import Detector
from offscope.data.read import read_examples
from offscope.decision.calibration import weak_end
from offscope.evaluation import evaluate
from offscope.methods.fast import documented, lexicon, variations
from offscope.methods.kernel import Kernel


def test_fast_is_taught_from_documents_and_keeps_them(monkeypatch):
    monkeypatch.setattr(lexicon, "_DICTIONARY_WORDS", 300)
    monkeypatch.setattr(variations, "_FEWEST", 0)
    monkeypatch.setattr(variations, "_MOST", 60)
    monkeypatch.setattr(documented, "_FEWEST_QUESTIONS", 120)
    monkeypatch.setattr(documented, "_UNRELATED", 120)
    faq = [
        {"question": "Is there a car park?", "answer": "Park your car behind the hall for free."},
        {"question": "Can I bring my dog?", "answer": "Dogs are welcome, if on a lead."},
    ]
    fast = pickle.loads(pickle.dumps(Detector.train(docs=faq, method="fast")))
    explanation = fast.explain("can I bring dogs")
    assert (bool(explanation), explanation.verdict.intent) == (True, "Can I bring my dog?")
    assert explanation.nearest[0].source
    assert fast.check("who was the first king").score < explanation.verdict.score - 0.1
    assert "onnx" not in str(fast.model.state())
    taught = fast.retrain([("is there a car wash", "oos")])
    assert taught.passages == fast.passages
    assert taught.check("can I bring dogs")
    assert not taught.check("is there a car wash")


def test_ten_questions_reject_few_others_and_grow_into_kernel(bank):
    rows = read_examples(bank / "test.csv")[::2]
    questions = [e.text for e in read_examples(bank / "intents.csv")][::38]
    detector = pickle.loads(pickle.dumps(Detector.train(questions)))
    metrics = evaluate(detector, rows).metrics
    assert metrics["false_reject_rate"] < 0.12
    assert not detector.check("explain the causes of the French Revolution")
    assert detector.calibrate(false_reject_rate=0.3).threshold > detector.threshold
    assert isinstance(detector.teach([("what is a bitcoin", "oos")]).method, Kernel)


@given(st.lists(st.floats(-5, 5), min_size=1, max_size=30), st.floats(0.001, 0.9))
def test_the_weak_end_rises_with_the_rate_and_stays_above_most_unrelated_phrases(scores, rate):
    unrelated = np.linspace(-2, 0, 9)
    low, high = (weak_end(np.array(scores), unrelated, r) for r in (rate, rate + 0.05))
    assert -1 <= low <= high + 1e-9 <= max(*scores, -1) + 2e-9
