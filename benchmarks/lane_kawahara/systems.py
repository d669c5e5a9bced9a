"""The systems under test. Each gives the EER for every condition and number of turns."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from importlib.util import find_spec
from typing import Any
from unittest.mock import patch

import numpy as np
from scipy.special import expit
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.svm import LinearSVC

from benchmarks.lane_kawahara.scenarios import TURNS, Scenario
from benchmarks.lane_kawahara.speech import error_rates
from offscope import Detector
from offscope.data.text import normalize
from offscope.data.training_set import TrainingSet
from offscope.evaluation.dialogues import COMBINATIONS, evaluate_dialogues, first_turns
from offscope.evaluation.metrics import ranking_metrics
from offscope.methods.protocol import Materials
from offscope.methods.settings import Settings
from offscope.methods.topics import Topics, terms
from offscope.training.rows import build_training_set

DialogueScore = Callable[[list[str]], float]


def run_topics(scenario: Scenario) -> dict[str, Any]:
    data = build_training_set(scenario.train)
    detector = Detector.train(scenario.train, method="topics")
    systems = _topic_systems(scenario, _fit(data, False), detector.method)
    rates = {name: _rates(scenario, score) for name, score in systems}
    rates["checked"] = _rates(scenario, lambda t: detector.check(t[-1], t[:-1]).score, str)
    if scenario.language == "Japanese" and find_spec("janome"):
        from janome.tokenizer import Tokenizer

        segment = Tokenizer(wakati=True).tokenize
        words = cache(lambda text: [word for word in segment(text) if word.isalnum()])
        with patch.object(terms, "split_words", words):
            rates["C top, Janome"] = _rates(scenario, partial(_verified, _fit(data, True), "top"))
    labels = [rows[0].intent for rows in first_turns(scenario.tests["text"], 1)]
    return {
        "rates": rates,
        "sessions": [labels.count(None), len(labels) - labels.count(None)],
        "tree": Topics.intent_tree(data).draw(),
        "recognition": _recognition(scenario),
    }


def run_kernel(scenario: Scenario) -> dict[str, Any]:
    detector = Detector.train(scenario.train)
    rates = {
        condition: [evaluate_dialogues(detector, rows, n).metrics["eer"] for n in TURNS]
        for condition, rows in scenario.tests.items()
    }
    return {"rates": {"kernel": rates}}


def _topic_systems(
    scenario: Scenario, unclustered: Topics, clustered: Topics
) -> Iterator[tuple[str, DialogueScore]]:
    """T has the original topics only; C adds the meta-topics."""
    yield "plain", _plain_largest(scenario)
    for name, method in {"T": unclustered, "C": clustered}.items():
        for combine in COMBINATIONS:
            yield f"{name} {combine}", partial(_verified, method, combine)
    yield "largest", lambda turns: method.score_dialogue(turns, "top")[0].max()
    equal = replace(method, weights=np.ones(len(method.weights)))
    yield "C top, equal weights", partial(_verified, equal, "top")


def _fit(data: TrainingSet, meta_topics: bool) -> Topics:
    method = Topics.fit(Materials(data, Settings(method="topics")), meta_topics).method
    assert isinstance(method, Topics)
    return method


def _verified(method: Topics, combine: str, turns: list[str]) -> float:
    return method.score_dialogue(turns, combine)[1]


def _plain_largest(scenario: Scenario) -> DialogueScore:
    """The baseline: ordinary SVMs on raw counts, and the largest mean confidence."""
    counter = CountVectorizer(analyzer=lambda text: terms.count_terms(text).elements())
    counts = counter.fit_transform([normalize(row.text) for row in scenario.train])
    svms = LinearSVC(C=0.1, dual=True, tol=0.05, random_state=0)
    svms.fit(counts, [row.intent for row in scenario.train])
    normals = np.ascontiguousarray(svms.coef_.T)
    return lambda turns: expit(counter.transform(turns) @ normals + svms.intercept_).mean(0).max()


def _rates(
    scenario: Scenario, score: DialogueScore, prepare: Callable[[str], str] = normalize
) -> dict[str, list[float]]:
    rates: dict[str, list[float]] = {}
    for condition, test in scenario.tests.items():
        for n in TURNS:
            dialogues = first_turns(test, n)
            scores = [score([prepare(row.text) for row in rows]) for rows in dialogues]
            in_scope = [rows[0].intent is not None for rows in dialogues]
            rates.setdefault(condition, []).append(ranking_metrics(scores, in_scope)["eer"])
    return rates


def _recognition(scenario: Scenario) -> dict[str, dict[str, float]] | None:
    if "heard" not in scenario.tests:
        return None
    pairs = list(zip(scenario.tests["said"], scenario.tests["heard"], strict=True))
    return {
        kind: error_rates([(a.text, b.text) for a, b in pairs if (a.intent is not None) == inside])
        for kind, inside in (("in", True), ("out", False))
    }
