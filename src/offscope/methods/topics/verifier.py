"""In-domain verification, section 2.2, trained by deleted interpolation of topics.

    V(X) = sum_i lambda_i C(t_i | W)                                                    (1)

The paper leaves the training to an earlier one; this reading is ours. Each topic in turn plays
out of scope. Its own confidence is removed, and the other SVMs are trained again without its rows,
so that no meta-topic gives it away. Gradient descent on a smoothed count of errors then finds
weights that put its rows under a threshold, and held-out rows of the other topics above it.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import expit

from offscope.methods.topics.corpus import Corpus
from offscope.methods.topics.svms import Group
from offscope.support.arrays import Bools, Floats

_ROUNDS = 5  # with more topics than this, a round deletes several
_MOST_ROWS = 6000  # trained on, and judged, in one round
_META_START = 0.03  # a meta-topic also accepts the new topics that lie between its own
_STEPS = 100
_STEP_SIZE = 0.5
_SHARPNESS = 2.0
_TOPIC_PULL, _META_PULL = 0.3, 0.02  # toward the starting weights
_ROWS_TO_TRUST = 50  # for each SVM; with fewer, the pull grows


def train_verifier(corpus: Corpus, groups: Sequence[Group]) -> Floats:
    """A positive lambda for each of `groups`."""
    start = np.array([1.0 if len(group) == 1 else _META_START for group in groups])
    if len(corpus.data.intents) == 1:
        return start
    confidences, deleted = map(np.concatenate, zip(*delete_in_turn(corpus, groups), strict=True))
    return start if deleted.all() else descend(confidences, deleted, start)


def delete_in_turn(corpus: Corpus, groups: Sequence[Group]) -> Iterator[tuple[Floats, Bools]]:
    """Each round, the confidences of rows that its SVMs never saw, and which were deleted."""
    data = corpus.data
    rounds = min(_ROUNDS, len(data.intents))
    # Where rows must be left out, follow-ups go first.
    order = np.random.default_rng(corpus.seed).permutation(len(data.texts))
    order = order[np.argsort(data.follow_up[order], kind="stable")]
    for number in range(rounds):
        deleted = data.labels % rounds == number
        unseen = deleted | ((data.folds >= 0) & (data.folds % _ROUNDS == number))
        kept = order[~unseen[order]][:_MOST_ROWS]
        judged = order[(unseen & ~data.follow_up)[order]][:_MOST_ROWS]
        present = set(data.labels[kept].tolist())
        remains = [tuple(topic for topic in group if topic in present) for group in groups]
        confidences = np.zeros((len(judged), len(groups)))
        if present:
            svms = corpus.train([group for group in remains if group], kept)
            confidences[:, [*map(bool, remains)]] = svms.confidences(corpus.vectors[judged])
            yield confidences, deleted[judged]


def descend(confidences: Floats, deleted: Bools, start: Floats) -> Floats:
    """Minimise the smoothed false acceptance rate plus false rejection rate."""
    side = np.where(deleted, 1.0, -1.0)
    share = 1 / np.where(deleted, deleted.sum(), (~deleted).sum())
    pull = np.where(start == 1, _TOPIC_PULL, _META_PULL)
    pull *= max(1, _ROWS_TO_TRUST * len(start) / len(deleted))
    log_change = np.zeros(len(start))
    threshold = np.log(confidences @ start) @ share / 2
    for _ in range(_STEPS):
        weights = start * np.exp(log_change)
        scores = confidences @ weights
        errors = expit(_SHARPNESS * side * (np.log(scores) - threshold))
        slopes = _SHARPNESS * side * share * errors * (1 - errors)
        gradient = len(start) * weights * (slopes / scores @ confidences)
        log_change = (log_change - _STEP_SIZE * gradient) / (1 + _STEP_SIZE * pull)
        threshold += _STEP_SIZE * slopes.sum()
    return start * np.exp(log_change)
