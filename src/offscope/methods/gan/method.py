"""The trained detector (section 2.4), in NumPy. Its score is the largest softmax output."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

import numpy as np

from offscope.data.training_set import TrainingSet
from offscope.errors import require_extra
from offscope.methods.gan import recipe
from offscope.methods.gan.recipe import KERNELS
from offscope.methods.gan.vectors import WordVectors, load_pretrained
from offscope.methods.gan.words import to_words
from offscope.methods.protocol import Fit, HeldOut, Scores
from offscope.methods.settings import Settings
from offscope.support.arrays import Floats, unit_rows
from offscope.support.state import State

if TYPE_CHECKING:
    from offscope.methods.gan.pipeline import Pipeline

_MOST_FOLDS = 5  # each trains one more detector


def start_pipeline(data: TrainingSet, settings: Settings) -> "Pipeline":
    require_extra("train", "torch", "Training the method gan")
    from offscope.methods.gan.pipeline import Pipeline

    pretrained = load_pretrained(data.texts, settings)
    return Pipeline(data, pretrained, recipe.RECIPE, settings.seed, settings.checkpoints)


class Gan:
    """`weights` are those of `classifier.TextCnn`, and the centre of the word vectors."""

    def __init__(self, vectors: WordVectors, weights: dict[str, Floats], intents: int) -> None:
        self._vectors, self._weights, self._intents = vectors, weights, intents

    @classmethod
    def fit(cls, data: TrainingSet, settings: Settings) -> Fit:
        pipeline = start_pipeline(data, settings)
        method = pipeline.detector(np.arange(len(data.texts)))
        held_out = (
            HeldOut(held, pipeline.detector(rows).score) for rows, held in data.splits(_MOST_FOLDS)
        )
        notes = []
        loss, goal = float(pipeline.autoencoder.loss), pipeline.recipe.reconstruction_loss
        if loss > goal:
            notes.append(
                f"The autoencoder stopped at a loss of {loss:.2f}, short of {goal}, so the "
                "generated messages may be garbled. Compare this model with the method kernel."
            )
        return Fit(method, held_out, notes)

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
        vectors[1:] = self._vectors(list(index)[1:]) - weights["centre"]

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
        parts = {"vectors": self._vectors.state()}
        return State({"intents": self._intents}, dict(self._weights), parts=parts)

    @classmethod
    def restore(cls, state: State) -> Self:
        vectors = WordVectors.restore(state.parts["vectors"])
        return cls(vectors, state.arrays, state.values["intents"])
