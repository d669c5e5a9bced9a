"""The encoder, the word features, the head and what logs taught, as one method."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from offscope.encoders.sentence import RememberingEncoder, SentenceEncoder
from offscope.encoders.words import WordFeatures
from offscope.methods.kernel.features import Featurizer
from offscope.methods.kernel.head import Head
from offscope.methods.kernel.learner import Learner
from offscope.methods.kernel.lessons import Lessons
from offscope.methods.kernel.scope import Scope
from offscope.methods.kernel.studying import study
from offscope.methods.protocol import (
    Abilities,
    Fit,
    HeldOut,
    Materials,
    Method,
    Scorer,
    Scores,
    Unseen,
)
from offscope.support.arrays import Floats, Ints
from offscope.support.state import State

Taught = tuple[Lessons, WordFeatures]  # an earlier model's lessons, and the words that they are in


@dataclass(frozen=True)
class Kernel(Method):
    encoder: SentenceEncoder
    featurizer: Featurizer
    head: Head
    scope: Scope
    lessons: Lessons | None

    abilities = Abilities(logs="requests", knows_subjects=True)

    @classmethod
    def fit(cls, materials: Materials) -> Fit:
        return cls.fit_on(materials.encoder, materials)

    def refit(self, materials: Materials) -> Fit:
        return self.fit_on(
            RememberingEncoder(self.encoder, materials.vectors), materials, self.taught
        )

    def amend(self, materials: Materials, intents: Ints) -> Fit | None:
        data = materials.data
        if (len(data.intents) == 1) != (len(intents) == 1):  # one intent has weights of its own
            return None
        encoder = RememberingEncoder(self.encoder, materials.vectors)
        learner = Learner(data, encoder, materials.settings.seed, like=self.featurizer)
        head = learner.head(
            earlier=(self.head, np.append(intents, len(data.intents) + np.arange(2)))
        )
        lessons = self.taught and _carried_over(self.taught, learner, materials.new_rows)
        method = replace(self, featurizer=learner.featurizer, head=head, lessons=lessons)
        return Fit(method, [], vectors=learner.features.vectors[: len(data.texts + data.negatives)])

    def remembering(self, vectors: dict[str, Floats]) -> Self:
        return replace(self, encoder=RememberingEncoder(self.encoder, vectors))

    @property
    def taught(self) -> Taught | None:
        return (self.lessons, self.featurizer.words) if self.lessons else None

    @classmethod
    def fit_on(
        cls,
        encoder: RememberingEncoder,
        materials: Materials,
        taught: Taught | None = None,
        unseen: Ints | None = None,
    ) -> Fit:
        """Fit with `encoder`, and with what an earlier model was `taught`, and with the logs.

        If the encoder was tuned on the examples, `unseen` are the rows that it never saw.
        """
        data, seed = materials.data, materials.settings.seed
        learner = Learner(data, encoder, seed, unseen)
        method = cls(encoder.plain, learner.featurizer, learner.head(), learner.scope(), None)
        blind_lessons: Sequence[Lessons | None] = []
        if data.logs and len(learner.held_out_signals):
            earlier = taught and taught[0].for_words(learner.featurizer.words, taught[1])
            lessons, blind_lessons = study(
                learner, method.head, method.scope, earlier, materials.new_rows, seed
            )
            method = replace(method, lessons=lessons)
        elif taught:
            method = replace(method, lessons=_carried_over(taught, learner, materials.new_rows))
        folds = [replace(method, encoder=encoder, head=head) for head in learner.folds]
        held_out = map(HeldOut, learner.held, (fold._held_out_scorer() for fold in folds))
        others = [
            Unseen(
                [t[n] for t in (data.negatives, data.logs) for n in learner.share_of(at, len(t))],
                replace(folds[at], lessons=lessons).score,
            )
            for at, lessons in enumerate(blind_lessons or [method.lessons] * len(folds))
        ]
        vectors = learner.features.vectors[: len(data.texts + data.negatives)]
        return Fit(method, held_out, vectors=vectors, unseen=others)

    def score(self, texts: Sequence[str]) -> Scores:
        return self._score(texts, self.encoder.encode(texts))

    def score_samples(self, phrases: Sequence[str]) -> Scores:
        return self._score(phrases, self.encoder.encode_samples(phrases))

    def embed_samples(self, phrases: Sequence[str]) -> Floats:
        return self.encoder.encode_samples(phrases)

    def _score(self, texts: Sequence[str], vectors: Floats) -> Scores:
        features = self.featurizer.features(texts, vectors)
        intents, signals = self.head.read(features)
        scope = self.scope.scores(signals)
        if self.lessons:
            scope += self.lessons.term(features)
        return Scores(intents, scope, features.vectors)

    def _held_out_scorer(self) -> Scorer:
        """`score`, as if the lessons had not seen the examples either."""
        optimism = self.lessons.optimism if self.lessons else {}

        def score(texts: Sequence[str]) -> Scores:
            found = self.score(texts)
            return found._replace(scope=found.scope - [optimism.get(text, 0) for text in texts])

        return score

    def state(self) -> State:
        parts = (name for name in Kernel.__annotations__ if getattr(self, name))
        return State(parts={name: getattr(self, name).state() for name in parts})

    @classmethod
    def restore(cls, state: State) -> Self:
        parts = state.parts
        return cls(
            SentenceEncoder.restore(parts["encoder"]),
            Featurizer.restore(parts["featurizer"]),
            Head(parts["head"]),
            Scope.restore(parts["scope"]),
            Lessons.restore(parts["lessons"]) if "lessons" in parts else None,
        )


def _carried_over(taught: Taught, learner: Learner, new_rows: Sequence[int]) -> Lessons:
    texts = learner.data.texts
    lessons = taught[0].for_words(learner.featurizer.words, taught[1])
    if new := [row for row in new_rows if row < len(texts)]:
        return lessons.giving_way_to(learner.features[np.array(new)], [texts[row] for row in new])
    return lessons
