"""Tune the encoder on most of the examples; the rest set the threshold."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np

from offscope.data.samples import sample_phrases
from offscope.data.training_set import TrainingSet
from offscope.encoders.checkpoint import read_checkpoint
from offscope.encoders.sentence import RememberingEncoder, SentenceEncoder
from offscope.errors import require_extra
from offscope.methods.kernel import Kernel
from offscope.methods.kernel.method import Taught
from offscope.methods.protocol import Abilities, Fit, Materials
from offscope.support.arrays import Ints
from offscope.support.state import State

_FEWEST_INTENTS, _FEWEST_EXAMPLES, _FEWEST_NEGATIVES = 15, 1500, 20
_SURELY_OUT, _SURELY_IN = 0.01, 0.2  # the share of held-out examples that a log line outscores
_FEWEST_UNSEEN = 1000
_MOST_UNSEEN_FOLDS = 2


@dataclass(frozen=True)
class Tuned(Kernel):
    """`unseen` are the examples that were kept from the tuning; None if there was no tuning."""

    unseen: list[str] | None = None

    abilities = Abilities(logs="requests", knows_subjects=True, absorbs_examples=True)

    @classmethod
    def fit(cls, materials: Materials) -> Fit:
        require_extra("train", "torch", "The method tuned")
        from offscope.methods.tuned.tuning import tune

        data, frozen = materials.data, materials.encoder
        fit = cls.fit_on(frozen, materials)
        guess = _guesser(fit, materials)
        lines, guessed = guess(data.logs)
        small = len(data.intents) < _FEWEST_INTENTS or len(data.texts) < _FEWEST_EXAMPLES
        if small and len(data.negatives) + np.sum(guessed < 0) < _FEWEST_NEGATIVES:
            fit.notes.append(
                "The encoder was not tuned, so this model equals kernel: on so little data, tuning "
                f"draws near misses into the intents. It takes {_FEWEST_EXAMPLES:,} examples in "
                f"{_FEWEST_INTENTS} intents, or {_FEWEST_NEGATIVES} negatives; logs can give them."
            )
            return fit

        unseen = rows_to_keep_unseen(data)
        rows = np.setdiff1d(np.flatnonzero(~data.follow_up), unseen)
        # Without requests on other subjects, tuning would draw those into the intents too.
        requests, of_requests = guess(
            sample_phrases("general", "service", most=len(rows) // 10 + 1)
        )
        negatives = data.negatives + list(compress(requests, of_requests < 0))
        texts = [data.texts[row] for row in rows] + negatives + lines
        labels = np.concatenate([data.labels[rows], np.full(len(negatives), -1), guessed])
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
        return self.fit_tuned(self.encoder, materials, self.taught, held)

    @classmethod
    def fit_tuned(
        cls, encoder: SentenceEncoder, materials: Materials, taught: Taught | None, unseen: Ints
    ) -> Fit:
        fit = cls.fit_on(RememberingEncoder(encoder, materials.vectors), materials, taught, unseen)
        assert isinstance(fit.method, Tuned)
        fit.method = replace(fit.method, unseen=[materials.data.texts[row] for row in unseen])
        return fit

    def state(self) -> State:
        return replace(super().state(), values={"unseen": self.unseen})

    @classmethod
    def restore(cls, state: State) -> Self:
        return replace(super().restore(state), **state.values)


def _guesser(fit: Fit, materials: Materials) -> Callable[[list[str]], tuple[list[str], Ints]]:
    """Of some texts, those that the untuned model is sure of, with their intents; -1 if out."""
    assert isinstance(fit.method, Kernel)
    data, method = materials.data, replace(fit.method, encoder=materials.encoder)
    fit.held_out = list(fit.held_out)
    held = [score([data.texts[row] for row in rows]).scope for rows, score in fit.held_out]

    def guess(texts: list[str]) -> tuple[list[str], Ints]:
        if not (held and texts):
            return [], np.zeros(0, int)
        low, high = np.quantile(np.concatenate(held), [_SURELY_OUT, _SURELY_IN])
        materials.encoder.encode_all(texts)  # on every core
        found = method.score(texts)
        rows = np.flatnonzero((found.scope < low) | (found.scope > high))
        labels = np.where(found.scope < low, -1, found.intents.argmax(axis=1))
        return [texts[row] for row in rows], labels[rows]

    return guess


def rows_to_keep_unseen(data: TrainingSet) -> Ints:
    unseen = np.zeros(0, int)
    for _, held in data.splits(_MOST_UNSEEN_FOLDS):
        if len(unseen) < _FEWEST_UNSEEN:
            unseen = np.concatenate([unseen, held])
    return data.spare(unseen)
