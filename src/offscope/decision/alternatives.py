"""Which other intents are worth a "did you mean".

    merit = log(chance / the best intent's chance) + weight · closeness

The closeness is a second opinion: how much nearer the message lies to the mean of the intent's
examples than to that of the best one's, in deviations over all intents. A method decides by fine
distinctions, and where those mislead it, the broad likeness often still points to the right intent.

The numbers were chosen on the small bots' traffic, to hold the right intent most often while just
under a fifth of accepted messages get alternatives.
"""

import math
from dataclasses import dataclass

import numpy as np

from offscope.support.arrays import Floats, Ints

_MOST = 3
_WEIGHT = 2.5
_LEAST_OPINION = -3.4  # so a rival with a quarter of the best intent's chance is always offered
_OFFERED_FROM, _OFFERED_WITHOUT_OPINION = -4.8, -3.3
_ALSO_LISTED = 2.0  # lower in merit: a user who is asked anyway may as well see those
_CLEAR = 0.99  # in confidence; no second opinion is sought above it


@dataclass(frozen=True)
class Alternatives:
    """`centres` has a row for each intent, or none if there is no second opinion."""

    centres: Floats | None = None

    @property
    def clear_from(self) -> float:
        """The confidence above which there are none."""
        return _CLEAR if self.centres is not None else 1 / (1 + math.exp(_OFFERED_WITHOUT_OPINION))

    def among(self, odds: Floats, best: Ints, vectors: Floats) -> list[list[int]]:
        """By message, from each intent's odds against the `best` one, whose own are 0."""
        rows, bar = np.arange(len(best))[:, None], _OFFERED_WITHOUT_OPINION
        merits = np.log(odds, out=np.full_like(odds, -np.inf), where=odds > 0)
        if self.centres is not None:
            cosines, bar = vectors @ self.centres.T, _OFFERED_FROM
            closeness = (cosines - cosines[rows, best[:, None]]) / (cosines.std(1)[:, None] + 1e-6)
            merits += np.maximum(_WEIGHT * closeness, _LEAST_OPINION)
        top = np.argsort(-merits, axis=1)[:, :_MOST]
        merits = merits[rows, top]
        counts = (merits >= bar - _ALSO_LISTED).sum(axis=1) * (merits[:, 0] >= bar)
        return [own[:count] for own, count in zip(top.tolist(), counts.tolist(), strict=True)]
