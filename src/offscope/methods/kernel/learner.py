"""Fitting heads to a training set that is encoded once."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from offscope.data.samples import sample_phrases
from offscope.data.training_set import TrainingSet
from offscope.encoders.checkpoint import ENGLISH
from offscope.encoders.language import minor_languages
from offscope.encoders.sentence import SentenceEncoder
from offscope.encoders.words import WordFeatures
from offscope.methods.kernel.background import background
from offscope.methods.kernel.features import Features, Featurizer
from offscope.methods.kernel.head import SIGNALS, Earlier, Head
from offscope.methods.kernel.scope import Scope
from offscope.support.arrays import Floats, Ints
from offscope.support.progress import track

_MOST_WORD_WEIGHTS = 10_000_000  # terms × intents
_FEWEST_TERMS = 30_000
# Denser examples bear a narrower kernel. `fitting/scope.py` shows what other values cost.
INTENT_SIZES, SHARPNESSES, WORD_WEIGHTS = (30, 100), (3.0, 6.5), (0.6, 0.25)


class Learner:
    """Attributes:
    features: Those of the examples, the negatives, and then sample phrases that serve as negatives.
    held: The examples that each of `folds` was fitted without.
    """

    def __init__(
        self,
        data: TrainingSet,
        encoder: SentenceEncoder,
        seed: int,
        unseen: Ints | None = None,
        like: Featurizer | None = None,
    ) -> None:
        """If the encoder was tuned on the examples, `unseen` are the rows that it never saw.

        The kernel suits the examples, unless it is to be `like` another.
        """
        texts = data.texts + data.negatives
        self.data, self._encoder, self._seed = data, encoder, seed
        self.held = [held for _, held in data.splits()] if unseen is None else [unseen]
        # One intent is usually unlabeled lines, on any number of subjects.
        per_intent = np.sum(~data.follow_up) / len(data.intents) if len(data.intents) > 1 else 0
        sharpness, weight = (
            float(np.interp(per_intent, INTENT_SIZES, values))
            for values in (SHARPNESSES, WORD_WEIGHTS)
        )
        limit = max(_MOST_WORD_WEIGHTS // len(data.intents), _FEWEST_TERMS)
        if like:
            weight, sharpness, spread = like.words.weight, like.sharpness, like.spread
        else:
            phrases = sample_phrases("general", "service", most=100)
            centre = encoder.encode_samples(phrases).mean(axis=0)
            spread = float(1 - centre @ centre)
        known = dict(like.samples) if like else {}

        def encode_samples(phrases: Sequence[str]) -> Floats:
            if new := [phrase for phrase in phrases if phrase not in known]:
                known.update(zip(new, encoder.encode_samples(new), strict=True))
            return np.array([known[phrase] for phrase in phrases])

        vectors = encoder.encode_all(texts)
        # The multilingual encoder sets general requests apart by itself, except by their language.
        languages = ["en"] if encoder.name == ENGLISH else sorted(minor_languages(data.texts))
        phrases = background(languages, vectors[: len(data.texts)], encode_samples)
        samples = sorted(set(phrases) - set(texts))
        vectors = np.vstack([vectors, encode_samples(samples)])
        words = WordFeatures.fit(texts, limit, weight)
        self.featurizer = Featurizer(words, sharpness, spread, known)
        self.features = self.featurizer.features(texts + samples, vectors)
        self._labels = np.pad(
            data.labels, (0, len(data.negatives + samples)), constant_values=len(data.intents)
        )
        self._labels[len(data.texts) : len(texts)] += 1
        # "Yes, at six" fits any intent and would blur them all. It stays only where an intent
        # has too few openers to do without.
        opens = np.unique(np.column_stack([data.labels, data.folds])[~data.follow_up], axis=0)
        folds_opened = np.bincount(opens[:, 0], minlength=len(data.intents))
        self._follow_ups = np.flatnonzero(data.follow_up & (folds_opened[data.labels] > 2))

    def encode(self, texts: Sequence[str]) -> Features:
        return self.featurizer.features(texts, self._encoder.encode_all(texts))

    def head(self, without: Ints | None = None, earlier: Earlier | None = None) -> Head:
        """A head fitted to all but the examples `without`."""
        left_out = self._follow_ups if without is None else np.union1d(self._follow_ups, without)
        rows = np.delete(np.arange(len(self._labels)), left_out)
        intents = len(self.data.intents)
        return Head.fit(self.features[rows], self._labels[rows], intents, self._seed, earlier)

    def share_of(self, fold: int, count: int) -> Ints:
        """Which of `count` negatives or log lines a fold is without: a fifth at most."""
        return np.arange(fold, count, max(len(self.held), 5))

    @cached_property
    def folds(self) -> list[Head]:
        first, count = len(self.data.texts), len(self.data.negatives)
        return [
            self.head(without=np.append(rows, first + self.share_of(fold, count)))
            for fold, rows in enumerate(track(self.held, "Holding out"))
        ]

    @cached_property
    def held_out_signals(self) -> Floats:
        """Of the examples that open a conversation."""
        openers = (rows[~self.data.follow_up[rows]] for rows in self.held)
        found = [
            h.read(self.features[rows])[1] for h, rows in zip(self.folds, openers, strict=True)
        ]
        return np.vstack([np.zeros((0, len(SIGNALS))), *found])

    def scope(self) -> Scope:
        return Scope.fit(len(self.data.intents), self.held_out_signals)
