"""What logs taught, in a form that may be saved: means of several similar lines."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from offscope.data.examples import CROWD
from offscope.data.training_set import TrainingSet
from offscope.encoders.sentence import SentenceEncoder
from offscope.encoders.words import WordFeatures, count_terms
from offscope.methods.protocol import MinedLogs
from offscope.support.arrays import Floats, Ints, unit_rows
from offscope.support.clustering import split_by_size
from offscope.support.state import State

_CLAIMING_SHARE = 0.25  # of the examples, which lie further than that from their nearest sibling
_SIBLINGS_MEASURED = 500


@dataclass(frozen=True)
class Crowds:
    """Each row is the mean of `CROWD` or more lines. No line is in two, so none can be solved for.

    Attributes:
        words: (crowds, terms), as `terms` encodes them.
        intents: Each crowd's intent; None for a negative.
        trust: See `MinedLogs`.
    """

    vectors: Floats
    words: sparse.csr_array
    terms: WordFeatures
    intents: list[str | None]
    trust: float

    @classmethod
    def gather(
        cls, mined: MinedLogs, data: TrainingSet, encoder: SentenceEncoder, seed: int
    ) -> Self | None:
        vectors = encoder.encode_all(mined.lines)
        groups = [
            rows[group]
            for rows in (np.flatnonzero(mined.labels == label) for label in np.unique(mined.labels))
            if len(rows) >= CROWD
            for group in split_by_size(vectors[rows], 2 * CROWD - 1, seed)
        ]
        if not groups:
            return None
        sizes = np.array([len(group) for group in groups])
        parts = np.repeat(1 / sizes, sizes), np.concatenate(groups), np.cumsum([0, *sizes])
        means = sparse.csr_array(parts, shape=(len(groups), len(vectors)), dtype=np.float32)
        public = count_terms(data.texts + data.negatives).keys() | common_terms(data.logs)
        terms = WordFeatures(sorted(count_terms(mined.lines).keys() & public), weight=1)
        words = terms.encode(mined.lines)
        # Terms that only one line of a crowd has would spell that line out.
        shared = (means > 0).astype(np.float32) @ (words > 0).astype(np.float32) > 1
        names = [*data.intents, None]
        intents = [names[mined.labels[group[0]]] for group in groups]
        crowds = unit_rows(means @ vectors), (means @ words).multiply(shared).tocsr()
        return cls(*crowds, terms, intents, mined.trust)._tidied()

    def term_counts(self) -> Counter[str]:
        """In how many crowds each term stands."""
        counts = np.bincount(self.words.indices, minlength=self.words.shape[1])
        return Counter(dict(zip(self.terms.vocabulary, counts.tolist(), strict=True)))

    def labels(self, intents: list[str]) -> Ints:
        """Each crowd's index in `intents`, or one past them for a negative."""
        numbers = {name: number for number, name in enumerate([*intents, None])}
        return np.array([numbers[name] for name in self.intents])

    def still_true(self, data: TrainingSet, vectors: Floats, new_rows: Ints) -> "Crowds | None":
        """Without the crowds whose intent is gone, or that a new row claims for another label.

        The owner's word beats a guess from logs: a subject that was found out of scope may have
        become an intent. `vectors` are those of `data.texts + data.negatives`.
        """
        names = np.array([*data.intents, None])
        owners = np.pad(data.labels, (0, len(data.negatives)), constant_values=len(data.intents))
        kept = np.array([name is None or name in data.intents for name in self.intents])
        if len(new_rows):
            closeness = self.vectors @ vectors.T
            nearest = closeness.argmax(axis=1)
            kept &= ~(
                np.isin(nearest, new_rows)
                & (names[owners[nearest]] != np.array(self.intents))
                & (closeness.max(axis=1) >= _sibling_cosine(vectors, owners))
            )
        rows = np.flatnonzero(kept)
        if not len(rows):
            return None
        intents = [self.intents[row] for row in rows]
        left = replace(self, vectors=self.vectors[rows], words=self.words[rows], intents=intents)
        return left._tidied()

    def _tidied(self) -> Self:
        """With no unused term, and with vectors as they are saved."""
        self.words.eliminate_zeros()
        used = np.unique(self.words.indices)
        terms = WordFeatures([self.terms.vocabulary[column] for column in used], weight=1)
        vectors = self.vectors.astype(np.float16).astype(np.float32)
        return replace(self, vectors=vectors, words=self.words[:, used], terms=terms)

    def state(self) -> State:
        words = {name: getattr(self.words, name) for name in ("data", "indices", "indptr")}
        values = {"terms": self.terms.vocabulary, "intents": self.intents, "trust": self.trust}
        return State(values, {"vectors": self.vectors.astype(np.float16), **words})

    @classmethod
    def restore(cls, state: State) -> Self:
        arrays, values = state.arrays, state.values
        shape = len(values["intents"]), len(values["terms"])
        words = sparse.csr_array((arrays["data"], arrays["indices"], arrays["indptr"]), shape=shape)
        terms = WordFeatures(values["terms"], weight=1)
        vectors = arrays["vectors"].astype(np.float32)
        return cls(vectors, words, terms, values["intents"], values["trust"])


def common_terms(logs: list[str]) -> dict[str, int]:
    """The terms that enough log lines share for a model to hold them, with their counts."""
    return {term: count for term, count in count_terms(logs).items() if count >= CROWD}


def _sibling_cosine(vectors: Floats, labels: Ints) -> float:
    """A cosine that most rows reach with the nearest other row of their label."""
    rows = np.arange(len(vectors))[:: 1 + len(vectors) // _SIBLINGS_MEASURED]
    closeness = np.where(labels[rows, None] == labels, vectors[rows] @ vectors.T, 0)
    closeness[np.arange(len(rows)), rows] = 0
    return float(np.quantile(closeness.max(axis=1), _CLAIMING_SHARE))
