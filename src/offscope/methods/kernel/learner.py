"""Fitting heads to a training set that is encoded once."""

from collections.abc import Mapping, Sequence

import numpy as np

from offscope.data.samples import sample_phrases
from offscope.data.training_set import TrainingSet
from offscope.encoders.sentence import SentenceEncoder
from offscope.encoders.words import WordFeatures
from offscope.methods.kernel.crowds import Crowds
from offscope.methods.kernel.features import Features
from offscope.methods.kernel.head import Head
from offscope.methods.protocol import Scores
from offscope.support.arrays import Ints

_MOST_WORD_WEIGHTS = 10_000_000  # terms × intents
_FEWEST_TERMS = 30_000
# Denser examples bear a narrower kernel, and make a word that is missing from them mean more.
_INTENT_SIZES = 100, 300, 800
_SHARPNESSES = 5.25, 7, 10
_WORD_WEIGHTS = 0.25, 0.5, 0.5
_NEGATIVE_WEIGHT = 0.4
_NEGATIVE_WEIGHTS_BY_TRUST = 0.7, 1.2


class Learner:
    """Attributes:
    features: Those of the examples, the negatives, sample noise, and then any crowds.
    """

    def __init__(
        self, data: TrainingSet, encoder: SentenceEncoder, seed: int, log_terms: Mapping[str, int]
    ) -> None:
        """`log_terms` join the vocabulary, by their counts."""
        texts = data.texts + data.negatives
        self._data, self._encoder, self._seed = data, encoder, seed
        limit = max(_MOST_WORD_WEIGHTS // len(data.intents), _FEWEST_TERMS)
        # One intent is usually unlabeled lines, on any number of subjects.
        per_intent = np.sum(~data.follow_up) / len(data.intents) if len(data.intents) > 1 else 0
        self._sharpness, weight = (
            float(np.interp(per_intent, _INTENT_SIZES, values))
            for values in (_SHARPNESSES, _WORD_WEIGHTS)
        )
        self.words = WordFeatures.fit(texts, log_terms, limit, weight)
        # A multilingual encoder puts keyboard noise close to every short example.
        noise = sorted(set(sample_phrases("noise")) - set(texts))
        self.features = self.encode(texts + noise)
        self._labels = np.pad(
            data.labels, (0, len(data.negatives + noise)), constant_values=len(data.intents)
        )
        self._negative_weight = _NEGATIVE_WEIGHT
        # "Yes, at six" fits any intent and would blur them all. It stays only where an intent
        # has too few openers to do without.
        opens = np.unique(np.column_stack([data.labels, data.folds])[~data.follow_up], axis=0)
        folds_opened = np.bincount(opens[:, 0], minlength=len(data.intents))
        self._follow_ups = np.flatnonzero(data.follow_up & (folds_opened[data.labels] > 2))

    def encode(self, texts: Sequence[str]) -> Features:
        return Features(self._encoder.encode_all(texts), self.words.encode(texts), self._sharpness)

    def add(self, crowds: Crowds) -> None:
        """Learn from `crowds` too, as further examples and negatives."""
        words = self.words.adopt(crowds.words, crowds.terms)
        added = Features(crowds.vectors, words, self._sharpness)
        self.features = Features.stack([self.features, added])
        self._labels = np.concatenate([self._labels, crowds.labels(self._data.intents)])
        if None in crowds.intents:
            weight = np.interp(crowds.trust, [0, 1], _NEGATIVE_WEIGHTS_BY_TRUST)
            self._negative_weight = float(weight)

    def head(self, without: Ints | None = None) -> Head:
        """A head fitted to everything but the examples `without`."""
        left_out = self._follow_ups if without is None else np.union1d(self._follow_ups, without)
        rows = np.delete(np.arange(len(self._labels)), left_out)
        return Head.fit(
            self.features[rows],
            self._labels[rows],
            len(self._data.intents),
            self.words.is_word(),
            self._negative_weight,
            self._seed,
        )

    def score(self, features: Features, without: Ints | None = None) -> Scores:
        return self.head(without).score(features.vectors, features.words)
