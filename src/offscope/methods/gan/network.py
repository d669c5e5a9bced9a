"""The trained detector (section 2.4), in NumPy. Its score is the largest softmax output."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from offscope.methods.gan.recipe import KERNELS
from offscope.methods.gan.vectors import WordVectors
from offscope.methods.gan.words import to_words
from offscope.methods.protocol import Scores
from offscope.support.arrays import Floats, unit_rows
from offscope.support.state import State


class Network:
    """`weights` are those of `classifier.TextCnn`, and the centre of the word vectors."""

    def __init__(self, vectors: WordVectors, weights: dict[str, Floats], intents: int) -> None:
        self.vectors, self._weights, self._intents = vectors, weights, intents

    def score(self, texts: Sequence[str]) -> Scores:
        weights, gap = self._weights, max(KERNELS)
        # The messages lie end to end, with enough zeros between them that no window spans two.
        index = {"": 0}
        ids: list[int] = []
        starts = []
        for text in texts:
            starts.append(len(ids))
            ids += [0] * gap + [index.setdefault(word, len(index)) for word in to_words(text)]
        vectors = np.zeros((len(index), len(weights["centre"])), np.float32)
        vectors[1:] = self.vectors(list(index)[1:]) - weights["centre"]

        taps = (vectors @ weights["filters.weight"].T).reshape(len(index), sum(KERNELS), -1)
        padded = np.array(ids + [0] * gap)
        windows = [
            sum(taps[padded[k : k + len(ids)], first + k] for k in range(size))
            for size, first in zip(KERNELS, np.cumsum((0, *KERNELS)), strict=False)
        ]
        features = np.maximum.reduceat(np.hstack(windows), starts)
        logits = features @ weights["output.weight"].T + weights["output.bias"]

        # The log-odds rank messages as the softmax does, with no ties where it rounds to 1.
        intents, rivals = logits[:, : self._intents], logits.copy()
        rivals[np.arange(len(texts)), intents.argmax(1)] = -np.inf
        scope = intents.max(1) - np.logaddexp.reduce(rivals, axis=1)
        return Scores(intents, scope, unit_rows(np.add.reduceat(vectors[ids], starts)))

    def state(self) -> State:
        parts = {"vectors": self.vectors.state()}
        return State({"intents": self._intents}, dict(self._weights), parts=parts)

    @classmethod
    def restore(cls, state: State) -> Self:
        vectors = WordVectors.restore(state.parts["vectors"])
        return cls(vectors, state.arrays, state.values["intents"])
