"""Examples in the form that methods learn from: normalised, distinct, sorted and in folds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from offscope.data.documents.records import Documents
from offscope.data.examples import UNLABELLED, Example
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
        documents: With these, their topics are among `intents`, and there may be no texts.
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
    documents: Documents | None = None

    @property
    def unlabelled(self) -> Bools:
        """With documents, the texts that came with no intent. Their labels are guesses."""
        bare = [example.intent == UNLABELLED for example in self.originals]
        return np.array(bare, bool) & bool(self.documents)

    @property
    def own_intents(self) -> Ints:
        """Those that are no topic of the documents."""
        topics = set(self.documents.topics if self.documents else ())
        return np.flatnonzero([intent not in topics for intent in self.intents])

    def only(self, intents: Ints) -> tuple["TrainingSet", Ints]:
        """The labelled examples of `intents`, without documents; and their rows here."""
        rows = np.flatnonzero(np.isin(self.labels, intents) & ~self.unlabelled)
        kept = replace(
            self,
            texts=[self.texts[row] for row in rows],
            labels=np.searchsorted(intents, self.labels[rows]),
            intents=[self.intents[number] for number in intents],
            follow_up=self.follow_up[rows],
            folds=self.folds[rows],
            originals=[self.originals[row] for row in rows],
            documents=None,
        )
        return kept, rows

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
