"""What a method must do. Calibration, long text, history and storage are built on this alone."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, Self

from offscope.data.training_set import TrainingSet
from offscope.methods.settings import Settings
from offscope.support.arrays import Floats, Ints
from offscope.support.state import State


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


class HeldOut(NamedTuple):
    """Rows of the training set, and a scorer that was fitted without them."""

    rows: Ints
    score: Scorer


@dataclass
class Fit:
    """The outcome of training.

    Attributes:
        held_out: What the threshold is set from; read once. `TrainingSet.splits` gives the rows.
        notes: Findings for the owner, in plain sentences.
        vectors: Those of `texts + negatives`, if training has them at hand.
        strictness: How many times more of the logs' in-scope messages than of the held-out
            examples a threshold rejects.
    """

    method: "Method"
    held_out: Iterable[HeldOut]
    notes: list[str] = field(default_factory=list)
    vectors: Floats | None = None
    strictness: float = 1.0


class Method(Protocol):
    """A method may also have `refit(data, settings) -> Fit`, to train again from its own parts,
    and `most_threads`, if more do not speed up `score`.
    """

    @classmethod
    def fit(cls, data: TrainingSet, settings: Settings) -> Fit: ...

    def score(self, texts: Sequence[str]) -> Scores:
        """Score one or more normalised texts, each on its own. Safe from many threads.

        Texts have at most `offscope.data.text.MAX_PART_LENGTH` characters, and may be empty.
        """

    def state(self) -> State:
        """All that `restore` needs, on the base install and offline."""

    @classmethod
    def restore(cls, state: State) -> Self: ...
