"""The owner's own intents beside the documents. `kernel` learns them, as it would alone."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from offscope.encoders.sentence import RememberingEncoder, SentenceEncoder
from offscope.methods.kernel import Kernel
from offscope.methods.protocol import Materials, Scorer, Scores
from offscope.support.arrays import Floats, Ints
from offscope.support.state import State

_FEWEST_EXAMPLES = 20  # fewer cannot show where the weak end of `kernel`'s scores is
# In levels: how much farther than a passage an example may be, and still name a message. The owner
# wrote the intents to act on, so they come first where the documents are on the same subject.
_HEAD_START = 1.0


@dataclass(frozen=True)
class Bot:
    """`intents` are the indexes of `kernel`'s among all. Its level is (score - zero) / unit."""

    kernel: Kernel
    intents: Ints
    zero: float
    unit: float

    @classmethod
    def fit(
        cls, encoder: RememberingEncoder, materials: Materials, earlier: "Bot | None"
    ) -> tuple[Self, dict[int, Scorer]] | None:
        """With a scorer for each fold that was held out. None if there are too few examples."""
        intents = materials.data.own_intents
        data, rows = materials.data.only(intents)
        if len(intents) < 2 or np.sum(~data.follow_up & (data.folds >= 0)) < _FEWEST_EXAMPLES:
            return None
        new_rows = np.flatnonzero(np.isin(rows, materials.new_rows)).tolist()
        taught = earlier.kernel.taught if earlier else None
        fit = Kernel.fit_on(encoder, Materials(data, materials.settings, new_rows), taught)
        assert isinstance(fit.method, Kernel)
        blind, scores = {}, []
        for held, score in fit.held_out:
            blind[int(data.folds[held[0]])] = score
            if openers := [data.texts[row] for row in held if not data.follow_up[row]]:
                scores.append(score(openers).scope)
        weak, typical = np.quantile(np.concatenate(scores), [0.05, 0.5]).tolist()
        return cls(fit.method, intents, weak, max(typical - weak, 0.2 * abs(typical), 1e-6)), blind

    def joined(self, by_documents: Floats, own: Scores) -> Floats:
        """The scores of all intents. A message is in scope if either side takes it."""
        levels, others = (own.scope - self.zero) / self.unit, by_documents.max(axis=1)
        claimed = by_documents[:, self.intents].max(axis=1) + _HEAD_START > others
        levels = np.where(claimed, np.maximum(levels, others + 1e-3), levels)
        by_documents[:, self.intents] = levels[:, None] - self.kernel.gaps(own.intents) / self.unit
        return by_documents

    def scorer(self, encoder: SentenceEncoder) -> Scorer:
        return replace(self.kernel, encoder=encoder).score

    def state(self) -> State:
        """Without the encoder, which is the documents'."""
        parts = self.kernel.state().parts
        del parts["encoder"]
        return State({"zero": self.zero, "unit": self.unit}, {"intents": self.intents}, parts=parts)

    @classmethod
    def restore(cls, state: State, encoder: SentenceEncoder) -> Self:
        kernel = Kernel.restore(State(parts={**state.parts, "encoder": encoder.state()}))
        return cls(kernel, state.arrays["intents"], **state.values)
