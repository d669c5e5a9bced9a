"""Examples in the form that methods learn from: normalised, distinct, sorted and in folds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from offscope.data.examples import Example
from offscope.data.text import normalize
from offscope.errors import DataError
from offscope.support.arrays import Bools, Ints

FOLDS = 10
_ENOUGH_HELD_OUT = 4000  # places a 5% threshold to within about 0.7 points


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
    """

    texts: list[str]
    labels: Ints
    intents: list[str]
    follow_up: Bools
    folds: Ints
    originals: list[Example]
    negatives: list[str] = field(default_factory=list)
    logs: list[str] = field(default_factory=list)

    @classmethod
    def build(
        cls, examples: Sequence[Example], logs: Sequence[str] = (), seed: int = 0
    ) -> "TrainingSet":
        from offscope.data.folds import assign_folds

        rows: dict[tuple[str, str], tuple[bool, Example]] = {}
        negatives = set()
        marked = zip(follow_ups(examples), examples, strict=True)
        for follows, example in sorted(
            marked, key=lambda m: (m[0], m[1].text, m[1].dialogue or "")
        ):
            if not (text := normalize(example.text)):
                continue
            if example.intent is not None:
                rows.setdefault((example.intent, text), (follows, example))
            elif not follows:  # "yes" in an off-topic dialogue is not itself off topic
                negatives.add(text)
        # A negative overrules an example: adding one is how an owner mends a mistake.
        rows = {key: row for key, row in rows.items() if key[1] not in negatives} or rows
        if not rows:
            raise DataError("There are no in-scope examples to learn from.")

        keys = sorted(rows)
        texts = [text for _, text in keys]
        intents = sorted({intent for intent, _ in keys})
        index = {intent: number for number, intent in enumerate(intents)}
        labels = np.array([index[intent] for intent, _ in keys])
        originals = [rows[key][1] for key in keys]
        return cls(
            texts=texts,
            labels=labels,
            intents=intents,
            follow_up=np.array([rows[key][0] for key in keys]),
            folds=assign_folds(texts, labels, [e.dialogue for e in originals], FOLDS, seed),
            originals=originals,
            negatives=sorted(negatives),
            logs=sorted(set(map(normalize, logs)) - {""}),
        )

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
            if held_so_far >= _ENOUGH_HELD_OUT:
                return
