"""The encoder, the word features and the head, as one method."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

from offscope.data.training_set import TrainingSet
from offscope.encoders.language import choose_checkpoint
from offscope.encoders.sentence import RememberingEncoder, SentenceEncoder
from offscope.encoders.spelling import Speller
from offscope.encoders.words import WordFeatures
from offscope.methods.kernel.head import Head
from offscope.methods.protocol import Fit, HeldOut, Scores
from offscope.methods.settings import Settings
from offscope.support.arrays import Ints
from offscope.support.state import State

if TYPE_CHECKING:
    from offscope.methods.kernel.learner import LabelledLogs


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
        cls,
        encoder: SentenceEncoder,
        data: TrainingSet,
        seed: int,
        unseen: Ints | None = None,
        logs: "LabelledLogs | None" = None,
    ) -> Fit:
        """Fit with `encoder`.

        If it was tuned on `data`, `unseen` are the rows that it never saw, and `logs` are the
        labels that the log lines got before it saw them.
        """
        from offscope.methods.kernel.learner import Learner

        remembering = RememberingEncoder(encoder)
        learner = Learner(data, remembering, seed)
        vectors = learner.features.vectors[: len(data.texts + data.negatives)]
        if data.logs:
            logs = logs or learner.label_logs()
            learner.add_logs(logs)
        method = cls(encoder, learner.speller, learner.words, learner.head())

        def held_out() -> Iterator[HeldOut]:
            for rows in [held for _, held in data.splits()] if unseen is None else [unseen]:
                blind = replace(method, encoder=remembering, head=learner.head(without=rows))
                yield HeldOut(rows, blind.score)

        notes, strictness = ([logs.note], logs.strictness) if logs else ([], 1.0)
        return Fit(method, held_out(), notes, vectors, strictness)

    def refit(self, data: TrainingSet, settings: Settings) -> Fit:
        return self.fit_on(self.encoder, data, settings.seed)

    def score(self, texts: Sequence[str]) -> Scores:
        texts = list(map(self.speller.mend, texts))
        return self.head.score(self.encoder.encode(texts), self.words.encode(texts))

    def state(self) -> State:
        return State(parts={name: part.state() for name, part in vars(self).items()})

    @classmethod
    def restore(cls, state: State) -> Self:
        parts = state.parts
        encoder = SentenceEncoder.restore(parts["encoder"])
        speller = Speller(parts["speller"].values["words"], encoder.knows_word)
        return cls(encoder, speller, WordFeatures.restore(parts["words"]), Head(parts["head"]))
