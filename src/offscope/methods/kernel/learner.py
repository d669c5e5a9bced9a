"""Fitting heads to a training set that is encoded once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from offscope.data.text import MAX_PART_LENGTH
from offscope.data.training_set import TrainingSet
from offscope.encoders.sentence import SentenceEncoder
from offscope.encoders.spelling import Speller
from offscope.encoders.words import WordFeatures
from offscope.methods.kernel.features import Features
from offscope.methods.kernel.head import Head
from offscope.methods.kernel.logs import crowds, sift
from offscope.methods.protocol import Scores
from offscope.reading.forms import follow_up_shares, sample_phrases
from offscope.support.arrays import Floats, Ints

_MOST_WORD_WEIGHTS = 10_000_000  # terms × intents
_FEWEST_TERMS = 30_000
# Denser examples bear a narrower kernel, and make a word that is missing from them mean more.
_INTENT_SIZES = 100, 300, 800
_SHARPNESSES = 5.25, 7, 10
_WORD_WEIGHTS = 0.25, 0.5, 0.5
_FEWEST_ROWS = 20
_YARDSTICK_ROWS = 1500
_NEGATIVE_WEIGHT = 0.4
_NEGATIVE_WEIGHTS_BY_TRUST = 0.7, 1.2


@dataclass(frozen=True)
class LabelledLogs:
    """`labels` index the intents, or one past them for a negative. See also `Findings`."""

    lines: list[str]
    labels: Ints
    note: str
    trust: float = 0.0
    strictness: float = 1.0


class Learner:
    """Attributes:
    features: Those of the examples, the negatives, sample noise, and then crowds of log lines.
    """

    def __init__(self, data: TrainingSet, encoder: SentenceEncoder, seed: int) -> None:
        texts = data.texts + data.negatives
        self.speller = Speller.fit(texts, encoder.knows_word)
        self._data = replace(data, logs=sorted(set(map(self.speller.mend, data.logs))))
        self._encoder, self._seed = encoder, seed
        limit = max(_MOST_WORD_WEIGHTS // len(data.intents), _FEWEST_TERMS)
        # One intent is usually unlabeled lines, on any number of subjects.
        per_intent = np.sum(~data.follow_up) / len(data.intents) if len(data.intents) > 1 else 0
        self._sharpness, weight = (
            float(np.interp(per_intent, _INTENT_SIZES, values))
            for values in (_SHARPNESSES, _WORD_WEIGHTS)
        )
        self.words = WordFeatures.fit(texts, self._data.logs, limit, weight)
        # A multilingual encoder puts keyboard noise close to every short example.
        noise = sorted(set(sample_phrases("noise")) - set(texts))
        self.features = self.encode(texts + noise)
        self._negative = len(data.intents)
        self._labels = np.pad(
            data.labels, (0, len(data.negatives + noise)), constant_values=self._negative
        )
        self._negative_weight = _NEGATIVE_WEIGHT
        # "Yes, at six" fits any intent and would blur them all. It stays only where an intent
        # has too few openers to do without.
        opens = np.unique(np.column_stack([data.labels, data.folds])[~data.follow_up], axis=0)
        folds_opened = np.bincount(opens[:, 0], minlength=len(data.intents))
        self._follow_ups = np.flatnonzero(data.follow_up & (folds_opened[data.labels] > 2))

    def encode(self, texts: Sequence[str]) -> Features:
        parts = [text[:MAX_PART_LENGTH] for text in texts]
        return Features(self._encoder.encode_all(parts), self.words.encode(parts), self._sharpness)

    def head(self, without: Ints | None = None) -> Head:
        """A head fitted to everything but the examples `without`."""
        left_out = self._follow_ups if without is None else np.union1d(self._follow_ups, without)
        rows = np.delete(np.arange(len(self._labels)), left_out)
        return Head.fit(
            self.features[rows],
            self._labels[rows],
            len(self._data.intents),
            self.words.is_word(),
            self._negative_weight,
            self._seed,
        )

    def score(self, features: Features, without: Ints | None = None) -> Scores:
        return self.head(without).score(features.vectors, features.words)

    def label_logs(self) -> LabelledLogs:
        """The log lines whose label is clear enough to learn from."""
        known = {*self._data.texts, *self._data.negatives}
        lines = [line[:MAX_PART_LENGTH] for line in self._data.logs if line not in known]
        openers = np.flatnonzero(~self._data.follow_up & (self._data.folds >= 0))
        if min(len(lines), len(openers)) < _FEWEST_ROWS:
            note = f"The logs were not used: that takes {_FEWEST_ROWS} new lines and examples."
            return LabelledLogs([], np.zeros(0, int), note)
        logs = self.encode(lines)
        scores = self.score(logs)
        examples = self.features[: len(self._data.texts)]
        follow_up = follow_up_shares(lines, logs.vectors, self._encoder.encode)
        found = sift(logs, scores.scope, follow_up, examples, *self._yardstick(openers), self._seed)
        negative = found.negative
        note = (
            f"Of {len(lines):,} distinct new log lines, {negative.sum():,} ({negative.mean():.0%}) "
            f"look out of scope, and {found.positive.sum():,} widened the intents."
        )
        if found.trust < 0.5:
            note += " The logs are unlike the examples, so only the clearest cases were taken."
        rows = np.flatnonzero(negative | found.positive)
        labels = np.where(negative, self._negative, scores.intents.argmax(axis=1))[rows]
        return LabelledLogs([lines[r] for r in rows], labels, note, found.trust, found.strictness)

    def add_logs(self, logs: LabelledLogs) -> None:
        """Learn from crowds of the lines, as further examples and negatives."""
        if not logs.lines:
            return
        features = self.encode(logs.lines)
        labels = np.unique(logs.labels)
        added = [crowds(features, logs.labels == label, self._seed) for label in labels]
        self.features = Features.stack([self.features, *added])
        self._labels = np.concatenate([self._labels, labels.repeat([len(rows) for rows in added])])
        if self._negative in labels:
            self._negative_weight = float(np.interp(logs.trust, [0, 1], _NEGATIVE_WEIGHTS_BY_TRUST))

    def _yardstick(self, rows: Ints) -> tuple[Ints, Floats]:
        """Examples drawn one by one, as log lines are, and their scores when held out."""
        held = np.random.default_rng(self._seed).permutation(rows)[:_YARDSTICK_ROWS]
        folds = np.array_split(held, min(len(held), -(-10 * len(held) // len(self._data.texts))))
        scores = [self.score(self.features[fold], self._data.spare(fold)).scope for fold in folds]
        return held, np.concatenate(scores)
