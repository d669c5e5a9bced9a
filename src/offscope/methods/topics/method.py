"""The parts of figure 2 put together, and section 4's three ways to combine utterances."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from offscope.data.training_set import TrainingSet
from offscope.methods.protocol import Abilities, Fit, HeldOut, Materials, Method, Scores
from offscope.methods.topics.clustering import TopicTree
from offscope.methods.topics.corpus import Corpus
from offscope.methods.topics.svms import Svms
from offscope.methods.topics.terms import Vocabulary, count_terms
from offscope.methods.topics.verifier import train_verifier
from offscope.support.arrays import Floats
from offscope.support.state import State


@dataclass(frozen=True)
class Topics(Method):
    """Term counts in, a confidence for each topic, and their weighted sum out.

    Attributes:
        svms: One for each of the `topic_count` topics, then one for each meta-topic.
        weights: The verifier's lambda for each SVM.
    """

    vocabulary: Vocabulary
    svms: Svms
    weights: Floats
    topic_count: int

    abilities = Abilities(
        logs="unused",
        judges_clauses=False,
        combinations=("top", "wrd", "ver"),
        relates_intents=True,
        sharpness=3.0,
    )

    @classmethod
    def fit(cls, materials: Materials, meta_topics: bool = True) -> Fit:
        """Without `meta_topics`, this is the system that the paper calls T."""
        data = materials.data
        corpus, count = Corpus(data, materials.settings.seed), len(data.intents)
        svms = corpus.train_topics()
        groups = TopicTree.grow(data.intents, corpus.centroids(), svms).groups()
        if not meta_topics:
            groups = groups[:count]
        if groups[count:]:
            svms = Svms.join([svms, corpus.train(groups[count:])])
        method = cls(corpus.vocabulary, svms, train_verifier(corpus, groups), count)
        held_out = (
            HeldOut(held, replace(method, svms=corpus.train(groups, kept)).score)
            for kept, held in data.splits()
        )
        return Fit(method, held_out)

    def refit(self, materials: Materials) -> Fit:
        return self.fit(materials)

    @classmethod
    def intent_tree(cls, data: TrainingSet) -> TopicTree:
        corpus = Corpus(data, seed=0)
        return TopicTree.grow(data.intents, corpus.centroids(), corpus.train_topics())

    def score(self, texts: Sequence[str]) -> Scores:
        confidences = self.svms.confidences(self.vocabulary.encode(texts))
        # V spans orders of magnitude; its logarithm ranks alike and suits a linear scale.
        scope = np.log(self.verify(confidences))
        return Scores(confidences[:, : self.topic_count], scope, self.vocabulary.sketch(texts))

    def gaps(self, intents: Floats) -> Floats:
        return super().gaps(np.log(intents))

    def verify(self, confidences: Floats) -> Floats:
        """Equation 1."""
        return confidences @ self.weights

    def score_dialogue(self, turns: Sequence[str], combine: str) -> tuple[Floats, float]:
        """The topic confidences and log V of `turns`, combined by wrd, top or ver.

        V is linear, so top and ver agree but for rounding.
        """
        counts = [count_terms(turn) for turn in turns]
        if combine == "wrd":  # equations 3 and 4
            counts = [sum(counts, Counter())]
        confidences = self.svms.confidences(self.vocabulary.vectors(counts))
        mean = confidences.mean(axis=0)  # equation 5
        verified = self.verify(confidences).mean() if combine == "ver" else self.verify(mean)
        return mean[: self.topic_count], float(np.log(verified))

    def state(self) -> State:
        parts = {"vocabulary": self.vocabulary.state(), "svms": self.svms.state()}
        return State({"topic_count": self.topic_count}, {"weights": self.weights}, parts=parts)

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(
            Vocabulary.restore(state.parts["vocabulary"]),
            Svms.restore(state.parts["svms"]),
            state.arrays["weights"],
            state.values["topic_count"],
        )
