"""Fitting heads to a training set that is encoded once."""

import numpy as np

from offscope.arrays import Floats, Ints
from offscope.context.forms import follow_up_shares
from offscope.data.training_set import TrainingSet
from offscope.encoders.sentence import SentenceEncoder
from offscope.encoders.words import WordFeatures
from offscope.methods.kernel.features import Features
from offscope.methods.kernel.head import Head
from offscope.methods.kernel.logs import crowds, sift
from offscope.text import MAX_PART_LENGTH

_WORD_WEIGHTS = 10_000_000  # terms × intents
_FEWEST_TERMS = 30_000
_FEWEST_ROWS = 20
_SURELY_FOLLOW_UP = 0.7
_YARDSTICK_ROWS = 1500
_NEGATIVE_WEIGHT = 0.4
_TRUSTED_NEGATIVE_WEIGHT = 1.2


class Learner:
    def __init__(self, data: TrainingSet, vectors: Floats, seed: int) -> None:
        """`vectors` has a row for each of `data.texts`, then for each of `data.negatives`."""
        texts = data.texts + data.negatives
        limit = max(_WORD_WEIGHTS // len(data.intents), _FEWEST_TERMS)
        self.words = WordFeatures.fit(texts, data.logs, limit)
        self.features = Features(vectors, self.words.encode(texts))
        self._data, self._seed = data, seed
        self._negative = len(data.intents)
        self._labels = np.concatenate([data.labels, [self._negative] * len(data.negatives)])
        self._labels = self._labels.astype(int)
        self._negative_weight = _NEGATIVE_WEIGHT

    def head(self, without: Ints | None = None) -> Head:
        """A head fitted to everything but the examples `without`."""
        rows = np.delete(np.arange(len(self._labels)), [] if without is None else without)
        return Head.fit(
            self.features[rows],
            self._labels[rows],
            len(self._data.intents),
            self.words.is_word(),
            self._negative_weight,
            self._seed,
        )

    def learn_from_logs(self, encoder: SentenceEncoder, unseen: Ints) -> tuple[str, float]:
        """Add crowds of log lines as negatives and as examples.

        `unseen` are examples that the encoder was not tuned on. Returns a report for the owner,
        and `Fit.strictness`.
        """
        known = {*self._data.texts, *self._data.negatives}
        lines = [line[:MAX_PART_LENGTH] for line in self._data.logs if line not in known]
        if len(lines) < _FEWEST_ROWS or len(unseen) < _FEWEST_ROWS:
            return f"The logs were not used: that takes {_FEWEST_ROWS} new lines and examples.", 1.0
        logs = Features(encoder.encode_all(lines), self.words.encode(lines))
        scores = self.head().score(logs)
        held, held_scores = self._yardstick(unseen)
        examples = self.features[: len(self._data.texts)]
        found = sift(logs, scores.scope, examples, held, held_scores, self._seed)
        labels = np.where(found.negative, self._negative, scores.intents.argmax(axis=1))
        # "yes" scores low alone, but it is not out of scope.
        follow_up = follow_up_shares(lines, logs.vectors, encoder.encode) > _SURELY_FOLLOW_UP
        negative = found.negative & ~follow_up
        kept = negative | found.positive
        added = {
            label: crowds(logs, kept & (labels == label), self._seed) for label in np.unique(labels)
        }
        self.features = Features.stack([self.features, *added.values()])
        added_labels = np.repeat(list(added), [len(rows) for rows in added.values()])
        self._labels = np.concatenate([self._labels, added_labels])
        self._negative_weight += found.trust * (_TRUSTED_NEGATIVE_WEIGHT - _NEGATIVE_WEIGHT)
        report = (
            f"Of {len(lines):,} distinct new log lines, {negative.sum():,} ({negative.mean():.0%}) "
            f"look out of scope, and {found.positive.sum():,} widened the intents."
        )
        if found.trust < 0.5:
            report += " The logs score unlike the examples, so only the clearest cases were taken."
        return report, found.strictness

    def _yardstick(self, unseen: Ints) -> tuple[Ints, Floats]:
        """Examples drawn one by one, as log lines are, and their scores when held out."""
        held = np.random.default_rng(self._seed).permutation(unseen)[:_YARDSTICK_ROWS]
        folds = np.array_split(held, min(len(held), -(-10 * len(held) // len(self._data.texts))))
        scores = []
        for fold in folds:
            spare = np.delete(self._data.labels, fold)
            removable = fold[np.isin(self._data.labels[fold], spare)]  # no intent may vanish
            scores.append(self.head(removable).score(self.features[fold]).scope)
        return held, np.concatenate(scores)
