"""Figures from scores and labels. Higher scores are more in scope; every figure is a fraction."""

import numpy as np
from numpy.typing import ArrayLike

from offscope.errors import DataError
from offscope.support.arrays import Floats, Ints


def roc_curve(scores: ArrayLike, in_scope: ArrayLike) -> tuple[Floats, Floats]:
    """The shares of out-of-scope and of in-scope messages accepted, as the threshold falls.

    Both run from 0 to 1. Messages with the same score are accepted together.
    """
    values, positive = np.asarray(scores, dtype=float), np.asarray(in_scope, dtype=bool)
    if positive.all() or not positive.any():
        raise DataError("Ranking figures need both in-scope and out-of-scope messages.")
    order = np.argsort(-values)
    last_of_tie = np.append(values[order][1:] != values[order][:-1], True)
    leaked = np.append(0, np.cumsum(~positive[order])[last_of_tie])
    kept = np.append(0, np.cumsum(positive[order])[last_of_tie])
    return leaked / leaked[-1], kept / kept[-1]


def ranking_metrics(scores: ArrayLike, in_scope: ArrayLike) -> dict[str, float]:
    """The figures that need no threshold. In scope is the positive class, as in Wang and Mine.

    Returns:
        auroc: The chance that an in-scope message outscores an out-of-scope one.
        aupr: Average precision.
        fpr95, fpr90: Out-of-scope messages accepted when 95% or 90% of in-scope ones are kept.
        fpr95_oos: In-scope messages rejected when 95% of out-of-scope ones are caught.
        eer: The error rate where both kinds of error are equally common.
    """
    leaked, kept = roc_curve(scores, in_scope)
    prior = np.asarray(in_scope, dtype=bool).mean()
    precision = prior * kept[1:] / (prior * kept[1:] + (1 - prior) * leaked[1:])
    figures = {
        "auroc": np.trapezoid(kept, leaked),
        "aupr": np.diff(kept) @ precision,
        "fpr95": leaked[kept >= 0.95][0],
        "fpr90": leaked[kept >= 0.90][0],
        "fpr95_oos": 1 - kept[leaked <= 0.05][-1],
        "eer": np.interp(1, leaked + kept, leaked),
    }
    return {name: float(np.clip(value, 0, 1)) for name, value in figures.items()}


def equal_error_threshold(scores: ArrayLike, in_scope: ArrayLike) -> float:
    """The lowest score to accept so that the two kinds of error are closest to equal."""
    leaked, kept = roc_curve(scores, in_scope)
    falling = np.unique(np.asarray(scores, dtype=float))[::-1]
    return float(falling[np.abs(leaked + kept - 1)[1:].argmin()])


def calibration_error(chances: ArrayLike, happened: ArrayLike) -> float:
    """How far chances lie from what happened, in the mean over ten bins of equal width."""
    claimed = np.asarray(chances, dtype=float)
    bins = np.minimum(10 * claimed, 9).astype(int)
    return float(np.abs(np.bincount(bins, claimed - np.asarray(happened))).sum() / len(claimed))


def class_f1(truth: Ints, guess: Ints) -> Floats:
    """F1 of each class number; 0 for one that never occurs."""
    right, actual, guessed = _class_counts(truth, guess)
    return 2 * right / np.maximum(actual + guessed, 1)


def matthews(truth: Ints, guess: Ints) -> float:
    """Matthews' correlation over any number of classes; 0 where either side is constant."""
    right, actual, guessed = _class_counts(truth, guess)
    total = len(truth)
    spread = (total**2 - actual @ actual) * (total**2 - guessed @ guessed)
    return float((right.sum() * total - actual @ guessed) / np.sqrt(spread)) if spread else 0.0


def _class_counts(truth: Ints, guess: Ints) -> Floats:
    classes = max(truth.max(), guess.max()) + 1
    columns = (truth[truth == guess], truth, guess)
    return np.array([np.bincount(column, minlength=classes) for column in columns], dtype=float)
