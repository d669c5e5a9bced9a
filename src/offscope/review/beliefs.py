"""The chance that each line is in scope, given the answers: a Gaussian process classifier.

    logit(line) = (1 + a) · (level - EVEN) + b + g(line)

The level is the model's before any answer. g is smooth over similar lines, and small near the
bot's examples. So one answer says much about a crowd that has no example, and `a` and `b` find out
how far this bot's levels can be trusted. Answers enter only through their likelihood, so it does
not matter that they were chosen, as long as that was by what is known here.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.special import expit

from offscope.support.arrays import Bools, Floats, Ints

# Chosen on the small bots' traffic, where half or twice each value does about as well.
EVEN = -1.2  # the level at which half of a usual bot's lines are in scope
_VARIANCES = 0.2, 1.0, 6.0  # of a, b and g
_SLIPS = 0.05  # the share of answers that may be wrong
_LEAST_CURVATURE = 0.04
_NEWTON_STEPS = 6
_DOUBT_POWER = (
    1.5  # above 0, a line in doubt is preferred to a sure one that says as much of others
)
_ACCEPTED_WEIGHT = 3.0  # what is out of scope among good lines does more harm than among weak ones


@dataclass(frozen=True)
class Beliefs:
    """Logits with the mean `mean`, and the covariance `prior - explainedᵀ explained`.

    `chances` are those of being in scope. An answered line's allows for a slip.
    """

    mean: Floats
    prior: Floats
    explained: Floats
    chances: Floats

    def covariance(self, rows: Ints) -> Floats:
        """(len(rows), lines)."""
        return self.prior[rows] - self.explained[:, rows].T @ self.explained

    def most_telling(self, count: int, allowed: Bools, weights: Floats) -> list[int]:
        """The lines whose answers would settle the most doubt about lines of these `weights`.

        Each is chosen as if those before it had been answered.
        """
        doubt = np.maximum(self.chances * (1 - self.chances), 1e-6).astype(np.float32)
        at_stake = (weights * doubt * (1 + (_ACCEPTED_WEIGHT - 1) * self.chances)).astype(
            np.float32
        )
        rows = np.flatnonzero(allowed)
        rows = rows[np.argsort(-at_stake[rows], kind="stable")[: 600 + count]]
        covariance, own = self.covariance(rows), (np.arange(len(rows)), rows)
        chosen: list[int] = []
        for _ in range(min(count, len(rows))):
            spread = covariance[own] + 1 / doubt[rows]
            gains = np.square(covariance) @ at_stake / spread * doubt[rows] ** _DOUBT_POWER
            gains[chosen] = -1
            chosen.append(best := int(gains.argmax()))
            covariance -= np.outer(covariance[best, rows] / spread[best], covariance[best])
        return rows[chosen].tolist()


class Prior:
    def __init__(self, levels: Floats, kernel: Floats) -> None:
        """`kernel` is that of g, which is 1 or so for a line with itself far from any example."""
        self._mean = (levels - EVEN).astype(np.float32)
        slope, offset, local = _VARIANCES
        self._covariance = slope * np.outer(self._mean, self._mean) + offset + local * kernel

    def given(self, rows: Ints, in_scope: Bools) -> Beliefs:
        """After answers on `rows`, by Laplace's approximation."""
        mean, explained, truths = self._mean, self._covariance[:0], np.zeros(0)
        if len(rows):
            across = self._covariance[rows]
            among, logits = across[:, rows].astype(float), mean[rows].astype(float)
            odds = np.where(in_scope, 1, -1) * np.log((1 - _SLIPS) / _SLIPS)
            for _ in range(_NEWTON_STEPS):
                chances, truths = expit(logits), expit(logits + odds)
                curvature = np.maximum(chances * (1 - chances), _LEAST_CURVATURE)
                factor = linalg.cholesky(among + np.diag(1 / curvature), lower=True)
                pull = logits - mean[rows] + (truths - chances) / curvature
                dual = linalg.cho_solve((factor, True), pull)
                logits = mean[rows] + among @ dual
            mean = mean + dual.astype(np.float32) @ across
            explained = linalg.solve_triangular(factor.astype(np.float32), across, lower=True)
        variances = np.maximum(self._covariance.diagonal() - np.square(explained).sum(axis=0), 0)
        chances = expit(mean / np.sqrt(1 + np.pi / 8 * variances))
        chances[rows] = truths
        return Beliefs(mean, self._covariance, explained, chances)
