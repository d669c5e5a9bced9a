"""Scoring with the lookup table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

import numpy as np

from offscope.encoders.sentence import RememberingEncoder, SentenceEncoder
from offscope.encoders.words import WordFeatures
from offscope.methods.fast.lexicon import Lexicon
from offscope.methods.kernel import Kernel
from offscope.methods.kernel.lessons import Lessons
from offscope.methods.kernel.method import Taught
from offscope.methods.protocol import Abilities, Fit, HeldOut, Materials, Method, Scores
from offscope.support.arrays import Floats
from offscope.support.state import State

_ENOUGH_HELD_OUT = 2500
_MOST_FOLDS = 4  # each needs a student of its own


@dataclass(frozen=True)
class Teacher:
    """What it takes to make the teacher again: its encoder's name, and what logs taught it."""

    encoder: str | None
    taught: Taught | None


def students_of(folds: Iterator[HeldOut]) -> Iterator[HeldOut]:
    """As few of `folds` as will do."""
    count = 0
    for fold in islice(folds, _MOST_FOLDS):
        yield fold
        count += len(fold.rows)
        if count >= _ENOUGH_HELD_OUT:
            return


class Fast(Method):
    abilities = Abilities(logs="requests", instant=True, fixed_vectors=False)

    def __init__(
        self, lexicon: Lexicon, teacher: Teacher, rows: Floats, classes: Floats, bias: Floats
    ) -> None:
        self._lexicon, self._teacher, self._classes, self._bias = lexicon, teacher, classes, bias
        self._rows = rows.astype(np.float16).astype(np.float32)  # as they are saved

    @classmethod
    def fit(cls, materials: Materials) -> Fit:
        return cls._taught(materials.encoder, materials, None)

    def refit(self, materials: Materials) -> Fit:
        name = self._teacher.encoder
        encoder = RememberingEncoder(SentenceEncoder.named(name)) if name else materials.encoder
        return self._taught(encoder, materials, self._teacher.taught)

    @classmethod
    def _taught(
        cls, encoder: RememberingEncoder, materials: Materials, taught: Taught | None
    ) -> Fit:
        from offscope.methods.fast.teaching import Course

        data, seed = materials.data, materials.settings.seed
        fit = Kernel.fit_on(encoder, materials, taught)
        kernel = fit.method
        assert isinstance(kernel, Kernel)
        teacher = Teacher(encoder.name, kernel.taught)
        lexicon = Lexicon.fit(data, encoder.whole_words())
        course = Course(data, lexicon, encoder, seed)

        folds = (
            HeldOut(rows, cls(lexicon, teacher, *course.teach(blind, rows)).score)
            for rows, blind in fit.held_out
        )
        table = course.teach(replace(kernel, encoder=encoder).score)
        return Fit(cls(lexicon, teacher, *table), students_of(folds))

    def score(self, texts: Sequence[str]) -> Scores:
        if len(texts) == 1:  # building a sparse matrix takes longer than all the rest
            vectors = np.add.reduce(self._rows.take([self._lexicon.rows(texts[0])], axis=0), axis=1)
        else:
            vectors = self._lexicon.counts(texts) @ self._rows
        vectors /= np.sqrt(np.vecdot(vectors, vectors))[:, None]
        intents = vectors @ self._classes
        intents += self._bias
        return Scores(intents, np.maximum.reduce(intents, axis=1), vectors)

    def state(self) -> State:
        arrays = {
            "rows": self._rows.astype(np.float16),
            "classes": self._classes,
            "bias": self._bias,
        }
        parts = {"lexicon": self._lexicon.state()}
        if self._teacher.taught:
            parts["lessons"], parts["words"] = (part.state() for part in self._teacher.taught)
        return State({"encoder": self._teacher.encoder}, arrays, parts=parts)

    @classmethod
    def restore(cls, state: State) -> Self:
        parts, taught = state.parts, None
        if "lessons" in parts:
            taught = Lessons.restore(parts["lessons"]), WordFeatures.restore(parts["words"])
        teacher = Teacher(state.values["encoder"], taught)
        return cls(Lexicon(state.parts["lexicon"]), teacher, **state.arrays)
