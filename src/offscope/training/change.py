"""How a model's rows differ from those that it is to have."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from offscope.data.examples import Example
from offscope.data.text import clip
from offscope.data.training_set import TrainingSet
from offscope.decision.calibration import UNKNOWN
from offscope.methods.protocol import Materials
from offscope.reading.cleaning import Cleaner
from offscope.support.arrays import Floats, Ints
from offscope.training.model import Model

Row = tuple[str, str | None]  # a cleaned text, and its intent


@dataclass(frozen=True)
class Change:
    """From `model` to `examples`, which `cleaner` makes into `data`.

    `name_of` gives each earlier intent's name now, or None if its examples are now negatives.
    """

    model: Model
    examples: Sequence[Example]
    cleaner: Cleaner
    data: TrainingSet
    name_of: Callable[[str | None], str | None]

    @cached_property
    def _before(self) -> list[Row]:
        cleaned = dict(zip((e.text for e in self.data.originals), self.data.texts, strict=True))
        return [
            (cleaned.get(text) or self.cleaner.clean(text), self.name_of(intent))
            for text, intent in self.model.examples.quoted
        ]

    @cached_property
    def _after(self) -> dict[Row, int]:
        data = self.data
        intents = [data.intents[label] for label in data.labels] + [None] * len(data.negatives)
        rows = zip(data.texts + data.negatives, intents, strict=True)
        return {row: number for number, row in enumerate(rows)}

    @cached_property
    def _differing(self) -> set[Row]:
        return self._after.keys() ^ self._before

    @property
    def size(self) -> int:
        """How many texts were added, removed or relabelled."""
        return len({text for text, _ in self._differing})

    @property
    def intents(self) -> list[str]:
        """Those that gained or lost a row."""
        return sorted({intent for _, intent in self._differing if intent is not None})

    @cached_property
    def new_rows(self) -> list[int]:
        """Of `data.texts + data.negatives`."""
        return sorted(self._after[row] for row in self._differing if row in self._after)

    @property
    def new_examples(self) -> list[int]:
        return [row for row in self.new_rows if row < len(self.data.texts)]

    @cached_property
    def moved(self) -> Ints:
        """For each earlier row, its place now."""
        return np.array([self._after.get(row, UNKNOWN) for row in self._before], int)

    @cached_property
    def renumbered(self) -> Ints:
        """For each earlier intent, its index now."""
        return numbers_of([*map(self.name_of, self.model.decider.intents)], self.data.intents)

    @property
    def cleans_alike(self) -> bool:
        """Whether the earlier rows are still the texts that they were."""
        old, new = (
            (cleaner.openings, cleaner.endings, cleaner.speller.english)
            for cleaner in (self.model.familiarity.cleaner, self.cleaner)
        )
        return old == new

    def kept_vectors(self) -> dict[str, Floats]:
        """The earlier rows' vectors, which were rounded to be saved."""
        if not self.cleans_alike:
            return {}
        texts = (clip(text) for text, _ in self._before)
        return dict(zip(texts, self.model.examples.vectors(), strict=True))

    def materials(self, vectors: dict[str, Floats]) -> Materials:
        return Materials(self.data.clipped(), self.model.settings, self.new_rows, vectors)


def numbers_of(names: Sequence[str | None], among: list[str]) -> Ints:
    numbers: dict[str | None, int] = {name: number for number, name in enumerate(among)}
    return np.array([numbers.get(name, UNKNOWN) for name in names], int)
