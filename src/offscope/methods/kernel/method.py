"""The encoder, the word features and the head, as one method."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from offscope.encoders.sentence import RememberingEncoder, SentenceEncoder
from offscope.encoders.spelling import Speller
from offscope.encoders.words import WordFeatures
from offscope.methods.kernel.crowds import Crowds
from offscope.methods.kernel.head import Head
from offscope.methods.kernel.learner import Learner
from offscope.methods.protocol import Abilities, Fit, HeldOut, Materials, Method, Scores
from offscope.support.arrays import Ints
from offscope.support.state import State


@dataclass(frozen=True)
class Kernel(Method):
    encoder: SentenceEncoder
    speller: Speller
    words: WordFeatures
    head: Head
    crowds: Crowds | None

    abilities = Abilities(logs="mined")

    @classmethod
    def fit(cls, materials: Materials) -> Fit:
        return cls.fit_on(materials.encoder, materials)

    def refit(self, materials: Materials) -> Fit:
        return self.fit_on(RememberingEncoder(self.encoder), materials, self.crowds)

    @classmethod
    def fit_on(
        cls,
        encoder: RememberingEncoder,
        materials: Materials,
        crowds: Crowds | None = None,
        unseen: Ints | None = None,
    ) -> Fit:
        """Fit with `encoder`, and with the `crowds` of an earlier model or else the mined logs.

        If the encoder was tuned on the examples, `unseen` are the rows that it never saw.
        """
        data, seed = materials.data, materials.settings.seed
        vectors = encoder.encode_all(data.texts + data.negatives)
        if crowds:
            crowds = crowds.still_true(data, vectors, np.array(materials.new_rows))
        elif materials.mined:
            crowds = Crowds.gather(materials.mined, data, encoder, seed)
        learner = Learner(data, encoder, seed, crowds.term_counts() if crowds else {})
        if crowds:
            learner.add(crowds)
        speller = Speller.fit(data.texts + data.negatives, encoder.plain.knows_word)
        method = cls(encoder.plain, speller, learner.words, learner.head(), crowds)

        def held_out() -> Iterator[HeldOut]:
            for rows in [held for _, held in data.splits()] if unseen is None else [unseen]:
                blind = replace(method, encoder=encoder, head=learner.head(without=rows))
                yield HeldOut(rows, blind.score)

        return Fit(method, held_out(), vectors=vectors)

    def score(self, texts: Sequence[str]) -> Scores:
        texts = list(map(self.speller.mend, texts))
        return self.head.score(self.encoder.encode(texts), self.words.encode(texts))

    def score_samples(self, phrases: Sequence[str]) -> Scores:
        return self.head.score(self.encoder.encode_samples(phrases), self.words.encode(phrases))

    def state(self) -> State:
        parts = {name: getattr(self, name) for name in ("encoder", "speller", "words", "head")}
        if self.crowds:
            parts["crowds"] = self.crowds
        return State(parts={name: part.state() for name, part in parts.items()})

    @classmethod
    def restore(cls, state: State) -> Self:
        parts = state.parts
        encoder = SentenceEncoder.restore(parts["encoder"])
        return cls(
            encoder,
            Speller(parts["speller"].values["words"], encoder.knows_word),
            WordFeatures.restore(parts["words"]),
            Head(parts["head"]),
            Crowds.restore(parts["crowds"]) if "crowds" in parts else None,
        )
