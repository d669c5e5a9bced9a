"""Tune the encoder on most of the examples; the rest set the threshold."""

import numpy as np

from offscope.data.training_set import TrainingSet
from offscope.encoders.language import choose_checkpoint
from offscope.encoders.sentence import RememberingEncoder, SentenceEncoder
from offscope.errors import require_extra
from offscope.methods.kernel import Kernel
from offscope.methods.protocol import Fit
from offscope.methods.settings import Settings
from offscope.support.arrays import Ints

_FEWEST_INTENTS, _FEWEST_EXAMPLES, _FEWEST_NEGATIVES = 15, 1500, 20
_FEWEST_UNSEEN = 1000
_MOST_UNSEEN_FOLDS = 2


class Tuned(Kernel):
    @classmethod
    def fit(cls, data: TrainingSet, settings: Settings) -> Fit:
        require_extra("train", "torch", "The method tuned")
        from offscope.methods.kernel.learner import Learner
        from offscope.methods.tuned.tuning import tune

        checkpoint = choose_checkpoint(settings.encoder, data.texts)
        untuned = SentenceEncoder.quantized(checkpoint, data.texts)
        frozen = RememberingEncoder(untuned)
        logs = Learner(data, frozen, settings.seed).label_logs() if data.logs else None
        negative = len(data.intents)
        mined = int(np.sum(logs.labels == negative)) if logs and logs.trust > 0.5 else 0
        small = len(data.intents) < _FEWEST_INTENTS or len(data.texts) < _FEWEST_EXAMPLES
        if small and len(data.negatives) + mined < _FEWEST_NEGATIVES:
            fit = cls.fit_on(untuned, data, settings.seed, logs=logs)
            fit.notes.append(
                "The encoder was not tuned, so this model equals kernel: on so little data, tuning "
                f"draws near misses into the intents. It takes {_FEWEST_EXAMPLES:,} examples in "
                f"{_FEWEST_INTENTS} intents, or {_FEWEST_NEGATIVES} negatives; logs can give them."
            )
            return fit

        unseen = _unseen_rows(data)
        rows = np.setdiff1d(np.flatnonzero(~data.follow_up), unseen)
        texts = [data.texts[row] for row in rows] + data.negatives
        labels = np.pad(data.labels[rows], (0, len(data.negatives)), constant_values=negative)
        if logs:
            texts, labels = texts + logs.lines, np.concatenate([labels, logs.labels])
        labels = np.where(labels == negative, -1, labels)
        tuned = tune(checkpoint, texts, labels, frozen.encode_all(texts), settings.seed)
        encoder = SentenceEncoder.quantized(tuned, data.texts)
        return cls.fit_on(encoder, data, settings.seed, unseen, logs)

    def refit(self, data: TrainingSet, settings: Settings) -> Fit:
        return self.fit(data, settings)  # this encoder has seen the rows that `data` leaves out


def _unseen_rows(data: TrainingSet) -> Ints:
    unseen = np.zeros(0, int)
    for _, held in data.splits(_MOST_UNSEEN_FOLDS):
        if len(unseen) < _FEWEST_UNSEEN:
            unseen = np.concatenate([unseen, held])
    return data.spare(unseen)
