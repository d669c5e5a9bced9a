"""The documents as vectors, and the signals that say how far a message lies within them.

An *entry* is a passage or, where there are few, also a sentence or an item of the prompt. Cosines
are taken around the mean of unrelated requests, which makes encoders alike. Each entry's is lowered
by how close such requests come to it, so that a bland sentence attracts nothing. The signals are:

    density    log(mean(exp(20 · cosine))) / 20 over the entries. Unlike the nearest entry's cosine,
               it does not grow with the size of the documents
    known      the share of the message that is in the documents' words
    everyday   the share that is in common words which the documents never use
    general    the density among requests to a general chatbot that the documents do not cover

and two that are the same for every message, and so move the threshold from app to app:

    size       the logarithm of the number of entries, up to a few hundred. Small documents leave
               more unsaid, so real questions lie farther from them
    reach      how well one unrelated request in ten matches the documents
"""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from offscope.data.documents.records import Documents, Passage
from offscope.data.documents.sentences import sentences
from offscope.data.text import clip, normalize, split_words
from offscope.encoders.int8_rows import Int8Rows
from offscope.encoders.sentence import SentenceEncoder
from offscope.methods.documents.vocabulary import (
    Vocabulary,
    is_general,
    requests_like,
    sample_of,
)
from offscope.support.arrays import Floats, unit_rows
from offscope.support.state import State

SIGNALS = "density", "known", "everyday", "general", "size", "reach"

_SHARPNESS = 20  # 14 to 30 do about as well on the apps of `fitting/documents.py`
_FEW_PASSAGES = 200
_COVERED = 0.5  # the cosine from which a request is one that the documents are about
_FULL_SIZE = 400
_KNOWN_PER_DENSITY = 0.1  # as in the fitted weights
_COSINES_AT_ONCE = 1_000_000
_ITEM_END = re.compile(r"[,;:.] |[、。，；]| and | or ")


class Match(NamedTuple):
    """Messages against the library.

    Attributes:
        topics: (n, topics), the cosine to the nearest entry of each.
        signals: (n, SIGNALS).
        ruled_out: (n,), the cosine to the nearest subject that the prompt rules out, or -1.
            It is 1 if the message names one in the prompt's own words.
    """

    topics: Floats
    signals: Floats
    ruled_out: Floats


class Library:
    def __init__(self, state: State) -> None:
        self._state, self._arrays = state, state.arrays
        self.topics: list[str] = state.values["topics"]
        self._entries = Int8Rows.restore(state.parts["entries"])
        self._general = Int8Rows.restore(state.parts["general"])
        self._vocabulary = Vocabulary(**state.values["vocabulary"])

    @classmethod
    def build(cls, documents: Documents, encoder: SentenceEncoder) -> Self:
        passages, topics = documents.passages, documents.topics
        numbers = {topic: number for number, topic in enumerate(topics)}
        cut = len(passages) <= _FEW_PASSAGES
        keys = sorted({(numbers[p.topic], text) for p in passages for text in _entries(p, cut)})
        places = {key: row for row, key in enumerate(keys)}
        words = [*(text for _, text in keys), *map(normalize, {p.heading for p in passages})]
        requests = requests_like(words)
        sample = sample_of(requests)
        unrelated = encoder.encode_samples(sample)
        centre = unrelated.mean(axis=0)
        vectors = encoder.encode_all([text for _, text in keys]) - centre
        lengths = np.linalg.norm(vectors, axis=1)
        vectors /= lengths[:, None]
        ruled_out = [as_read(subject) for subject in documents.ruled_out]
        entries = Int8Rows.of(vectors)
        unrelated = unit_rows(unrelated - centre)
        nearest = np.concatenate([c.max(axis=1) for _, c in cosines_to(entries, unrelated)])
        # The farthest tenth count as uncovered, however broad the documents are.
        uncovered = nearest <= max(_COVERED, np.quantile(nearest, 0.1))
        general = Int8Rows.of(unrelated[uncovered & np.array([*map(is_general, sample)])])
        values: dict[str, Any] = {
            "topics": topics,
            "digest": _digest(documents),
            "vocabulary": vars(Vocabulary.fit(words, requests)),
            "ruled_out": sorted(_phrases(ruled_out, words)),
            "reach": 0.0,
        }
        arrays = {
            "centre": centre,
            "mean": unit_rows(vectors.mean(axis=0)),
            "lengths": lengths,
            "blandness": _blandness(entries, unrelated[uncovered]),
            "topic_rows": np.unique([topic for topic, _ in keys], return_index=True)[1],
            "passage_rows": np.array([places[numbers[p.topic], as_read(p)] for p in passages]),
            "ruled_out": encoder.encode(ruled_out) if ruled_out else vectors[:0],
        }
        parts = {"entries": entries.state(), "general": general.state()}
        library = cls(State(values, arrays, parts=parts))
        density, known = library.match(sample, unrelated).signals.T[:2]
        values["reach"] = round(float(np.quantile(density + _KNOWN_PER_DENSITY * known, 0.9)), 4)
        return library

    def updated(self, documents: Documents, encoder: SentenceEncoder) -> Self:
        """Itself, unless the owner has since removed or renamed a topic."""
        same = _digest(documents) == self._state.values["digest"]
        return self if same else self.build(documents, encoder)

    def centred(self, vectors: Floats) -> Floats:
        return unit_rows(vectors - self._arrays["centre"])

    def match(self, texts: Sequence[str], centred: Floats) -> Match:
        topics = np.empty((len(texts), len(self.topics)), np.float32)
        signals = np.empty((len(texts), len(SIGNALS)), np.float32)
        for rows, cosines in cosines_to(self._entries, centred):
            cosines -= self._arrays["blandness"]
            topics[rows] = np.maximum.reduceat(cosines, self._arrays["topic_rows"], axis=1)
            signals[rows, 0] = _density(cosines)
        signals[:, 1:3] = self._vocabulary.shares(texts)
        signals[:, 3] = _density(self._general.products(centred))
        signals[:, 4] = np.log(min(len(self._entries), _FULL_SIZE)) / 10
        signals[:, 5] = self._state.values["reach"]
        # "Petrol mowers" must not rule out all that is said about mowers.
        subjects, mean = self.centred(self._arrays["ruled_out"]), self._arrays["mean"]
        subjects = unit_rows(subjects - np.outer(np.maximum(subjects @ mean, 0), mean))
        ruled_out = (centred @ subjects.T).max(axis=1, initial=-1)
        if phrases := self._state.values["ruled_out"]:
            ruled_out[[any(phrase in _singular(text) for phrase in phrases) for text in texts]] = 1
        return Match(topics, signals, ruled_out)

    def nearest_entries(self, centred: Floats) -> Floats:
        """The centred vectors of the entries that are nearest to some of `centred`."""
        rows = [cosines.argmax(axis=1) for _, cosines in cosines_to(self._entries, centred)]
        return self._entries.vectors()[np.unique(np.concatenate(rows))]

    def vectors(self) -> Floats:
        """What the encoder gave for the passages, and then for the ruled-out subjects."""
        arrays, rows = self._arrays, self._arrays["passage_rows"]
        passages = self._entries.vectors()[rows] * arrays["lengths"][rows, None] + arrays["centre"]
        return np.vstack([passages, arrays["ruled_out"]])

    def state(self) -> State:
        return self._state


def as_read(passage: Passage) -> str:
    return clip(normalize(passage.text))


def _digest(documents: Documents) -> str:
    topics = json.dumps([passage.topic for passage in documents.passages])
    return hashlib.sha256(topics.encode()).hexdigest()


def _entries(passage: Passage, cut: bool) -> set[str]:
    """A question is about one thing. Large documents have a passage on each; small ones do not."""
    pieces = list(sentences(passage.text)) if cut else []
    if passage.kind == "prompt":
        pieces += [item for sentence in pieces for item in _ITEM_END.split(sentence)]
    return {as_read(passage), *filter(None, map(normalize, pieces))}


def _phrases(subjects: Sequence[str], entries: Sequence[str]) -> set[str]:
    """The `subjects` that a message rules itself out by naming.

    One word has other uses, as "sports" in "sports equipment". So has a phrase of the documents.
    """
    phrases = {_singular(subject) for subject in subjects if len(split_words(subject)) > 1}
    written = "".join(map(_singular, entries)) if phrases else ""
    return {phrase for phrase in phrases if phrase not in written}


def _singular(text: str) -> str:
    return "".join(f" {word.removesuffix('s')}" for word in split_words(text)) + " "


def cosines_to(entries: Int8Rows, vectors: Floats) -> Iterator[tuple[slice, Floats]]:
    step = 1 + _COSINES_AT_ONCE // len(entries)
    for start in range(0, len(vectors), step):
        rows = slice(start, start + step)
        yield rows, entries.products(vectors[rows])


def _density(cosines: Floats) -> Floats:
    """By row. It overwrites `cosines`."""
    cosines *= _SHARPNESS
    return np.log(np.exp(cosines, out=cosines).mean(axis=1)) / _SHARPNESS


def _blandness(entries: Int8Rows, requests: Floats) -> Floats:
    """The density of unrelated `requests` at each entry, less the mean of that."""
    total = sum(np.exp(_SHARPNESS * c).sum(axis=0) for _, c in cosines_to(entries, requests))
    density = np.log(total) / _SHARPNESS
    return (density - density.mean()).astype(np.float32)
