"""The encoder, the judge of the documents and the owner's own intents, as one method."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from offscope.data.documents.records import Documents
from offscope.encoders.sentence import RememberingEncoder, SentenceEncoder
from offscope.methods.documents.bot import Bot
from offscope.methods.documents.corrections import Correction
from offscope.methods.documents.judging import Judge, fitted
from offscope.methods.documents.learning import Learner, with_logs
from offscope.methods.documents.library import Library
from offscope.methods.protocol import Abilities, Fit, HeldOut, Materials, Method, Scorer, Scores
from offscope.support.arrays import Floats
from offscope.support.state import State


@dataclass(frozen=True)
class Documented(Method):
    encoder: SentenceEncoder
    judge: Judge
    bot: Bot | None = None

    abilities = Abilities(logs="requests", knows_subjects=True)
    variant = "documents"

    @classmethod
    def fit(cls, materials: Materials) -> Fit:
        assert materials.data.documents
        library = Library.build(materials.data.documents, materials.encoder.plain)
        return cls.fit_on(materials.encoder, materials, library)

    def refit(self, materials: Materials) -> Fit:
        assert materials.data.documents
        library = self.judge.library.updated(materials.data.documents, self.encoder)
        encoder = RememberingEncoder(self.encoder, materials.vectors)
        return self.fit_on(encoder, materials, library, self.judge.from_logs, self.bot)

    @classmethod
    def fit_on(
        cls,
        encoder: RememberingEncoder,
        materials: Materials,
        library: Library,
        from_logs: Correction | None = None,
        earlier: Bot | None = None,
    ) -> Fit:
        data, texts = materials.data, materials.data.texts + materials.data.negatives
        topics = np.searchsorted(np.array(data.intents, object), library.topics)
        weights = np.array(fitted()["weights"], np.float32)
        judge = Judge(library, weights, len(data.intents), topics, from_logs)
        if data.logs:
            judge = with_logs(judge, data.logs, encoder, materials.settings.seed)
        bot, blind = Bot.fit(encoder, materials, earlier) or (None, {})
        vectors = encoder.encode_all(texts) if texts else encoder.encode(["?"])[:0]
        by_bot = np.isin(data.labels, bot.intents if bot else []) & ~data.unlabelled
        learner = Learner(judge, data, vectors, np.flatnonzero(~by_bot))
        method = cls(encoder.plain, learner.judge(), bot)

        def held_out() -> Iterator[HeldOut]:
            for _, rows in data.splits():
                own = blind.get(int(data.folds[rows[0]]))
                fold = replace(method, judge=learner.judge(without=rows))
                yield HeldOut(
                    rows if own else rows[~by_bot[rows]],
                    partial(fold._score, encoder=encoder, own=own),
                )

        expected = np.array(fitted()["expected"])
        return Fit(method, held_out(), vectors=vectors, labels=learner.labels, expected=expected)

    def score(self, texts: Sequence[str]) -> Scores:
        return self._score(texts, RememberingEncoder(self.encoder) if self.bot else self.encoder)

    def score_samples(self, phrases: Sequence[str]) -> Scores:
        own = self.bot.kernel.score_samples(phrases) if self.bot else None
        return self._scores(phrases, self.encoder.encode_samples(phrases), own)

    def remembering(self, vectors: dict[str, Floats]) -> Self:
        return replace(self, encoder=RememberingEncoder(self.encoder, vectors))

    def embed_samples(self, phrases: Sequence[str]) -> Floats:
        return self.encoder.encode_samples(phrases)

    def embed_documents(self, documents: Documents) -> Floats:
        return self.judge.library.vectors()

    def _score(
        self, texts: Sequence[str], encoder: SentenceEncoder, own: Scorer | None = None
    ) -> Scores:
        found = (own or self.bot.scorer(encoder))(texts) if self.bot else None
        return self._scores(texts, encoder.encode(texts), found)

    def _scores(self, texts: Sequence[str], vectors: Floats, own: Scores | None) -> Scores:
        intents = self.judge.scores(texts, vectors)
        if self.bot and own:
            intents = self.bot.joined(intents, own)
        return Scores(intents, intents.max(axis=1), vectors)

    def state(self) -> State:
        return State(parts={name: part.state() for name, part in vars(self).items() if part})

    def state_without_encoder(self) -> State:
        state = self.state()
        del state.parts["encoder"]
        return state

    @classmethod
    def restore(cls, state: State, encoder: SentenceEncoder | None = None) -> Self:
        parts = state.parts
        encoder = encoder or SentenceEncoder.restore(parts["encoder"])
        bot = Bot.restore(parts["bot"], encoder) if "bot" in parts else None
        return cls(encoder, Judge.restore(parts["judge"]), bot)
