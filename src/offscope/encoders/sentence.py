"""Sentence vectors on ONNX Runtime."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
from tokenizers import Tokenizer

from offscope.encoders.bert_graph import float_graph, int8_graph, pack
from offscope.encoders.checkpoint import Checkpoint
from offscope.encoders.onnx_graph import open_session
from offscope.support.arrays import Floats
from offscope.support.state import State
from offscope.support.threads import in_chunks

_BATCH_TOKENS = 256  # keeps a layer's activations in the processor's cache
_PROBE_TEXTS = 100
_WORD_MARKS = "▁Ġ"


class SentenceEncoder:
    """Turns texts into vectors of length 1. Safe from many threads."""

    def __init__(self, name: str, graph: bytes, tokenizer: bytes, max_tokens: int) -> None:
        self.name = name
        self._state = State(
            values={"name": name, "max_tokens": max_tokens},
            files={"encoder.onnx": graph, "tokenizer.json": tokenizer},
        )
        self._session = open_session(graph)
        self._tokenizer = open_tokenizer(tokenizer.decode(), max_tokens)

    @classmethod
    def quantized(cls, checkpoint: Checkpoint, texts: Sequence[str]) -> Self:
        """The int8 encoder, with scales set on a sample of `texts` and on random tokens."""
        tokenizer = open_tokenizer(checkpoint.tokenizer, checkpoint.max_tokens)
        random = np.random.default_rng(0)
        sample = sorted(texts)[:: -(-len(texts) // _PROBE_TEXTS)]
        sequences = [tokenizer.encode(text).ids for text in sample]
        start, end = tokenizer.encode("").ids
        for length in (*range(12), *range(12), 30, 60):
            common_tokens = random.integers(0, tokenizer.get_vocab_size() // 4, length)
            sequences.append([start, *common_tokens, end])
        probes = [pack([sequences[row] for row in rows]) for rows in _batches(sequences)]
        return cls._from_graph(checkpoint, int8_graph(checkpoint, probes))

    @classmethod
    def exact(cls, checkpoint: Checkpoint) -> Self:
        """The float32 encoder, which the int8 one is measured against."""
        return cls._from_graph(checkpoint, float_graph(checkpoint))

    @classmethod
    def _from_graph(cls, checkpoint: Checkpoint, graph: bytes) -> Self:
        return cls(checkpoint.name, graph, checkpoint.tokenizer.encode(), checkpoint.max_tokens)

    def knows_word(self, word: str) -> bool:
        """Whether `word` is one whole token."""
        find = self._tokenizer.token_to_id
        return any(find(mark + word) is not None for mark in ("", *_WORD_MARKS))

    def whole_words(self) -> list[str]:
        """The tokens that can be a word by themselves, roughly the most common first."""
        ids = self._tokenizer.get_vocab()
        tokens = sorted(ids, key=ids.__getitem__)
        if "##s" in ids:  # WordPiece marks the tokens that continue a word; the others mark starts
            return [token for token in tokens if not token.startswith("##")]
        starts = [token for token in tokens if token[0] in _WORD_MARKS or len(token) == 1]
        return [token.lstrip(_WORD_MARKS) for token in starts]

    def encode(self, texts: Sequence[str]) -> Floats:
        """(n, d) for n >= 1 texts, on this thread."""
        sequences = [self._tokenizer.encode(text).ids for text in texts]
        if len(sequences) == 1:
            return self._session.run(None, pack(sequences))[0]
        batches = list(_batches(sequences))
        found = [self._session.run(None, pack([sequences[r] for r in rows]))[0] for rows in batches]
        return np.vstack(found)[np.argsort(np.concatenate(batches))]

    def encode_all(self, texts: Sequence[str]) -> Floats:
        """`encode` on every core, with a progress bar."""
        return np.vstack(in_chunks(self.encode, texts, "Encoding"))

    def state(self) -> State:
        return self._state

    @classmethod
    def restore(cls, state: State) -> Self:
        graph, tokenizer = state.files["encoder.onnx"], state.files["tokenizer.json"]
        return cls(state.values["name"], graph, tokenizer, state.values["max_tokens"])


class RememberingEncoder(SentenceEncoder):
    """`encoder`, encoding no text twice. It grows without bound, so it is for training only."""

    def __init__(self, encoder: SentenceEncoder) -> None:
        self._known: dict[str, Floats] = {}
        vars(self).update(vars(encoder))

    def encode(self, texts: Sequence[str]) -> Floats:
        if new := [text for text in texts if text not in self._known]:
            self._known.update(zip(new, super().encode(new), strict=True))
        return np.array([self._known[text] for text in texts])


def open_tokenizer(definition: str, max_tokens: int) -> Tokenizer:
    tokenizer = Tokenizer.from_str(definition)
    tokenizer.no_padding()
    # Parts are cut shorter than this beforehand; a checkpoint's own limit is often only 128.
    tokenizer.enable_truncation(max_tokens)
    tokenizer.encode_special_tokens = True  # a typed "[SEP]" stays text
    return tokenizer


def _batches(sequences: Sequence[Sequence[int]]) -> Iterator[list[int]]:
    """Row numbers, in batches of similar length."""
    batch: list[int] = []
    for row in sorted(range(len(sequences)), key=lambda row: len(sequences[row])):
        if batch and (len(batch) + 1) * len(sequences[row]) > _BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(row)
    yield batch
