"""The chance of each intent, if a message is in scope.

    chance ∝ exp(-sharpness · gap / spread^damping)

A gap is how far an intent's level lies under the best one's. The spread is a message's mean gap. It
is small when no intent stands far out, and then the same gap says more.
"""

from dataclasses import dataclass

import numpy as np

from offscope.methods.protocol import Abilities
from offscope.support.arrays import Floats, Ints, softmax

# Counted in place of the best intent's own gap of 0, so that a bot with two intents has a spread
# too. It is the usual gap of a typical message.
_USUAL_GAP = 1.5
_WRONG_LABELS = 1e-3  # the least chance that a label is given, so that no stray one decides a fit
# The starting values are those of a usual bot. These say how far bots lie from them: in the
# logarithm of the sharpness, and in the damping.
_BETWEEN_BOTS = 0.3, 0.2


@dataclass(frozen=True)
class Confidence:
    """`python -m benchmarks.verdicts` prints the values that the small bots are fitted to."""

    sharpness: float = Abilities.sharpness
    damping: float = 0.5

    def logits(self, gaps: Floats) -> Floats:
        """From gaps along the last axis."""
        spread = (np.add.reduce(gaps, axis=-1) + _USUAL_GAP) / gaps.shape[-1]
        return (gaps.T * (-self.sharpness / spread**self.damping)).T

    def fitted_to(self, gaps: Floats, labels: Ints) -> "Confidence":
        """The likeliest values for messages that the model had not seen; few move them little."""
        from scipy.optimize import minimize

        if not len(labels):
            return self
        gaps, rows = gaps.astype(np.float64), np.arange(len(labels))

        def moved(steps: Floats) -> Confidence:
            scaled, damping = steps * _BETWEEN_BOTS
            return Confidence(float(self.sharpness * np.exp(scaled)), float(self.damping + damping))

        def surprise(steps: Floats) -> float:
            chances = softmax(moved(steps).logits(gaps))[rows, labels]
            return float(steps @ steps / 2 - np.log(chances + _WRONG_LABELS).sum()) / len(labels)

        found = moved(minimize(surprise, np.zeros(2), method="L-BFGS-B", tol=1e-7).x)
        return Confidence(round(found.sharpness, 2), round(found.damping, 3))
