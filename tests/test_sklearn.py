import pickle

import numpy as np
import pyarrow as pa
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, LabelEncoder
from sklearn.utils import estimator_checks

from offscope.data.read import read_examples
from offscope.sklearn import ScopeClassifier

INTENTS = "check_balance", "fees", "lost_or_stolen_card", "pay_bill"
FERNS = "what is the best soil for ferns"


@pytest.fixture(scope="module")
def data(bank):
    """Four intents, and messages that are out of scope."""
    rows = [row for row in read_examples(bank / "intents.csv") if row.intent in INTENTS]
    rows += [row for row in read_examples(bank / "test.csv") if not row.intent][:24]
    return [row.text for row in rows], [row.intent or "oos" for row in rows]


@pytest.fixture(scope="module")
def fitted(data):
    """With no negatives."""
    texts, labels = data
    return ScopeClassifier().fit(texts[:-24], labels[:-24])


def quick(**options):
    return ScopeClassifier(method="topics", **options)


def test_it_predicts_what_its_detector_says(fitted, data):
    texts = [*data[0][-24:], "how much is in my checking", FERNS]
    verdicts = fitted.detector_.check_many(texts)
    assert fitted.classes_.tolist() == sorted([*INTENTS, "oos"])
    assert fitted.predict(texts).tolist() == [v.intent if v else "oos" for v in verdicts]
    assert fitted.predict(texts[-2:]).tolist() == ["check_balance", "oos"]
    assert fitted.score_samples(texts).tolist() == [v.score for v in verdicts]


def test_the_decision_function_agrees_with_predict(fitted, data):
    texts = [*data[0], "", "my card fees"]
    values = fitted.decision_function(texts)
    assert values.shape == (len(texts), 5)
    assert np.isfinite(values).all()
    assert np.array_equal(fitted.classes_[values.argmax(axis=1)], fitted.predict(texts))


@pytest.mark.parametrize(("inside", "outside"), [("bank", "oos"), ("zz", "oos"), (True, False)])
def test_with_two_classes_it_is_one_column_that_scorers_read(data, inside, outside):
    texts, labels = data[0], [outside if label == "oos" else inside for label in data[1]]
    binary = quick(oos_label=outside).fit(texts[::2], labels[::2])
    values = binary.decision_function(texts)
    assert np.array_equal(binary.classes_[(values > 0).astype(int)], binary.predict(texts))
    assert get_scorer("roc_auc")(binary, texts[1::2], labels[1::2]) > 0.7


def test_it_works_in_a_pipeline_under_cross_validation(data):
    tickets = np.array([{"body": text} for text in data[0]])
    bodies = FunctionTransformer(lambda rows: [row["body"] for row in rows])
    scores = cross_val_score(make_pipeline(bodies, ScopeClassifier()), tickets, data[1], cv=2)
    assert scores.min() > 0.7


def test_a_grid_search_finds_the_better_rate(data):
    grid = {"scopeclassifier__false_reject_rate": [0.9, 0.1]}
    search = GridSearchCV(
        make_pipeline(ScopeClassifier()), grid, scoring="f1_macro", cv=2, error_score="raise"
    )
    search.fit(*data)
    assert search.best_estimator_[-1].detector_.false_reject_rate == 0.1
    assert search.predict([FERNS]).tolist() == ["oos"]


def test_labels_keep_their_type(data):
    texts, encoder = data[0], LabelEncoder().fit(data[1])
    numbers, [outside] = encoder.transform(data[1]), encoder.transform(["oos"])
    as_numbers = quick(oos_label=outside).fit(texts, numbers).predict(texts)
    assert np.array_equal(encoder.inverse_transform(as_numbers), quick().fit(*data).predict(texts))
    assert quick().fit(texts[:50], numbers[:50]).predict(["qzvxk"]).tolist() == [-1]
    spelled = [label.replace("oos", "out_of_scope") for label in data[1]]
    assert set(cross_val_predict(quick(), texts, spelled, cv=2)) == set(spelled)


def test_texts_may_be_any_one_column_and_a_table_may_have_histories(fitted):
    texts = ["how much is in my checking", FERNS]
    for X in (
        np.array(texts),
        np.array(texts)[:, None],
        tuple(texts),
        pa.table({"a": texts}),
    ):
        assert fitted.predict(X).tolist() == ["check_balance", "oos"]
    turns = pa.table({"text": ["yes", "yes"], "history": [["i want to pay a bill"], []]})
    assert fitted.predict(turns).tolist() == ["pay_bill", "oos"]


@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_estimator_tags_renamed",
        "check_valid_tag_types",
        "check_mixin_order",
        "check_no_attributes_set_in_init",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_estimators_unfitted",
    ],
)
def test_scikit_learns_checks_that_need_no_numeric_input(check):
    getattr(estimator_checks, check)("ScopeClassifier", ScopeClassifier())


def test_the_rules_that_its_other_checks_test_on_numbers(data):
    texts, labels = data
    classifier = quick()
    parameters, before = classifier.get_params(), set(vars(classifier))
    assert is_classifier(classifier)
    assert classifier.fit(texts, labels) is classifier
    assert classifier.get_params() == parameters
    assert all("_" in (name[0], name[-1]) for name in set(vars(classifier)) - before)
    probes = [f"{text} please" for text in texts]
    values = classifier.decision_function(probes)
    again = clone(classifier).fit(texts[:50], labels[:50]).fit(texts[::-1], labels[::-1])
    for same in (again, pickle.loads(pickle.dumps(classifier))):
        assert same.decision_function(probes[::-3]) == pytest.approx(values[::-3], abs=1e-3)
    with pytest.raises(NotFittedError):
        clone(classifier).predict(texts)


@pytest.mark.parametrize(
    ("options", "X", "y", "message"),
    [
        ({}, ["a", "b"], ["x"], "inconsistent numbers"),
        ({}, ["a", "b"], [0.5, 0.7], "continuous"),
        ({}, ["a", "b"], None, "1d array"),
        ({}, np.eye(2), ["x", "y"], "not list"),
        ({}, ["a", None], ["x", "y"], "not NoneType"),
        ({}, [], [], "no message"),
        ({}, ["a", "b"], ["oos", "oos"], "only out-of-scope"),
        ({"oos_label": 0}, ["a", "b"], ["x", "y"], "labels are text"),
        ({"false_reject_rate": 5}, ["a", "b"], ["x", "y"], "between 0 and 1"),
    ],
)
def test_what_cannot_be_used_is_a_value_error(options, X, y, message):
    with pytest.raises(ValueError, match=message):
        quick(**options).fit(X, y)
