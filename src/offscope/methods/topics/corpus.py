"""A training set as term vectors, from which SVMs are trained for any topics on any rows."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, vstack

from offscope.data.training_set import TrainingSet
from offscope.methods.topics.svms import Group, Svms
from offscope.methods.topics.terms import Vocabulary
from offscope.support.arrays import Floats, Ints
from offscope.support.progress import track

_FOLLOW_UP_WEIGHT = 0.1  # "yes, please" says little about its dialogue's topic
_NEGATIVE_WEIGHT = 10.0
_EMPTY_WEIGHT = 10.0  # times that of the largest topic


class Corpus:
    def __init__(self, data: TrainingSet, seed: int) -> None:
        self.data, self.seed = data, seed
        self.vocabulary = Vocabulary.fit(data.texts + data.negatives)
        self.vectors = self.vocabulary.encode(data.texts)
        # The empty message pins "no known word" to "no topic". With it, a lone topic has an SVM,
        # and the SVMs of two topics are not each other's mirror image.
        self._outsiders = self.vocabulary.encode([*data.negatives, ""])
        weights = np.where(data.follow_up, _FOLLOW_UP_WEIGHT, 1.0)
        self._sizes = np.bincount(data.labels, weights)
        lift_if_thin = np.sqrt(np.maximum(np.median(self._sizes) / self._sizes, 1))
        self._weights: Floats = weights * lift_if_thin[data.labels]

    def train(self, groups: Sequence[Group], rows: Ints | slice = slice(None)) -> Svms:
        """An SVM for each group, against the other `rows` and the known negatives."""
        vectors = vstack([self.vectors[rows], self._outsiders], format="csr")
        topics = np.append(self.data.labels[rows], np.full(self._outsiders.shape[0], -1))
        negatives = np.full(len(self.data.negatives), _NEGATIVE_WEIGHT)
        empty = _EMPTY_WEIGHT * self._sizes.max()
        weights = np.concatenate([self._weights[rows], negatives, [empty]])
        return Svms.fit(
            vectors, (np.isin(topics, g) for g in track(groups, "Topic SVMs")), weights, self.seed
        )

    def train_topics(self) -> Svms:
        return self.train([(topic,) for topic in range(len(self.data.intents))])

    def centroids(self) -> csr_array:
        """The mean vector of each topic."""
        labels = self.data.labels
        shares = self._weights / np.bincount(labels, self._weights)[labels]
        return csr_array((shares, (labels, np.arange(len(labels))))) @ self.vectors
