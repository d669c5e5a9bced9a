"""What a method must do, and what it can. All else is built on this alone."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple, Protocol, Self

import numpy as np

from offscope.data.documents.records import Documents
from offscope.data.text import MAX_PART_LENGTH, clip, normalize
from offscope.data.training_set import TrainingSet
from offscope.encoders.language import default_encoder
from offscope.encoders.sentence import RememberingEncoder, SentenceEncoder
from offscope.methods.settings import Settings
from offscope.support.arrays import Floats, Ints
from offscope.support.state import State
from offscope.support.threads import in_chunks


class Scores(NamedTuple):
    """A method's view of n messages. Every value is finite.

    Attributes:
        intents: (n, intents), in the order of `TrainingSet.intents`; higher is likelier.
        scope: (n,), on any scale; higher is more in scope.
        vectors: (n, d), of length 1 or 0; similar messages lie close together.
    """

    intents: Floats
    scope: Floats
    vectors: Floats


Scorer = Callable[[Sequence[str]], Scores]


@dataclass
class Materials:
    """What a method learns from.

    Attributes:
        new_rows: In a refit, the rows of `data.texts + data.negatives` that the model lacks.
        vectors: In a refit, the model's own vectors of some texts. It may add more.
    """

    data: TrainingSet
    settings: Settings
    new_rows: Sequence[int] = ()
    vectors: dict[str, Floats] = field(default_factory=dict)

    @cached_property
    def encoder(self) -> RememberingEncoder:
        """The pretrained encoder that was asked for, or else the one for the examples' language."""
        passages = self.data.documents.passages if self.data.documents else []
        texts = self.data.texts + [normalize(passage.text) for passage in passages]
        name = self.settings.encoder or default_encoder(texts)
        return RememberingEncoder(SentenceEncoder.named(name))


class HeldOut(NamedTuple):
    """Rows of the training set, and a scorer that was fitted without them."""

    rows: Ints
    score: Scorer


class Unseen(NamedTuple):
    """Negatives and log lines, and a scorer that was fitted without them."""

    texts: list[str]
    score: Scorer


@dataclass
class Fit:
    """The outcome of training.

    Attributes:
        held_out: What the threshold is set from; read once. `TrainingSet.splits` gives the rows.
        notes: Findings for the owner, in plain sentences.
        vectors: Those of `texts + negatives`, if that spares working them out again.
        unseen: Where the method has them at no cost, what `review` estimates its errors from.
        labels: With documents, `TrainingSet.labels` with a topic for each unlabelled text.
        expected: With documents, the scope scores that real questions get on other apps. Such a
            method's scores are levels as they stand.
    """

    method: "Method"
    held_out: Iterable[HeldOut]
    notes: list[str] = field(default_factory=list)
    vectors: Floats | None = None
    unseen: Sequence[Unseen] = ()
    labels: Ints | None = None
    expected: Floats | None = None


class IntentTree(Protocol):
    """How the intents cluster."""

    def closest_pairs(self, count: int) -> list[tuple[str, str, float]]: ...

    def draw(self) -> str: ...


@dataclass(frozen=True)
class Abilities:
    """What sets a method apart, as far as the code around it must know.

    Attributes:
        logs: Whether it takes no logs, all of their lines, or the new ones that are requests.
        instant: Whether `score` takes microseconds, mostly in Python. Threads then gain nothing.
        fixed_vectors: Whether the scorers of `Fit.held_out` give the vectors that `score` gives.
        knows_subjects: Whether its vectors also tell apart subjects that the bot lacks.
        judges_clauses: Whether a clause that scores low by itself is likely another request. On
            the examples' words alone, many a clause of an in-scope message does.
        absorbs_examples: Whether `refit` still knows examples that it is no longer given.
        combinations: The ways in which `score_dialogue` can join turns, the default first.
        relates_intents: Whether it has `intent_tree`.
        floored: Whether few examples must keep the threshold above most unrelated phrases.
        sharpness: How the odds of an intent fall with its gap, on a usual bot. Training starts
            from it; see `decision.confidence`.
    """

    logs: Literal["unused", "all", "requests"]
    instant: bool = False
    fixed_vectors: bool = True
    knows_subjects: bool = False
    judges_clauses: bool = True
    absorbs_examples: bool = False
    combinations: tuple[str, ...] = ("ver",)
    relates_intents: bool = False
    floored: bool = True
    sharpness: float = 7.6


class Method(ABC):
    """Texts are normalised and clipped (see `offscope.data.text`), and may be empty."""

    abilities: ClassVar[Abilities]
    variant: ClassVar[str] = ""  # as in `offscope.methods.VARIANTS`

    @classmethod
    @abstractmethod
    def fit(cls, materials: Materials) -> Fit: ...

    @abstractmethod
    def refit(self, materials: Materials) -> Fit:
        """Fit to other examples, and keep what logs taught this one.

        `materials` has logs only if `abilities.logs` is "requests".
        """

    def amend(self, materials: Materials, intents: Ints) -> Fit | None:
        """A quick `refit` to nearly the same rows, with `vectors` and nothing held out, or None.

        Scores keep their scale. `intents` are the new indexes of this one's, and -1 if one is gone.
        """
        return None

    @abstractmethod
    def score(self, texts: Sequence[str]) -> Scores:
        """Score one or more texts, each on its own. Safe from many threads."""

    @abstractmethod
    def state(self) -> State:
        """All that `restore` needs, on the base install and offline."""

    @classmethod
    @abstractmethod
    def restore(cls, state: State) -> Self: ...

    def remembering(self, vectors: dict[str, Floats]) -> Self:
        """For texts that are scored many times: a copy that keeps their `vectors`, if it can."""
        return self

    def embed(self, texts: Sequence[str]) -> Floats:
        """The vectors of `score`, on every core."""
        return np.vstack(in_chunks(lambda chunk: self.score(chunk).vectors, texts, "Encoding"))

    def embed_documents(self, documents: Documents) -> Floats:
        """The vectors of the passages that it was fitted to, and then of the ruled-out subjects."""
        passages = documents.passages + documents.ruled_out
        return self.embed([clip(normalize(passage.text)) for passage in passages])

    def score_samples(self, phrases: Sequence[str]) -> Scores:
        """`score` for offscope's own sample phrases, whose vectors may be at hand."""
        return self.score(phrases)

    def embed_samples(self, phrases: Sequence[str]) -> Floats:
        """The vectors of `score_samples`."""
        return self.embed(phrases)

    def gaps(self, intents: Floats) -> Floats:
        """From `Scores.intents`, how much lower the scope score would be for each intent alone."""
        return intents.max(axis=1, keepdims=True) - intents

    def score_dialogue(self, turns: Sequence[str], combine: str) -> tuple[Floats, float]:
        """The intent and scope scores of a user's turns, taken as one.

        Here, the mean scores of the dialogue so far, read as one text after each turn.
        """
        so_far = [" ".join(turns[:count])[-MAX_PART_LENGTH:] for count in range(1, len(turns) + 1)]
        found = self.score(so_far)
        return found.intents.mean(axis=0), float(found.scope.mean())

    @classmethod
    def intent_tree(cls, data: TrainingSet) -> IntentTree:
        raise NotImplementedError
