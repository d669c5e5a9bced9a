"""The form of an utterance, whatever its subject: a request, a follow-up, background, a bare noun.

Two small kernel classifiers learn this from the sample phrases in `data/phrases/`, as the model's
own method sees them. With a multilingual encoder that carries over to languages the phrases lack.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np

from offscope.data.samples import sample_phrases
from offscope.encoders.words import WordFeatures
from offscope.support.arrays import Floats
from offscope.support.state import State
from offscope.support.threads import one_blas_thread

Embed = Callable[[Sequence[str]], Floats]

_SHARPNESS = 2.0
_WORD_WEIGHT = 0.5
_RIDGE = 0.1


class Form(NamedTuple):
    """The share of each form in a user's utterance."""

    request: float
    follow_up: float
    background: float
    noun: float


def user_phrases() -> list[list[str]]:
    """One list for each field of `Form`."""
    kinds = ["requests"], ["follow_ups"], ["background"], ["nouns", "noise"]
    return [sample_phrases(*names) for names in kinds]


class FormClassifier:
    def __init__(self, state: State) -> None:
        self._state = state
        self._words = WordFeatures.restore(state.parts["words"])

    @classmethod
    def fit(cls, phrases: Sequence[Sequence[str]], embed: Embed) -> Self:
        """`phrases` has one list a form."""
        texts = [text for form in phrases for text in form]
        targets = np.repeat(np.eye(len(phrases)), [len(form) for form in phrases], axis=0)
        words = WordFeatures.fit(texts, {}, limit=50_000, weight=_WORD_WEIGHT)
        terms, vectors = words.encode(texts), embed(texts)
        gram = _closeness(vectors, vectors) + (terms @ terms.T).toarray()
        dual = np.linalg.solve(gram + _RIDGE * np.eye(len(texts)), targets).astype(np.float32)
        arrays = {"vectors": vectors, "dual": dual, "word_weights": terms.T @ dual}
        return cls(State(arrays=arrays, parts={"words": words.state()}))

    @one_blas_thread()
    def shares(self, texts: Sequence[str], vectors: Floats) -> Floats:
        """(n, forms), each row summing to 1."""
        arrays = self._state.arrays
        outputs = _closeness(vectors, arrays["vectors"]) @ arrays["dual"]
        outputs += self._words.encode(texts) @ arrays["word_weights"]
        outputs = np.maximum(outputs, 1e-3)
        return outputs / outputs.sum(axis=1, keepdims=True)

    def state(self) -> State:
        return self._state


def follow_up_shares(texts: Sequence[str], vectors: Floats, embed: Embed) -> Floats:
    classifier = FormClassifier.fit(user_phrases(), embed)
    return classifier.shares(texts, vectors)[:, Form._fields.index("follow_up")]


def _closeness(vectors: Floats, others: Floats) -> Floats:
    return np.exp(_SHARPNESS * (vectors @ others.T - 1))
