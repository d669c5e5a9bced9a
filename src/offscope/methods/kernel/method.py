"""The encoder, the word features and the head, as one method."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from offscope.arrays import Floats, Ints
from offscope.data.training_set import TrainingSet
from offscope.encoders.language import choose_checkpoint
from offscope.encoders.sentence import SentenceEncoder
from offscope.encoders.spelling import Speller
from offscope.encoders.words import WordFeatures
from offscope.methods.kernel.features import Features
from offscope.methods.kernel.head import Head
from offscope.methods.protocol import Fit, HeldOut, Scores
from offscope.settings import Settings
from offscope.state import State


@dataclass(frozen=True)
class Kernel:
    encoder: SentenceEncoder
    speller: Speller
    words: WordFeatures
    head: Head

    @classmethod
    def fit(cls, data: TrainingSet, settings: Settings) -> Fit:
        checkpoint = choose_checkpoint(settings.encoder, data.texts)
        encoder = SentenceEncoder.quantized(checkpoint, data.texts)
        return cls.fit_on(encoder, data, settings.seed)

    @classmethod
    def fit_on(
        cls, encoder: SentenceEncoder, data: TrainingSet, seed: int, unseen: Ints | None = None
    ) -> Fit:
        """Fit with `encoder`. If it was tuned on `data`, `unseen` are the rows that it never saw."""
        from offscope.methods.kernel.learner import Learner

        vectors = encoder.encode_all(data.texts + data.negatives)
        speller = Speller.fit(data.texts + data.negatives, encoder.knows_word)
        data = replace(data, logs=sorted(set(map(speller.mend, data.logs))))
        learner = Learner(data, vectors, seed)
        notes, strictness = [], 1.0
        if data.logs:
            fair = np.flatnonzero(~data.follow_up) if unseen is None else unseen
            report, strictness = learner.learn_from_logs(encoder, fair)
            notes.append(report)
        method = cls(encoder, speller, learner.words, learner.head())

        def held_out() -> Iterator[HeldOut]:
            known = dict(zip(data.texts, vectors, strict=False))
            for rows in [held for _, held in data.splits()] if unseen is None else [unseen]:
                blind = replace(method, head=learner.head(without=rows))
                yield HeldOut(rows, partial(blind._score_known, known))

        return Fit(method, held_out(), notes, vectors, strictness)

    def refit(self, data: TrainingSet, settings: Settings) -> Fit:
        return self.fit_on(self.encoder, data, settings.seed)

    def score(self, texts: Sequence[str]) -> Scores:
        texts = list(map(self.speller.mend, texts))
        return self.head.score(Features(self.encoder.encode(texts), self.words.encode(texts)))

    def _score_known(self, known: dict[str, Floats], texts: Sequence[str]) -> Scores:
        """`score`, without encoding again the texts whose vectors are `known`."""
        if new := [text for text in texts if text not in known]:
            known.update(zip(new, self.encoder.encode(new), strict=True))
        vectors = np.array([known[text] for text in texts])
        return self.head.score(Features(vectors, self.words.encode(texts)))

    def state(self) -> State:
        return State(parts={name: part.state() for name, part in vars(self).items()})

    @classmethod
    def restore(cls, state: State) -> Self:
        parts = state.parts
        encoder = SentenceEncoder.restore(parts["encoder"])
        speller = Speller(parts["speller"].values["words"], encoder.knows_word)
        return cls(encoder, speller, WordFeatures.restore(parts["words"]), Head(parts["head"]))
