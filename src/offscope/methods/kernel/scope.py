"""The scope score: a weighted sum of the head's signals.

`fitting/scope.py` fits the weights across many bots, as a line in the logarithm of the number of
intents. How low an output may fall before it counts is measured on the bot's own held-out examples.
"""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Self

import numpy as np

from offscope.methods.kernel.head import SIGNALS
from offscope.support.arrays import Floats
from offscope.support.state import State

_LOWEST = np.array([SIGNALS.index("lowest"), SIGNALS.index("words_lowest")])
_USUAL_LOWEST = 0.25  # the share of in-scope messages whose lowest output counts against them
LOGITS_PER_OUTPUT = 8.0  # puts the score on about the scale of the head's outputs


@dataclass(frozen=True)
class Scope:
    """`weights` are log-odds. Of each lowest output, only what lies under its `knee` counts."""

    weights: Floats
    knee: Floats

    @classmethod
    def fit(cls, intents: int, held_out: Floats) -> Self:
        """For a bot with so many `intents`, whose `held_out` examples have these signals."""
        fitted = shared_weights()
        if intents == 1:
            return cls(np.array(fitted["one_intent"]), knee_of(held_out[:0]))
        weights = np.array(fitted["weights"]) + spread_of(intents) * np.array(fitted["slopes"])
        return cls(weights, knee_of(held_out))

    def scores(self, signals: Floats) -> Floats:
        return np.vecdot(terms_of(signals, self.knee), self.weights) / LOGITS_PER_OUTPUT

    def state(self) -> State:
        return State(arrays=vars(self))

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(**state.arrays)


def terms_of(signals: Floats, knee: Floats) -> Floats:
    terms = signals.astype(np.float64)
    terms[:, _LOWEST] = np.minimum(terms.take(_LOWEST, axis=1) - knee, 0)
    return terms


def knee_of(held_out: Floats) -> Floats:
    lowest = held_out[:, _LOWEST] if len(held_out) else np.zeros((1, len(_LOWEST)))
    return np.minimum(np.quantile(lowest, _USUAL_LOWEST, axis=0), 0)


def spread_of(intents: int) -> float:
    """0 for a bot of the usual 15 intents, and within the sizes that were fitted on."""
    return float(np.log(min(intents, 150) / 15))


@cache
def shared_weights() -> dict[str, Any]:
    return json.loads(files(__package__).joinpath("weights.json").read_bytes())
