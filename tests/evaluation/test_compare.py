import json
from itertools import count

import pytest

from offscope import Detector
from offscope.data.read import read_examples
from offscope.evaluation import evaluate
from offscope.evaluation.compare import run_trial


@pytest.fixture
def compare(offscope, bank):
    return lambda *more: offscope(
        "compare", bank / "intents.csv", "--test", bank / "test.csv", *more
    )


def test_each_method_gets_the_figures_that_evaluate_gives(compare, topics, bank, tmp_path):
    page = tmp_path / "methods.html"
    done = compare("--method", "kernel", "--method", "topics", "--json", "--report", page)
    kernel, lexical = json.loads(done.stdout)["methods"]
    expected = evaluate(topics, read_examples(bank / "test.csv")).metrics
    assert {name: lexical[name] for name in expected} == pytest.approx(expected)
    assert kernel["auroc"] > lexical["auroc"]
    assert kernel["size_bytes"] > lexical["size_bytes"] > 0
    assert "<b>kernel</b> tells in scope from out of scope best" in page.read_text()


def test_a_method_without_its_extra_is_named_as_skipped(compare, monkeypatch):
    monkeypatch.setattr("offscope.errors.find_spec", lambda module: None)
    done = compare("--method", "gan", "--method", "topics")
    assert done.returncode == 0
    assert "Skipped gan" in done.stdout
    assert ".[train]" in done.stdout
    assert compare("--method", "gan").returncode == 2


def test_a_method_that_takes_minutes_starts_only_when_asked(compare, topics, monkeypatch):
    started = []
    monkeypatch.setattr(
        Detector, "train", lambda *_, method, **__: started.append(method) or topics
    )
    monkeypatch.setattr("offscope.evaluation.compare._TIMINGS", 1)
    skipped = json.loads(compare("--json").stdout)["skipped"]
    assert started == ["kernel", "fast", "topics"]
    assert "--method gan" in skipped["gan"]
    compare("--method", "tuned")
    assert started[3:] == ["tuned"]


def test_an_unknown_method_is_refused(compare):
    assert "no method 'svm'" in compare("--method", "topics", "--method", "svm").stderr


@pytest.mark.parametrize("slow", [range(8), range(20, 1000)])
def test_a_slow_moment_does_not_change_the_speeds(topics, examples, monkeypatch, slow):
    def clock():
        """A second passes between readings, and five while the machine is busy."""
        now = 0
        for reading in count():
            yield (now := now + (5 if reading in slow else 1))

    monkeypatch.setattr("offscope.evaluation.compare.perf_counter", clock().__next__)
    trial = run_trial(topics, examples[:3], 0)
    assert (trial.throughput, trial.latency_ms) == (3, 1000)
