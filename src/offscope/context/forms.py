"""The form of an utterance, whatever its subject: a request, a follow-up, background, a bare topic.

Two small kernel classifiers learn this from the sample phrases in `phrases/`, as the model's own
method sees them. With a multilingual encoder that carries over to languages the phrases lack.
"""

from collections.abc import Callable, Sequence
from importlib.resources import files
from typing import Self

import numpy as np

from offscope.arrays import Floats
from offscope.encoders.words import WordFeatures
from offscope.state import State
from offscope.text import normalize

Embed = Callable[[Sequence[str]], Floats]

USER_FORMS = ("requests", "follow_ups", "background", "topics")
BOT_FORMS = ("bot_asks", "bot_tells")

_SHARPNESS = 2.0
_WORD_WEIGHT = 0.5
_RIDGE = 0.1


def sample_phrases(form: str) -> list[str]:
    source = files(__package__).joinpath(f"phrases/{form}.txt").read_text(encoding="utf-8")
    return [normalize(line) for line in source.splitlines()]


class FormClassifier:
    def __init__(self, state: State) -> None:
        self._state = state
        self._words = WordFeatures.restore(state.parts["words"])

    @classmethod
    def fit(cls, phrases: Sequence[Sequence[str]], embed: Embed) -> Self:
        """`phrases` has one list a form."""
        texts = [text for form in phrases for text in form]
        targets = np.repeat(np.eye(len(phrases)), [len(form) for form in phrases], axis=0)
        words = WordFeatures.fit(texts, [], limit=50_000, weight=_WORD_WEIGHT)
        terms, vectors = words.encode(texts), embed(texts)
        gram = _closeness(vectors, vectors) + (terms @ terms.T).toarray()
        dual = np.linalg.solve(gram + _RIDGE * np.eye(len(texts)), targets).astype(np.float32)
        arrays = {"vectors": vectors, "dual": dual, "word_weights": terms.T @ dual}
        return cls(State(arrays=arrays, parts={"words": words.state()}))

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
    classifier = FormClassifier.fit([sample_phrases(form) for form in USER_FORMS], embed)
    return classifier.shares(texts, vectors)[:, USER_FORMS.index("follow_ups")]


def _closeness(vectors: Floats, others: Floats) -> Floats:
    return np.exp(_SHARPNESS * (vectors @ others.T - 1))
