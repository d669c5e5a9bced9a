"""Tune the encoder on most of the examples; the rest set the threshold."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from offscope.data.training_set import TrainingSet
from offscope.encoders.checkpoint import read_checkpoint
from offscope.encoders.sentence import RememberingEncoder, SentenceEncoder
from offscope.errors import require_extra
from offscope.methods.kernel import Kernel
from offscope.methods.kernel.crowds import Crowds
from offscope.methods.protocol import Abilities, Fit, Materials
from offscope.support.arrays import Ints
from offscope.support.state import State

_FEWEST_INTENTS, _FEWEST_EXAMPLES, _FEWEST_NEGATIVES = 15, 1500, 20
_FEWEST_UNSEEN = 1000
_MOST_UNSEEN_FOLDS = 2


@dataclass(frozen=True)
class Tuned(Kernel):
    """`unseen` are the examples that were kept from the tuning; None if there was no tuning."""

    unseen: list[str] | None = None

    abilities = Abilities(logs="mined", absorbs_examples=True)

    @classmethod
    def fit(cls, materials: Materials) -> Fit:
        require_extra("train", "torch", "The method tuned")
        from offscope.methods.tuned.tuning import tune

        data, logs, frozen = materials.data, materials.mined, materials.encoder
        negative = len(data.intents)
        mined = int(np.sum(logs.labels == negative)) if logs and logs.trust > 0.5 else 0
        small = len(data.intents) < _FEWEST_INTENTS or len(data.texts) < _FEWEST_EXAMPLES
        if small and len(data.negatives) + mined < _FEWEST_NEGATIVES:
            fit = cls.fit_on(frozen, materials)
            fit.notes.append(
                "The encoder was not tuned, so this model equals kernel: on so little data, tuning "
                f"draws near misses into the intents. It takes {_FEWEST_EXAMPLES:,} examples in "
                f"{_FEWEST_INTENTS} intents, or {_FEWEST_NEGATIVES} negatives; logs can give them."
            )
            return fit

        unseen = rows_to_keep_unseen(data)
        rows = np.setdiff1d(np.flatnonzero(~data.follow_up), unseen)
        texts = [data.texts[row] for row in rows] + data.negatives
        labels = np.pad(data.labels[rows], (0, len(data.negatives)), constant_values=negative)
        if logs:
            texts, labels = texts + logs.lines, np.concatenate([labels, logs.labels])
        labels = np.where(labels == negative, -1, labels)
        checkpoint, seed = read_checkpoint(frozen.name), materials.settings.seed
        tuned = tune(checkpoint, texts, labels, frozen.encode_all(texts), seed)
        return cls.fit_tuned(SentenceEncoder.quantized(tuned), materials, None, unseen)

    def refit(self, materials: Materials) -> Fit:
        if self.unseen is None:
            return super().refit(materials)
        data, unseen = materials.data, set(self.unseen)
        rows = [row for row, text in enumerate(data.texts) if text in unseen]
        rows += [row for row in materials.new_rows if row < len(data.texts)]
        held = data.spare(np.unique(np.array(rows, int)))
        return self.fit_tuned(self.encoder, materials, self.crowds, held)

    @classmethod
    def fit_tuned(
        cls, encoder: SentenceEncoder, materials: Materials, crowds: Crowds | None, unseen: Ints
    ) -> Fit:
        fit = cls.fit_on(RememberingEncoder(encoder), materials, crowds, unseen)
        assert isinstance(fit.method, Tuned)
        fit.method = replace(fit.method, unseen=[materials.data.texts[row] for row in unseen])
        return fit

    def state(self) -> State:
        return replace(super().state(), values={"unseen": self.unseen})

    @classmethod
    def restore(cls, state: State) -> Self:
        return replace(super().restore(state), **state.values)


def rows_to_keep_unseen(data: TrainingSet) -> Ints:
    unseen = np.zeros(0, int)
    for _, held in data.splits(_MOST_UNSEEN_FOLDS):
        if len(unseen) < _FEWEST_UNSEEN:
            unseen = np.concatenate([unseen, held])
    return data.spare(unseen)
