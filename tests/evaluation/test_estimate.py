import json

import pytest

from offscope import Detector
from offscope.data.examples import Example
from offscope.errors import DataError
from offscope.evaluation import estimate as module
from offscope.evaluation.estimate import estimate
from offscope.evaluation.mistakes import worst_mistakes


def test_without_a_test_file_the_figures_are_called_an_estimate(offscope, topics_model):
    found = json.loads(offscope("evaluate", topics_model, "--json").stdout)
    assert found["estimated"]
    assert "estimate" in found["notes"][0]
    assert 0.6 < found["auroc"] < 0.99
    assert 0.5 < found["accuracy"] < 0.99


def test_nothing_is_judged_by_a_model_that_saw_it_or_its_hidden_intent(examples, monkeypatch):
    few = [example for example in examples if example.intent < "d"]
    negatives = [Example(f"a poem about {thing}", None) for thing in ("cats", "the sea", "ferns")]
    intent_of = {example.text: example.intent for example in few + negatives}
    real_judge, judged = module.judge, []

    def judge(stand_in, held):
        assert not {e.text for e in held} & {e.text for e in stand_in.examples}
        for example in held:
            assert (intent_of[example.text] in stand_in.intents) == (example.intent is not None)
        judged.extend(held)
        return real_judge(stand_in, held)

    monkeypatch.setattr(module, "judge", judge)
    detector = Detector.train(few + negatives, method="topics")
    found = estimate(detector)
    assert len(set(judged)) == len(judged) > len(few)
    assert set(negatives) <= set(judged)
    assert all(v.in_scope == (v.score >= found.threshold) for _, v in found.outcomes)
    mistakes = worst_mistakes(found, detector)["let_in"].worst
    assert mistakes
    for (example, _), nearest in mistakes:
        assert intent_of[example.text] not in {near.intent for near in nearest} - {None}


def test_one_intent_gives_false_rejections_only(examples):
    found = estimate(Detector.train([e.text for e in examples[::2]], method="topics"))
    assert found.metrics["false_reject_rate"] < 0.1
    assert found.metrics["auroc"] is None


def test_a_tiny_model_asks_for_a_test_file():
    with pytest.raises(DataError, match="test file"):
        estimate(Detector.train({"a": ["my balance", "how much"], "b": ["pay"]}, method="topics"))
