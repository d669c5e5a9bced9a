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
from offscope.methods.protocol import Abilities, Fit, HeldOut, Materials, Method, Scorer, Scores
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
        return self.fit_on(RememberingEncoder(self.encoder), materials, self.taught)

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
        """Fit with `encoder`, and with what an earlier model was `taught` or else with the logs.

        If the encoder was tuned on the examples, `unseen` are the rows that it never saw.
        """
        data, seed = materials.data, materials.settings.seed
        learner = Learner(data, encoder, seed, unseen)
        method = cls(encoder.plain, learner.featurizer, learner.head(), learner.scope(), None)
        if taught:
            lessons = taught[0].for_words(learner.featurizer.words, taught[1])
            if new := [row for row in materials.new_rows if row < len(data.texts)]:
                lessons = lessons.giving_way_to(
                    learner.features[np.array(new)], [data.texts[row] for row in new]
                )
            method = replace(method, lessons=lessons)
        elif data.logs and len(learner.held_out_signals):
            method = replace(method, lessons=method._learn_from_logs(learner, seed))
        blind = (
            replace(method, encoder=encoder, head=head)._held_out_scorer() for head in learner.folds
        )
        vectors = learner.features.vectors[: len(data.texts + data.negatives)]
        return Fit(method, map(HeldOut, learner.held, blind), vectors=vectors)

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

    def _learn_from_logs(self, learner: Learner, seed: int) -> Lessons:
        data = learner.data
        logs = learner.encode(data.logs)
        scores = self.scope.scores(self.head.read(logs)[1])
        typical = min(np.median(scores), np.median(self.scope.scores(learner.held_out_signals)))
        examples = learner.features[: len(data.texts)]
        return Lessons.learn(
            logs, np.minimum(scores - typical, 0), examples, data.texts, learner.held, seed
        )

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
