"""Examples in the form that methods learn from: normalised, distinct, sorted and in folds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from offscope.data.examples import Example
from offscope.data.text import clip
from offscope.support.arrays import Bools, Ints

FOLDS = 10
ENOUGH_HELD_OUT = 4000  # places a 5% threshold to within about 0.7 points


def follow_ups(examples: Sequence[Example]) -> list[bool]:
    """For each example, whether the user had spoken before it."""
    first_turn: dict[str, int] = {}
    for e in examples:
        if e.dialogue is not None and e.turn is not None:
            first_turn[e.dialogue] = min(first_turn.get(e.dialogue, e.turn), e.turn)
    return [
        e.turn != first_turn.get(e.dialogue or "", e.turn)
        or any(turn.role == "user" for turn in e.history)
        for e in examples
    ]


@dataclass(frozen=True)
class TrainingSet:
    """The order of the owner's rows leaves no trace here.

    Attributes:
        texts: The in-scope texts. A text under two intents stands twice.
        labels: For each text, its index in `intents`.
        follow_up: For each text, whether it was only ever seen after a dialogue's first turn.
        folds: For each text, its fold. Near twins and the turns of a dialogue share one.
        originals: For each text, an example that it came from.
        negatives: Texts known to be out of scope.
        logs: Distinct unlabeled messages, without known follow-ups. Private: never save one.
        enough: How many rows `splits` holds out before it stops.
    """

    texts: list[str]
    labels: Ints
    intents: list[str]
    follow_up: Bools
    folds: Ints
    originals: list[Example]
    negatives: list[str] = field(default_factory=list)
    logs: list[str] = field(default_factory=list)
    enough: int = ENOUGH_HELD_OUT

    def clipped(self) -> "TrainingSet":
        """With each text cut to what a method reads."""
        texts, negatives, logs = ([*map(clip, t)] for t in (self.texts, self.negatives, self.logs))
        return replace(self, texts=texts, negatives=negatives, logs=logs)

    def spare(self, rows: Ints) -> Ints:
        """Those of `rows` that can be held out together without an intent losing all its rows."""
        return rows[np.isin(self.labels[rows], np.delete(self.labels, rows))]

    def splits(self, most: int = FOLDS) -> Iterator[tuple[Ints, Ints]]:
        """Yield (rows to fit on, rows held out), until enough were held out for a threshold.

        The rows to fit on cover every intent. A set too small to spare a row yields nothing.
        """
        held_so_far = 0
        for fold in np.unique(self.folds[self.folds >= 0])[:most]:
            held = self.folds == fold
            yield np.flatnonzero(~held), np.flatnonzero(held)
            held_so_far += int(held.sum())
            if held_so_far >= self.enough:
                return
