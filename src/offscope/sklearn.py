"""A detector as a scikit-learn classifier, with one more class for out of scope."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from offscope.data.examples import OUT_OF_SCOPE, Example
from offscope.data.history import read_history
from offscope.data.objects import message_columns
from offscope.data.text import check_message
from offscope.decision.decisions import Decisions
from offscope.detector import Detector
from offscope.errors import DataError
from offscope.methods.settings import DEFAULT_FALSE_REJECT_RATE, DEFAULT_METHOD
from offscope.support.arrays import Floats

_LEAST_CHANCE = 1e-30  # keeps logarithms finite


class ScopeClassifier(ClassifierMixin, BaseEstimator):
    """Predicts a message's intent, or that it is out of scope.

    `X` is the texts: a list, an array or a frame of one column, or a frame with the columns `text`
    and `history`. Rows of `y` that have the out-of-scope label are known negatives; none is needed.

    Args:
        method, encoder, false_reject_rate, logs: As in `Detector.train`.
        oos_label: The class of out-of-scope messages. By default it is "oos", or "out_of_scope" if
            `y` has that, or -1 among numbers.
        random_state: A whole number that fixes every random choice; None counts as 0.

    Attributes:
        classes_: The labels of `y` and `oos_label_`, sorted.
        oos_label_: The label that a rejected message gets.
        detector_: The trained `Detector`, to save, serve or ask for explanations.

    Example:
        >>> cross_val_score(ScopeClassifier(), texts, labels, scoring="f1_macro")
    """

    def __init__(
        self,
        *,
        method: str = DEFAULT_METHOD,
        encoder: str | None = None,
        false_reject_rate: float = DEFAULT_FALSE_REJECT_RATE,
        logs: Any = None,
        oos_label: Any = None,
        random_state: int | None = None,
    ) -> None:
        self.method = method
        self.encoder = encoder
        self.false_reject_rate = false_reject_rate
        self.logs = logs
        self.oos_label = oos_label
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        texts, histories = _messages(X)
        y = column_or_1d(y, warn=True)
        check_consistent_length(texts, y)
        check_classification_targets(y)
        labels = y.tolist()
        outside = self._oos_label_among(labels)
        classes = np.array(sorted({*labels, outside}))
        names = {label: None if label == outside else str(label) for label in classes.tolist()}
        rows = zip(texts, labels, histories or [None] * len(texts), strict=True)
        self.detector_ = Detector.train(
            [Example(text, names[label], read_history(past)) for text, label, past in rows],
            logs=self.logs,
            method=self.method,
            encoder=self.encoder,
            false_reject_rate=self.false_reject_rate,
            seed=_seed(self.random_state),
        )
        self.classes_, self.oos_label_ = classes, outside
        places = {name: place for place, name in enumerate(names.values())}
        self._places = np.array([places[name] for name in (*self.detector_.intents, None)])
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """(n,): each message's intent, or `oos_label_`."""
        found = [np.where(d.in_scope, d.best, -1) for d in self._decide(X)]
        return self.classes_[self._places[np.concatenate(found)]]

    def score_samples(self, X: Any) -> Floats:
        """(n,): the verdicts' scores. Higher is more in scope."""
        return np.concatenate([decisions.score for decisions in self._decide(X)])

    def decision_function(self, X: Any) -> Floats:
        """(n, classes), highest for the class that `predict` gives.

        Out of scope gets how far the score falls short of the threshold. The best intent gets the
        opposite, and each other one that plus its log-odds against the best. With two classes, the
        result is (n,), and positive for the second.
        """
        values = np.vstack([self._by_class(decisions) for decisions in self._decide(X)])
        return (values[:, 1] - values[:, 0]) / 2 if len(self.classes_) == 2 else values

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.one_d_array = True, True
        tags.input_tags.two_d_array = False
        return tags

    def _decide(self, X: Any) -> list[Decisions]:
        check_is_fitted(self)
        return list(self.detector_.decisions(*_messages(X)))

    def _by_class(self, decisions: Decisions) -> Floats:
        margins = decisions.score - np.nextafter(self.detector_.threshold, 0)
        # A rival that ties with the best intent must not come out ahead of it.
        odds = np.clip(decisions.rivals / decisions.confidence[:, None], _LEAST_CHANCE, 1 - 1e-6)
        odds[np.arange(len(odds)), decisions.best] = 1
        values = np.full((len(odds), len(self.classes_)), np.log(_LEAST_CHANCE))
        values[:, self._places] = np.column_stack([margins[:, None] + np.log(odds), -margins])
        return values

    def _oos_label_among(self, labels: list[Any]) -> Any:
        named = any(isinstance(label, str) for label in labels)
        if self.oos_label is None:
            usual = (label for label in labels if OUT_OF_SCOPE.fullmatch(label))
            return min(usual, default="oos") if named else -1
        if isinstance(self.oos_label, str) != named:
            kind = "text" if named else "numbers"
            raise DataError(f"The labels are {kind}, so oos_label cannot be {self.oos_label!r}.")
        return self.oos_label


def _messages(X: Any) -> tuple[list[str], list[Any] | None]:
    if isinstance(X, str):
        raise DataError("X is a list of messages. Put a single one in a list.")
    if getattr(X, "shape", ())[1:] == (1,):
        X = np.asarray(X)[:, 0]
    texts, histories = message_columns(X)
    if not texts:
        raise DataError("X holds no message.")
    for text in texts:
        check_message(text)
    return texts, histories


def _seed(random_state: Any) -> int:
    if not isinstance(random_state, int | np.integer | None):
        raise DataError(f"random_state is a whole number or None, not {random_state!r}.")
    return int(random_state or 0)
