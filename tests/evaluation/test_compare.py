import json

import pytest

from offscope.data.read import read_examples
from offscope.evaluation import evaluate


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


def test_an_unknown_method_is_refused(compare):
    assert "no method 'svm'" in compare("--method", "topics", "--method", "svm").stderr
