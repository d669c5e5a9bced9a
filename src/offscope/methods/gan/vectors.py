"""Pretrained word vectors: the sentence encoder's view of each word alone, or a .vec file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from offscope.data.text import normalize
from offscope.encoders.sentence import SentenceEncoder
from offscope.errors import DataError
from offscope.methods.gan.words import to_words
from offscope.methods.protocol import Materials
from offscope.support.arrays import Floats
from offscope.support.progress import track
from offscope.support.state import State

_COMMON_WORDS = 100_000  # .vec files list words by frequency; these stay for unseen messages
_STRANGERS = 3000


@dataclass
class WordVectors:
    """Words, commonest first. With an encoder, others are encoded; without, zeros."""

    words: list[str]
    table: Floats
    encoder: SentenceEncoder | None = None

    def __post_init__(self) -> None:
        self._rows = {word: row for row, word in enumerate(self.words)}

    def __call__(self, words: Sequence[str]) -> Floats:
        rows = np.array([self._rows.get(word, -1) for word in words], dtype=int)
        vectors = np.zeros((len(words), self.table.shape[1]), np.float32)
        vectors[rows >= 0] = self.table[rows[rows >= 0]]
        if self.encoder and (unseen := np.flatnonzero(rows < 0)).size:
            vectors[unseen] = self.encoder.encode([words[row] for row in unseen.tolist()])
        return vectors

    def state(self) -> State:
        parts = {"encoder": self.encoder.state()} if self.encoder else {}
        return State({"words": self.words}, {"table": self.table}, parts=parts)

    @classmethod
    def restore(cls, state: State) -> Self:
        encoder = SentenceEncoder.restore(state.parts["encoder"]) if state.parts else None
        return cls(state.values["words"], state.arrays["table"], encoder)


class Pretrained(NamedTuple):
    """`strangers` are the vectors of words picked at random from the whole language."""

    vectors: WordVectors
    strangers: Floats


def load_pretrained(materials: Materials) -> Pretrained:
    """The vectors that the settings ask for. They list the examples' words, never the logs'."""
    counts = Counter(chain(*map(to_words, materials.data.texts)))
    words = [word for word, _ in counts.most_common()]
    if path := materials.settings.vectors:
        return with_strangers(WordVectors(*read_vec(path, set(words))))
    encoder = materials.encoder.plain
    return with_strangers(WordVectors(words, encoder.encode_all(words).astype(np.float16), encoder))


def with_strangers(vectors: WordVectors) -> Pretrained:
    random = np.random.default_rng(0)
    if not vectors.encoder:
        return Pretrained(vectors, random.choice(vectors.table, _STRANGERS))
    strangers = random.choice(vectors.encoder.whole_words(), _STRANGERS).tolist()
    return Pretrained(vectors, vectors.encoder.encode_samples(strangers))


def read_vec(path: Path, wanted: set[str]) -> tuple[list[str], Floats]:
    """The commonest words of a fastText text file, and `wanted` wherever they stand in it."""
    cure = "A .vec file has the line 'COUNT WIDTH', then on each line a word and WIDTH numbers."
    vectors: dict[str, Floats] = {}
    number = 1
    with path.open(encoding="utf-8-sig", errors="replace", newline="\n") as file:
        try:
            count, width = map(int, file.readline(100).split())
            if width < 1:
                raise ValueError
            for line in track(file, "Reading word vectors", count):
                number += 1
                spelling, _, numbers = line.partition(" ")
                word = normalize(spelling) or spelling.strip()
                if not word or word in vectors:
                    continue
                if word in wanted or len(vectors) < _COMMON_WORDS:
                    vectors[word] = np.array(numbers.split(), np.float32).reshape(width)
                    if not (np.abs(vectors[word]) < np.finfo(np.float16).max).all():
                        raise ValueError
        except ValueError:
            raise DataError(f"Cannot read line {number} of {path}. {cure}") from None
    if not vectors.keys() & wanted:
        raise DataError(f"{path} has no word of the examples. Use vectors of their language.")
    return list(vectors), np.array(list(vectors.values()), np.float16)
