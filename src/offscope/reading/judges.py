"""Three small networks that weigh the evidence. `fitting/reader.py` fits them, across many bots."""

from functools import cache
from importlib.resources.abc import Traversable
from typing import NamedTuple

import numpy as np
import safetensors.numpy

from offscope.reading.tagger import FITTED
from offscope.support.arrays import Floats


def ceiling(logits: Floats) -> Floats:
    """The highest level that a judge leaves a text, from its logit that the text is fine.

    Even odds are level 0, where the default threshold lies. A judge's doubt ends there: it rises
    steeply to leave the order of other texts to the method, and falls no lower than -1.
    """
    return np.maximum(3 * logits, np.tanh(np.minimum(logits, 0) / 2))


class Judge(NamedTuple):
    """One hidden layer, from evidence to logits."""

    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats

    def logits(self, evidence: Floats) -> Floats:
        return (
            np.maximum(evidence @ self.hidden + self.hidden_bias, 0) @ self.output
            + self.output_bias
        )


class Judges(NamedTuple):
    """Attributes:
    alone: Whether a text that scores as in scope is really something that this bot is asked.
    parts: Whether a clause is part of the request, an aside, or another request.
    turns: Whether a turn leans on its conversation.
    """

    alone: Judge
    parts: Judge
    turns: Judge


def read_judges(folder: Traversable) -> Judges:
    arrays = safetensors.numpy.load(folder.joinpath("judges.safetensors").read_bytes())
    return Judges(
        *(Judge(*(arrays[f"{n}.{part}"] for part in Judge._fields)) for n in Judges._fields)
    )


@cache
def shipped_judges() -> Judges:
    return read_judges(FITTED)
