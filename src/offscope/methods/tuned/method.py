"""Tune the encoder on most of the examples; the rest set the threshold."""

import numpy as np

from offscope.data.training_set import TrainingSet
from offscope.encoders.language import choose_checkpoint
from offscope.encoders.sentence import RememberingEncoder, SentenceEncoder
from offscope.errors import require_extra
from offscope.methods.kernel import Kernel
from offscope.methods.protocol import Fit
from offscope.settings import Settings

_FEWEST_UNSEEN = 1000
_MOST_UNSEEN_FOLDS = 2


class Tuned(Kernel):
    @classmethod
    def fit(cls, data: TrainingSet, settings: Settings) -> Fit:
        require_extra("train", "torch", "The method tuned")
        from offscope.methods.kernel.learner import Learner
        from offscope.methods.tuned.tuning import tune

        checkpoint = choose_checkpoint(settings.encoder, data.texts)
        frozen = RememberingEncoder(SentenceEncoder.quantized(checkpoint, data.texts))
        unseen = np.zeros(0, int)
        for _, held in data.splits(_MOST_UNSEEN_FOLDS):
            if len(unseen) < _FEWEST_UNSEEN:
                unseen = np.concatenate([unseen, held])
        rows = np.setdiff1d(np.flatnonzero(~data.follow_up), unseen)
        negative = len(data.intents)
        texts = [data.texts[row] for row in rows] + data.negatives
        labels = np.pad(data.labels[rows], (0, len(data.negatives)), constant_values=negative)
        logs = Learner(data, frozen, settings.seed).label_logs() if data.logs else None
        if logs:
            texts, labels = texts + logs.lines, np.concatenate([labels, logs.labels])
        labels = np.where(labels == negative, -1, labels)
        tuned = tune(checkpoint, texts, labels, frozen.encode_all(texts), settings.seed)
        encoder = SentenceEncoder.quantized(tuned, data.texts)
        return cls.fit_on(encoder, data, settings.seed, unseen, logs)

    def refit(self, data: TrainingSet, settings: Settings) -> Fit:
        return self.fit(data, settings)  # this encoder has seen the rows that `data` leaves out
