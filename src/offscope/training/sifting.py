"""Find the out-of-scope traffic in unlabeled logs (positive-unlabeled learning).

Held-out examples show how in-scope messages score. Log lines that score lower, in greater numbers
than those examples predict, are the first negatives. A leave-one-out kernel regression on them
then pulls down the lines that resemble them, and the choice is made again, so a hidden intent
fills out from its worst-scoring members. The examples go through the same steps, to stay a fair
yardstick.

Logs in another style than the examples score lower throughout, and growing would then spread over
all of them. So the upper scores of the logs are compared with those of the examples, and the
further they fall short, the less is grown.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from offscope.data.examples import CROWD
from offscope.methods.kernel.features import Features
from offscope.support.arrays import Bools, Floats, Ints
from offscope.support.progress import track

_LINES_AT_ONCE = 3500
_EXAMPLES_AT_ONCE = 4000
_RIDGE = 0.3
_ROUNDS = 8
_SIGNIFICANCE = 2.5  # standard deviations; clean logs should yield no negatives
_FAR_SCORE, _FAR_SHARE = 0.36, 0.03
_SHIFTED, _ALIKE = 0.96, 0.99
_PERHAPS_FOLLOW_UP, _SURELY_FOLLOW_UP, _MANY_FOLLOW_UPS = 0.25, 0.7, 0.15


@dataclass(frozen=True)
class Findings:
    """Attributes:
    negative, positive: For each log line, whether it is surely out of, or in, scope.
    trust: From 0, for logs that score unlike the examples, to 1.
    strictness: How many times more in-scope lines than examples a threshold rejects; at least 1.
    """

    negative: Bools
    positive: Bools
    trust: float
    strictness: float


def sift(
    logs: Features,
    scores: Floats,
    follow_up: Floats,
    examples: Features,
    held: Ints,
    held_scores: Floats,
    seed: int,
) -> Findings:
    """`scores` and `held_scores` are the scope scores of `logs` and of `examples[held]`.

    `follow_up` is how much each line has the form of one.
    """
    random = np.random.default_rng(seed)
    negative, ranks = np.zeros(len(logs), bool), np.zeros(len(logs))
    chunks = np.array_split(random.permutation(len(logs)), -(-len(logs) // _LINES_AT_ONCE))
    ratios = []
    for rows in track(chunks, "Reading the logs"):
        suspects = logs.vectors[rows[np.argsort(scores[rows])[: len(rows) // 4 + 1 : 3]]]
        closeness = (examples.vectors @ suspects.T).max(axis=1)
        closeness[held] = -np.inf
        others = np.argsort(-closeness)[: min(_EXAMPLES_AT_ONCE, len(examples)) - len(held)]
        together = Features.stack([logs[rows], examples[held], examples[others]])
        inverse = linalg.inv(together.gram(_RIDGE), overwrite_a=True, check_finite=False)
        # Out-of-scope lines also lower the upper scores, so measure again without them.
        found = np.zeros(len(rows), bool)
        for _ in range(2):
            ratio = _upper_ratio(scores[rows][~found], held_scores)
            found, ranks[rows] = _grow(
                scores[rows], held_scores * ratio**1.5, inverse, _trust(ratio)
            )
        negative[rows] = found
        ratios.append(ratio)
    trust = _trust(float(np.mean(ratios)))
    positive = ~negative & (ranks > 0.3 * trust) & (scores > np.quantile(held_scores, 0.25))
    rest = scores[~negative]
    rejected = np.mean(rest < np.quantile(held_scores, 0.05)) if len(rest) else 0
    # "Yes" scores low alone, but it is not out of scope. Where such lines are common, so are
    # less obvious ones.
    surely = follow_up > _SURELY_FOLLOW_UP
    chatty = np.sum(surely & negative) > max(_MANY_FOLLOW_UPS * negative.sum(), 2 * CROWD)
    trust = 0.0 if chatty else trust
    negative &= follow_up < np.interp(trust, [0, 1], [_PERHAPS_FOLLOW_UP, _SURELY_FOLLOW_UP])
    # Whatever the style, lines this far from every example are out of scope.
    far = scores < min(_FAR_SCORE, float(np.quantile(held_scores, _FAR_SHARE)))
    if far.mean() > 3 * _FAR_SHARE and not chatty:
        negative |= far & ~surely
    return Findings(negative, positive, trust, max(1.0, trust * float(rejected) / 0.05))


def _upper_ratio(scores: Floats, held_scores: Floats) -> float:
    """The logs' upper scores as a share of the examples'."""
    if not len(scores):
        return 1.0
    return float(np.clip(np.quantile(scores, 0.75) / np.quantile(held_scores, 0.75), 0.5, 1))


def _trust(ratio: float) -> float:
    return float(np.clip((ratio - _SHIFTED) / (_ALIKE - _SHIFTED), 0, 1))


def _grow(scores: Floats, yardstick: Floats, inverse: Floats, trust: float) -> tuple[Bools, Floats]:
    """Which lines are negatives, and for each the share of the yardstick that it beats."""
    lines = len(scores)
    pull, error_cost = 0.5 + 2.5 * trust, 2 - 0.7 * trust
    targets = np.zeros(len(inverse), np.float32)
    targets[:lines] = scores < np.quantile(yardstick, 0.05 + 0.25 * trust)
    for _ in range(_ROUNDS):
        likeness = targets - inverse @ targets / inverse.diagonal()
        judged = scores - pull * likeness[:lines]
        reference = np.sort(yardstick - pull * likeness[lines : lines + len(yardstick)])
        ranks = (np.searchsorted(reference, judged) + 0.5) / (len(reference) + 1)
        order = np.argsort(judged)
        # Cut where the lines taken most exceed the in-scope ones expected among them.
        expected = lines * ranks[order]
        taken = int(np.argmax(np.arange(1, lines + 1) - error_cost * expected)) + 1
        chance = np.sqrt(taken * (1 + lines / len(yardstick)))
        targets[:] = 0
        if taken - expected[taken - 1] > _SIGNIFICANCE * chance:
            targets[order[:taken]] = 1
    return targets[:lines] > 0, ranks
