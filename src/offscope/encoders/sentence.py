"""Sentence vectors on ONNX Runtime."""

import threading
from collections.abc import Iterator, Sequence
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from weakref import WeakSet

import numpy as np
from tokenizers import Tokenizer

from offscope.encoders.bert_graph import float_graph, int8_graph, pack
from offscope.encoders.checkpoint import Checkpoint, read_checkpoint
from offscope.encoders.int8_rows import products_overflow
from offscope.encoders.onnx_graph import open_session
from offscope.errors import ModelError
from offscope.support.arrays import Floats, Ints
from offscope.support.state import State
from offscope.support.threads import in_chunks

_BATCH_TOKENS = 256  # keeps a layer's activations in the processor's cache
_WORD_MARKS = "▁Ġ"

_open_encoders: "WeakSet[SentenceEncoder]" = WeakSet()
_opening = threading.Lock()


class SentenceEncoder:
    """Turns texts into vectors of length 1. Safe from many threads.

    It holds nothing of any bot, so all the models of a process that have the same one share it.
    """

    def __init__(self, state: State) -> None:
        self.name: str = state.values["name"]
        self._state = state
        # The encoders of format 1 have weights past `bert_graph.WEIGHT_REACH`.
        overflows = state.values.get("wide_weights", False) and products_overflow()
        self._session = open_session(state.files["encoder.onnx"], mend_overflow=overflows)
        definition = state.files["tokenizer.json"].decode()
        self._tokenizer = open_tokenizer(definition, state.values["max_tokens"])
        self._prompt: str = state.values.get("prompt", "")
        self._samples: dict[str, Floats] = {}

    @staticmethod
    def restore(state: State) -> "SentenceEncoder":
        with _opening:
            for encoder in _open_encoders:
                if encoder._state == state:
                    return encoder
            encoder = SentenceEncoder(state)
            _open_encoders.add(encoder)
            return encoder

    @staticmethod
    def named(name: str) -> "SentenceEncoder":
        """The int8 encoder of a hub name or a folder. A folder can change, so it is read anew."""
        if Path(name).is_dir():
            return SentenceEncoder.quantized(read_checkpoint(name))
        return _from_hub(name)

    @staticmethod
    def quantized(checkpoint: Checkpoint) -> "SentenceEncoder":
        """The int8 encoder, with scales set on `probes.txt` and on random tokens."""
        try:
            return _with_graph(checkpoint, int8_graph(checkpoint, _probes(checkpoint)))
        except Exception as error:  # neither tokenizers nor ONNX Runtime has a base of its own
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise ModelError(
                f"Cannot run the encoder {checkpoint.name}: {cause}. Check that its files are "
                "whole, and belong together."
            ) from error

    @staticmethod
    def exact(checkpoint: Checkpoint) -> "SentenceEncoder":
        """The float32 encoder, which the int8 one is measured against."""
        return _with_graph(checkpoint, float_graph(checkpoint))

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
        sequences = [self._tokenizer.encode(self._prompt + text).ids for text in texts]
        if len(sequences) == 1:
            return self._session.run(None, pack(sequences))[0]
        batches = list(_batches(sequences))
        found = [self._session.run(None, pack([sequences[r] for r in rows]))[0] for rows in batches]
        return np.vstack(found)[np.argsort(np.concatenate(batches))]

    def encode_all(self, texts: Sequence[str]) -> Floats:
        """`encode` on every core, with a progress bar."""
        return np.vstack(in_chunks(self.encode, texts, "Encoding"))

    def encode_samples(self, phrases: Sequence[str]) -> Floats:
        """`encode_all` for offscope's own sample phrases, each worked out once for all models."""
        if new := [phrase for phrase in phrases if phrase not in self._samples]:
            self._samples.update(zip(new, self.encode_all(new), strict=True))
        return np.array([self._samples[phrase] for phrase in phrases])

    def state(self) -> State:
        return self._state


class RememberingEncoder(SentenceEncoder):
    """`plain`, encoding no text twice. It grows without bound, so it is for training only."""

    def __init__(self, plain: SentenceEncoder, known: dict[str, Floats] | None = None) -> None:
        vars(self).update(vars(plain))
        self.plain = plain
        self._known = {} if known is None else known

    def encode(self, texts: Sequence[str]) -> Floats:
        if new := [text for text in texts if text not in self._known]:
            self._known.update(zip(new, self.plain.encode(new), strict=True))
        return np.array([self._known[text] for text in texts])


@lru_cache(maxsize=2)  # the two defaults
def _from_hub(name: str) -> SentenceEncoder:
    return SentenceEncoder.quantized(read_checkpoint(name))


def _probes(checkpoint: Checkpoint) -> list[dict[str, Ints]]:
    tokenizer = open_tokenizer(checkpoint.tokenizer, checkpoint.max_tokens)
    random = np.random.default_rng(0)
    texts = files(__package__).joinpath("probes.txt").read_text("utf-8").splitlines()
    sequences = [tokenizer.encode(checkpoint.prompt + text).ids for text in texts]
    *start, end = tokenizer.encode(checkpoint.prompt).ids
    for length in (*range(12), *range(12), 30, 60):
        common_tokens = random.integers(0, tokenizer.get_vocab_size() // 4, length)
        sequences.append([*start, *common_tokens, end])
    return [pack([sequences[row] for row in rows]) for rows in _batches(sequences)]


def _with_graph(checkpoint: Checkpoint, graph: bytes) -> SentenceEncoder:
    values = {"name": checkpoint.name, "max_tokens": checkpoint.max_tokens}
    if checkpoint.prompt:
        values["prompt"] = checkpoint.prompt
    contents = {"encoder.onnx": graph, "tokenizer.json": checkpoint.tokenizer.encode()}
    return SentenceEncoder.restore(State(values, files=contents))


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
