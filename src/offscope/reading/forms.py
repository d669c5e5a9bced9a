"""A second opinion on a text's role, from the method's own vectors.

The tagger knows grammar, and mostly English. An encoder knows meaning, in all its languages.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from offscope.data.samples import Phrase, phrases_of
from offscope.data.text import normalize
from offscope.methods.protocol import Method
from offscope.support.arrays import Floats
from offscope.support.state import State

# The kinds of sample phrase in each form, and how many of each are learned from.
FORMS = {
    "general": {"general": 500, "switches": 50},
    "service": {"service": 200},
    "background": {"background": 170},
    "aside": {"courtesy": 80, "boilerplate": 110, "instructions": 90},
    "answer": {"yes": 30, "no": 40, "values": 100},
    "follow_up": {"follow_ups": 130, "remarks": 80},
    "noun": {"nouns": 90, "noise": 35},
}
_OWN_FOLLOW_UPS = 250
_RIDGE = 1.0
_MOST_RELATED = 4.0  # deviations; shared words must not excuse a whole request


@dataclass(frozen=True)
class Forms:
    """A ridge regression from vectors to forms.

    Attributes:
        skill: The share of the forms' variance that it explains in phrases that it has not seen.
        chance, spread: The mean and deviation of the cosine between unrelated requests.
        knows_subjects: As in `Abilities`.
    """

    weights: Floats
    bias: Floats
    skill: float
    chance: float
    spread: float
    knows_subjects: bool

    @classmethod
    def fit(cls, method: Method, english: bool, own_follow_ups: Sequence[str]) -> Self:
        phrases = [[normalize(p.text) for p in found] for found in form_phrases(english)]
        vectors = [method.embed_samples(texts) for texts in phrases]
        forms = [np.full(len(found), form) for form, found in enumerate(vectors)]
        if own := own_follow_ups[:: 1 + len(own_follow_ups) // _OWN_FOLLOW_UPS]:
            vectors.append(method.embed(own))
            forms.append(np.full(len(own), list(FORMS).index("follow_up")))
        rows, targets = np.vstack(vectors).astype(float), np.eye(len(FORMS))[np.concatenate(forms)]
        centre, prior = rows.mean(axis=0), targets.mean(axis=0)
        rows -= centre
        ridge = _RIDGE * rows.var(axis=0).sum() + 1e-9
        solved = np.linalg.solve(rows.T @ rows + ridge * np.eye(rows.shape[1]), rows.T)
        weights = solved @ (targets - prior)
        left_out = (targets - prior - rows @ weights) / (1 - np.vecdot(rows, solved.T))[:, None]
        cosines = (vectors[0] @ vectors[0].T)[np.triu_indices(len(vectors[0]), 1)]
        return cls(
            weights.astype(np.float32),
            (prior - centre @ weights).astype(np.float32),
            float(1 - left_out.var(axis=0).sum() / targets.var(axis=0).sum()),
            float(cosines.mean()),
            float(max(cosines.std(), 0.01)),
            method.abilities.knows_subjects,
        )

    def shares(self, vectors: Floats) -> Floats:
        """(n, forms): near 1 for a text's form, and near 0 for the others."""
        return vectors @ self.weights + self.bias

    def relatedness(self, cosines: Floats) -> Floats:
        """About 0 for unrelated texts, and 1 for those that plainly share a subject."""
        return np.clip((cosines - self.chance) / (self.spread * _MOST_RELATED), -0.5, 1.5)

    def above_chance(self, cosines: Floats) -> Floats:
        """0 for unrelated texts and 1 for equal ones, whatever the encoder."""
        return (cosines - self.chance) / max(1 - self.chance, 1e-3)

    def state(self) -> State:
        values = {n: getattr(self, n) for n in ("skill", "chance", "spread", "knows_subjects")}
        return State(values, {"weights": self.weights, "bias": self.bias})

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(state.arrays["weights"], state.arrays["bias"], **state.values)


def form_phrases(english: bool) -> list[list[Phrase]]:
    """For each form, an even spread of English phrases and, unless `english`, of the others."""
    found: list[list[Phrase]] = []
    for counts in FORMS.values():
        found.append([])
        for kind, count in counts.items():
            for wanted in (True,) if english else (True, False):
                phrases = [p for p in phrases_of(kind) if (p.language in ("en", "xx")) == wanted]
                found[-1] += phrases[:: max(1, round(len(phrases) / count))]
    return found
