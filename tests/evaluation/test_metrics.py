import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from offscope.errors import DataError
from offscope.evaluation.figures import Requirement
from offscope.evaluation.metrics import class_f1, equal_error_threshold, matthews, ranking_metrics

labelled_scores = st.lists(st.tuples(st.integers(0, 12), st.booleans()), min_size=2).filter(
    lambda rows: len({label for _, label in rows}) == 2
)


@given(labelled_scores)
def test_ranking_figures_agree_with_scikit_learn_even_with_ties(rows):
    scores, labels = map(np.array, zip(*rows, strict=True))
    found = ranking_metrics(scores, labels)
    assert found["auroc"] == pytest.approx(reference.roc_auc_score(labels, scores))
    assert found["aupr"] == pytest.approx(reference.average_precision_score(labels, scores))
    for name, truth, values, level in [
        ("fpr95", labels, scores, 0.95),
        ("fpr90", labels, scores, 0.90),
        ("fpr95_oos", ~labels, -scores, 0.95),
    ]:
        false, true, _ = reference.roc_curve(truth, values, drop_intermediate=False)
        assert found[name] == pytest.approx(false[true >= level][0])


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=2))
@pytest.mark.filterwarnings("ignore:A single label")
def test_class_figures_agree_with_scikit_learn(rows):
    truth, guess = np.array(rows).T
    present = np.unique(truth)
    expected = reference.f1_score(truth, guess, labels=present, average=None)
    assert class_f1(truth, guess)[present] == pytest.approx(expected)
    assert matthews(truth, guess) == pytest.approx(reference.matthews_corrcoef(truth, guess))


@pytest.mark.parametrize(
    ("outside", "inside", "eer"),
    [
        ([1, 2], [3, 4], 0),
        ([3, 4], [1, 2], 1),
        ([1, 1], [1], 0.5),
        ([1, 2, 3, 6], [4, 7, 8, 9], 0.25),
    ],
)
def test_equal_error_rate(outside, inside, eer):
    labels = [False] * len(outside) + [True] * len(inside)
    assert ranking_metrics(outside + inside, labels)["eer"] == pytest.approx(eer)


def test_the_equal_error_threshold_makes_one_error_of_each_kind():
    assert equal_error_threshold([1, 2, 3, 6, 4, 7, 8, 9], [False] * 4 + [True] * 4) == 6


def test_ranking_needs_both_kinds():
    with pytest.raises(DataError, match="both"):
        ranking_metrics([0.1, 0.2], [True, True])


@pytest.mark.parametrize(
    ("text", "met"),
    [
        ("auroc=0.9", True),
        ("AUROC = 91%", False),
        ("false-reject-rate=0.1", True),
        ("false_reject_rate=0.01", False),
        ("mcc=0", False),
    ],
)
def test_a_requirement_is_a_minimum_but_for_error_rates_and_fails_unmeasured(text, met):
    metrics = {"auroc": 0.9, "false_reject_rate": 0.05, "mcc": None}
    assert (Requirement.parse(text).failure(metrics) is None) == met


@pytest.mark.parametrize("text", ["auroc", "auroc=95", "auroc=nan", "auroc>0.9", "speed=0.5", ""])
def test_a_malformed_requirement_is_refused(text):
    with pytest.raises(DataError, match="--require"):
        Requirement.parse(text)
