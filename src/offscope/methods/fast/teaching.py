"""Gather what the student learns from, and have `kernel` score it."""

from collections.abc import Sequence

import numpy as np

from offscope.data.text import clip
from offscope.data.training_set import TrainingSet
from offscope.encoders.sentence import SentenceEncoder
from offscope.methods.fast.lexicon import Lexicon
from offscope.methods.fast.student import Table, distil
from offscope.methods.fast.variations import variations
from offscope.methods.protocol import Scorer
from offscope.support.arrays import Floats, Ints
from offscope.support.threads import in_chunks

_EVERY_NTH_WORD = 4
_OWN_SHARE = 4  # a small bot's own rows are repeated until they are about one lesson in this many


class Course:
    def __init__(
        self, data: TrainingSet, lexicon: Lexicon, encoder: SentenceEncoder, seed: int
    ) -> None:
        self._data, self._seed = data, seed
        shared = np.array([*map(encoder.knows_word, lexicon.words)])  # the same for every bot
        words = np.array(lexicon.words, object)
        vectors = (
            encoder.encode_samples(words[shared].tolist()),
            encoder.encode_all(words[~shared].tolist()),
        )
        self._word_vectors = np.vstack(vectors)[np.argsort(np.argsort(~shared, kind="stable"))]
        made_up, made_from = variations(data, lexicon.words, self._word_vectors, seed)
        others = data.negatives + data.logs + lexicon.words[2::_EVERY_NTH_WORD]
        self._texts = [*data.texts, *others, *map(clip, made_up)]
        own = np.repeat(np.arange(len(data.texts))[:, None], 2, axis=1)
        self._sources = np.vstack([own, np.full((len(others), 2), -1), made_from])
        self._counts = lexicon.counts(self._texts)

    def teach(self, teacher: Scorer, without: Ints | Sequence[int] = ()) -> Table:
        """A table that has seen neither the examples `without` nor anything made from them."""

        def targets(texts: Sequence[str]) -> Floats:
            scores = teacher(texts)
            lowered = scores.intents.max(axis=1) - scores.scope  # by likeness to negatives
            return (scores.intents - lowered[:, None]).astype(np.float16)

        rows = np.flatnonzero(~np.isin(self._sources, without).any(axis=1))
        own = rows[rows < len(self._data.texts) + len(self._data.negatives)]
        lessons = np.concatenate([rows, np.tile(own, max(1, len(rows) // len(own) // _OWN_SHARE))])
        scores = np.vstack(in_chunks(targets, self._texts, "Asking the teacher"))
        return distil(self._counts, scores, lessons, self._word_vectors, self._seed)
