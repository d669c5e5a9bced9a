"""How far an utterance leans on what surrounds it, from 0 (it stands alone) to 1.

"How much is it?" has no subject of its own and takes its neighbours' verdict. "Write me a poem" is
a whole request on another subject and keeps its own. The evidence is the utterance's form, and
how closely it relates to its surroundings. The weights are log-odds, chosen on validation data.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from offscope.data.samples import sample_phrases
from offscope.data.training_set import TrainingSet
from offscope.methods.protocol import Method
from offscope.reading.forms import Form, FormClassifier, user_phrases
from offscope.support.arrays import Floats
from offscope.support.state import State

_OWN_FOLLOW_UPS = 250
_MOST_RELATED = 4.0


@dataclass(frozen=True)
class Dependence:
    """Attributes:
    chance, spread: The mean and deviation of the cosine between unrelated requests.
    caution: Takes back the lean towards follow-ups that learning the owner's own ones adds.
    """

    user_forms: FormClassifier
    bot_forms: FormClassifier
    chance: float
    spread: float
    caution: float

    @classmethod
    def fit(cls, data: TrainingSet, method: Method) -> Self:
        requests, follow_ups, *others = user_phrases()
        vectors = method.score_samples(requests).vectors
        own = sorted({data.texts[row] for row in np.flatnonzero(data.follow_up)})
        own = own[:: 1 + len(own) // _OWN_FOLLOW_UPS]
        own_vectors = dict(zip(own, method.embed(own), strict=True)) if own else {}

        def embed(texts: Sequence[str]) -> Floats:
            samples = iter(method.score_samples([t for t in texts if t not in own_vectors]).vectors)
            return np.array([own_vectors[t] if t in own_vectors else next(samples) for t in texts])

        cosines = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]
        return cls(
            FormClassifier.fit([requests, follow_ups + own, *others], embed),
            FormClassifier.fit([sample_phrases("bot_asks"), sample_phrases("bot_tells")], embed),
            float(cosines.mean()),
            float(max(cosines.std(), 0.01)),
            3 * math.log1p(len(own) / len(follow_ups)),
        )

    def forms(self, texts: Sequence[str], vectors: Floats) -> list[Form]:
        return list(map(Form._make, self.user_forms.shares(texts, vectors).tolist()))

    def asking(self, texts: Sequence[str], vectors: Floats) -> list[float]:
        """For each of a bot's sentences, how surely it asks for one particular thing."""
        return [_sigmoid(12 * (ask - 0.5)) for ask, _ in self.bot_forms.shares(texts, vectors)]

    def relatedness(self, cosines: Floats) -> Floats:
        """Deviations above chance; capped, so that shared words cannot excuse a whole request."""
        return np.minimum((cosines - self.chance) / self.spread, _MOST_RELATED)

    def within_message(self, form: Form, related: float, level: float) -> float:
        """Sentences sent together belong together, unless one is plainly an off-topic request."""
        nearly_in_scope = max(level + 0.5, 0)
        return _sigmoid(
            6.5 - self.caution - 13 * form.request + 1.5 * related + 6 * nearly_in_scope
        )

    def on_conversation(
        self, form: Form, related: Sequence[float], asked: float, agreement: float, lead: float
    ) -> float:
        """
        Args:
            related: The turn's relatedness to each recent one, oldest first.
            asked: How surely the bot just asked for something. Only then is a bare noun an answer.
            agreement: Whether the turn's own best intent is the conversation's, less that chance.
            lead: How far the turn alone beats an off-topic conversation, which it likely leaves.
        """
        stands_alone = 11 * form.request + 5 * form.background + 11 * form.noun * (1 - asked)
        belongs = 0.6 * (max(related) + related[-1]) + 2.6 * agreement
        return _sigmoid(3.9 - self.caution - stands_alone + belongs - 4 * lead)

    def state(self) -> State:
        parts = {"user": self.user_forms.state(), "bot": self.bot_forms.state()}
        return State(
            {"chance": self.chance, "spread": self.spread, "caution": self.caution}, parts=parts
        )

    @classmethod
    def restore(cls, state: State) -> Self:
        user, bot = FormClassifier(state.parts["user"]), FormClassifier(state.parts["bot"])
        return cls(user, bot, **state.values)


def _sigmoid(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)
