"""A few unlabelled questions, and nothing else.

They are too few for `kernel`, which learns their wording. Here they only show a subject: the score
is log(mean(exp(5 · cosine))) / 5 over them. Cosines are taken around the mean of unrelated
requests.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from offscope.data.examples import UNLABELLED
from offscope.data.training_set import TrainingSet
from offscope.encoders.sentence import RememberingEncoder, SentenceEncoder
from offscope.methods.documents.vocabulary import requests_like, sample_of
from offscope.methods.kernel import Kernel
from offscope.methods.protocol import Abilities, Fit, HeldOut, Materials, Method, Scores
from offscope.support.arrays import Floats, unit_rows
from offscope.support.state import State

_FEWEST, _MOST = 5, 40  # fewer show no spread to set a threshold by
_SHARPNESS = 5  # wider than for documents, since each question stands for many


def are_few_questions(data: TrainingSet) -> bool:
    few = _FEWEST <= np.sum(~data.follow_up) <= _MOST
    return bool(few) and data.intents == [UNLABELLED] and not (data.negatives or data.logs)


@dataclass(frozen=True)
class Questions(Method):
    encoder: SentenceEncoder
    centre: Floats
    questions: Floats

    abilities = Abilities(logs="requests", knows_subjects=True, floored=False)
    variant = "questions"

    @classmethod
    def fit(cls, materials: Materials) -> Fit:
        return cls._fit_on(materials.encoder, materials.data)

    def refit(self, materials: Materials) -> Fit:
        encoder = RememberingEncoder(self.encoder, materials.vectors)
        if are_few_questions(materials.data):
            return self._fit_on(encoder, materials.data)
        return Kernel.fit_on(encoder, materials)

    @classmethod
    def _fit_on(cls, encoder: RememberingEncoder, data: TrainingSet) -> Fit:
        centre = encoder.encode_samples(sample_of(requests_like(data.texts))).mean(axis=0)
        vectors = encoder.encode_all(data.texts)
        centred, opens = unit_rows(vectors - centre), ~data.follow_up
        method = cls(encoder.plain, centre, centred[opens])
        held_out = (
            HeldOut(held, replace(method, encoder=encoder, questions=centred[rows]).score)
            for kept, held in data.splits()
            if len(rows := kept[opens[kept]])
        )
        return Fit(method, held_out, vectors=vectors)

    def score(self, texts: Sequence[str]) -> Scores:
        return self._scores(self.encoder.encode(texts))

    def score_samples(self, phrases: Sequence[str]) -> Scores:
        return self._scores(self.encoder.encode_samples(phrases))

    def remembering(self, vectors: dict[str, Floats]) -> Self:
        return replace(self, encoder=RememberingEncoder(self.encoder, vectors))

    def embed_samples(self, phrases: Sequence[str]) -> Floats:
        return self.encoder.encode_samples(phrases)

    def _scores(self, vectors: Floats) -> Scores:
        cosines = unit_rows(vectors - self.centre) @ self.questions.T
        scope = np.log(np.exp(_SHARPNESS * cosines).mean(axis=1)) / _SHARPNESS
        return Scores(scope[:, None], scope, vectors)

    def state(self) -> State:
        arrays = {"centre": self.centre, "questions": self.questions}
        return State(arrays=arrays, parts={"encoder": self.encoder.state()})

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(SentenceEncoder.restore(state.parts["encoder"]), **state.arrays)
