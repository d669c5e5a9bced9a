"""The method gan: the trained network, and the generated messages that it learned against."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from offscope.errors import require_extra
from offscope.methods.gan import recipe
from offscope.methods.gan.network import Network
from offscope.methods.gan.vectors import WordVectors, load_pretrained, with_strangers
from offscope.methods.gan.words import join_words, to_words
from offscope.methods.protocol import Abilities, Fit, HeldOut, Materials, Method, Scores
from offscope.support.state import State

if TYPE_CHECKING:
    from offscope.methods.gan.pipeline import Pipeline

_MOST_FOLDS = 5  # each trains one more detector


def start_pipeline(materials: Materials, vectors: WordVectors | None = None) -> "Pipeline":
    require_extra("train", "torch", "Training the method gan")
    from offscope.methods.gan.pipeline import Pipeline

    data, settings = materials.data, materials.settings
    pretrained = with_strangers(vectors) if vectors else load_pretrained(materials)
    return Pipeline(data, pretrained, recipe.RECIPE, settings.seed, settings.checkpoints)


@dataclass(frozen=True)
class Gan(Method):
    """`generated` carry what logs taught into a refit. None of them gives away a log line."""

    network: Network
    generated: list[str]

    abilities = Abilities(logs="all", absorbs_examples=True, sharpness=4.0)

    @classmethod
    def fit(cls, materials: Materials) -> Fit:
        pipeline = start_pipeline(materials)
        if not materials.data.logs:
            pipeline.negatives = []
            fit = cls._fit_with(pipeline, materials)
            fit.notes.append(
                "No messages were generated, so this model is the TextCNN alone: without logs, "
                "the GAN could only imitate your examples. Give it logs, or use the method kernel."
            )
            return fit
        fit = cls._fit_with(pipeline, materials)
        loss, goal = float(pipeline.autoencoder.loss), pipeline.recipe.reconstruction_loss
        if loss > goal:
            fit.notes.append(
                f"The autoencoder stopped at a loss of {loss:.2f}, short of {goal}, so the "
                "generated messages may be garbled. Compare this model with the method kernel."
            )
        return fit

    def refit(self, materials: Materials) -> Fit:
        # As logs, their words enter the vocabulary.
        data = replace(materials.data, logs=self.generated)
        pipeline = start_pipeline(replace(materials, data=data), self.network.vectors)
        pipeline.negatives = list(map(to_words, self.generated))
        return self._fit_with(pipeline, materials, self.generated)

    @classmethod
    def _fit_with(
        cls, pipeline: "Pipeline", materials: Materials, generated: list[str] | None = None
    ) -> Fit:
        data = materials.data
        network = pipeline.detector(np.arange(len(data.texts)))
        held_out = (
            HeldOut(held, pipeline.detector(rows).score) for rows, held in data.splits(_MOST_FOLDS)
        )
        public = map(join_words, filter(pipeline.privacy.allows, pipeline.negatives))
        return Fit(cls(network, generated or list(public)), held_out)

    def score(self, texts: Sequence[str]) -> Scores:
        return self.network.score(texts)

    def state(self) -> State:
        return State({"generated": self.generated}, parts={"network": self.network.state()})

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(Network.restore(state.parts["network"]), state.values["generated"])
