"""Scoring with the lookup table."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np

from offscope.data.training_set import TrainingSet
from offscope.methods.fast.lexicon import Lexicon
from offscope.methods.protocol import Fit, HeldOut, Scores
from offscope.methods.settings import Settings
from offscope.support.arrays import Floats
from offscope.support.state import State

_ENOUGH_HELD_OUT = 2500
_MOST_FOLDS = 4  # each needs a student of its own


class Fast:
    most_threads = 1  # the work is mostly Python, so more threads only wait for each other

    def __init__(self, lexicon: Lexicon, rows: Floats, classes: Floats, bias: Floats) -> None:
        self._lexicon, self._classes, self._bias = lexicon, classes, bias
        self._rows = rows.astype(np.float16).astype(np.float32)  # as they are saved

    @classmethod
    def fit(cls, data: TrainingSet, settings: Settings) -> Fit:
        from offscope.encoders.language import choose_checkpoint
        from offscope.encoders.sentence import RememberingEncoder, SentenceEncoder
        from offscope.methods.fast.teaching import Lessons
        from offscope.methods.kernel import Kernel

        checkpoint = choose_checkpoint(settings.encoder, data.texts)
        encoder = RememberingEncoder(SentenceEncoder.quantized(checkpoint, data.texts))
        taught = Kernel.fit_on(encoder, data, settings.seed)
        assert isinstance(taught.method, Kernel)
        lexicon = Lexicon.fit(data, encoder.whole_words(), taught.method.speller)
        lessons = Lessons(data, lexicon, encoder, settings.seed)

        def held_out() -> Iterator[HeldOut]:
            count = 0
            for folds, (rows, teacher) in enumerate(taught.held_out, 1):
                yield HeldOut(rows, cls(lexicon, *lessons.teach(teacher, without=rows)).score)
                count += len(rows)
                if count >= _ENOUGH_HELD_OUT or folds == _MOST_FOLDS:
                    return

        method = cls(lexicon, *lessons.teach(taught.method.score))
        return Fit(method, held_out(), taught.notes, strictness=taught.strictness)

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
        return State(arrays=arrays, parts={"lexicon": self._lexicon.state()})

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(Lexicon(state.parts["lexicon"]), **state.arrays)
