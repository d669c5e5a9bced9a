"""An encoder's weights as an ONNX graph, in float32 or in int8 with fixed scales.

The tokens of a batch lie end to end, so only attention sees any padding. Scales are fixed when
the graph is built, so a message's vector does not depend on its neighbours. A few channels of
BERT's activations are far larger than the rest; before rounding, part of each channel's range is
moved into the weights (Xiao et al., "SmoothQuant", 2023).
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from offscope.encoders.architectures import WORDS, Attention
from offscope.encoders.checkpoint import Checkpoint
from offscope.encoders.network import Network
from offscope.encoders.onnx_graph import Graph, open_session
from offscope.support.arrays import Floats, Ints, round_to_int8

_RANGE_MOVED = 0.85
_RANGE_FLOOR = 0.9  # a channel that was quiet on the probes may not be on other text
_HEADROOM = 1.1
# x86 processors without VNNI add pairs of products in 16 bits, and 2 × 255 × 64 just fits. Larger
# weights would need a path of half the speed there.
WEIGHT_REACH = 64


def pack(sequences: Sequence[Sequence[int]]) -> dict[str, Ints]:
    """The graph's inputs for a batch of token sequences."""
    lengths = np.array([len(sequence) for sequence in sequences])
    mask = (np.arange(lengths.max()) < lengths[:, None]).astype(np.int32)
    return {"tokens": np.concatenate(sequences, dtype=np.int32), "mask": mask}


def float_graph(checkpoint: Checkpoint) -> bytes:
    builder = _Builder(checkpoint)
    return builder.graph.serialize(builder.sentence_vectors())


def int8_graph(checkpoint: Checkpoint, probes: Sequence[dict[str, Ints]]) -> bytes:
    """The int8 graph, with scales that fit the activations seen on the packed batches `probes`."""
    # A multilingual word table is 400 MB, of which the probes need a few rows.
    used = np.unique(np.concatenate([batch["tokens"] for batch in probes]))
    probes = [b | {"tokens": np.searchsorted(used, b["tokens"]).astype(np.int32)} for b in probes]
    weights = checkpoint.weights | {WORDS: checkpoint.weights[WORDS][used]}
    probe = _Builder(replace(checkpoint, weights=weights))
    probe.sentence_vectors()
    extremes = [
        probe.graph.add(reduce, value, axes=[0], keepdims=0)
        for value in probe.linear_inputs
        for reduce in ("ReduceMin", "ReduceMax")
    ]
    session = open_session(probe.graph.serialize(*extremes))
    seen = list(zip(*(session.run(None, batch) for batch in probes), strict=True))
    ranges = (
        (np.min(low, axis=0), np.max(high, axis=0))
        for low, high in zip(seen[::2], seen[1::2], strict=True)
    )
    builder = _Builder(checkpoint, ranges)
    return builder.graph.serialize(builder.sentence_vectors())


class _Builder(Network[str]):
    def __init__(
        self, checkpoint: Checkpoint, ranges: Iterator[tuple[Floats, Floats]] | None = None
    ) -> None:
        super().__init__(checkpoint)
        self.graph = Graph()
        self.linear_inputs: list[str] = []
        self._weights = checkpoint.weights
        self._ranges = ranges
        self._biases: dict[Attention, str] = {}
        self._rotations: dict[Attention, list[str]] = {}

        add = self.graph.add
        self._tokens = self.graph.input("tokens", np.int32, ["tokens"])
        self._mask = mask = self.graph.input("mask", np.int32, ["batch", "length"])
        flat_mask = add("Reshape", mask, [-1])
        self._unpad = add("Reshape", add("NonZero", flat_mask), [-1])
        # Padding repeats the last token of its row.
        self._pad = add(
            "Reshape", add("Sub", add("CumSum", flat_mask, 0), np.int32(1)), add("Shape", mask)
        )
        self._length = add("Shape", mask, start=1)
        self._positions = add("Mod", self._unpad, self._length)

    def embed(self) -> str:
        add, tokens = self.graph.add, self._tokens
        table, places = self._weights[WORDS], self.architecture.places
        if self._ranges is None:
            words = add("Gather", table, tokens)
        else:
            rounded, scales = round_to_int8(table, axis=1)
            words = add("Cast", add("Gather", rounded, tokens), to=1)
            words = add("Mul", words, add("Gather", scales, tokens))
        return words if places is None else self.add(words, add("Gather", places, self._positions))

    def attend(self, inputs: list[str], attention: Attention) -> str:
        add, heads = self.graph.add, self.architecture.heads
        padded = [add("Gather", value, self._pad) for value in inputs]
        if attention.angles is not None:
            if attention not in self._rotations:
                tables = np.zeros(1, np.int64), np.cos(attention.angles), np.sin(attention.angles)
                self._rotations[attention] = [*map(self.graph.constant, tables)]
            rotation = self._rotations[attention]
            padded[:2] = [add("RotaryEmbedding", value, *rotation) for value in padded[:2]]
        masks = [self._mask]
        if attention.bias is not None:
            if attention not in self._biases:
                self._biases[attention] = self._by_distance(attention.bias)
            masks.append(self._biases[attention])
        mixed = add("MultiHeadAttention", *padded, "", *masks, num_heads=heads)
        return add("Gather", add("Reshape", mixed, [-1, self.architecture.width]), self._unpad)

    def _by_distance(self, bias: Floats) -> str:
        """(1, heads, length, length)"""
        add, reach = self.graph.add, bias.shape[1] // 2
        keys = add("Range", 0, add("Squeeze", self._length), 1)
        offsets = add("Clip", add("Sub", keys, add("Unsqueeze", keys, [1])), -reach, reach)
        return add("Gather", bias[None], add("Add", offsets, reach), axis=2)

    def pool(self, hidden: str, mode: str) -> str:
        add = self.graph.add
        hidden = add("Gather", hidden, self._pad)
        if mode == "max":
            return add("ReduceMax", hidden, axes=[1], keepdims=0)
        if mode != "mean":
            return add("Gather", hidden, 0 if mode == "cls" else -1, axis=1)
        real = add("Unsqueeze", add("Cast", self._mask, to=1), [2])
        # A running sum adds in the same order whatever the padding; a matrix product does not.
        total = add("Gather", add("CumSum", add("Mul", hidden, real), 1), -1, axis=1)
        if not self.checkpoint.dense:  # then only its direction counts
            return total
        return add("Div", total, add("ReduceSum", real, [1], keepdims=0))

    def add(self, left: str, right: str) -> str:
        return self.graph.add("Add", left, right)

    def multiply(self, left: str, right: str) -> str:
        return self.graph.add("Mul", left, right)

    def gelu(self, value: str) -> str:
        return self.graph.add("Gelu", value)

    def tanh(self, value: str) -> str:
        return self.graph.add("Tanh", value)

    def unit_rows(self, value: str) -> str:
        return self.graph.add("LpNormalization", value)

    def normalize(self, value: str, name: str) -> str:
        weight, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        epsilon = self.architecture.epsilon
        return self.graph.add("LayerNormalization", value, weight, bias, epsilon=epsilon)

    def linear(self, value: str, *names: str) -> list[str]:
        add = self.graph.add
        self.linear_inputs.append(value)
        layers = [(self._weights[f"{n}.weight"].T, self._weights[f"{n}.bias"]) for n in names]
        if self._ranges is None:
            return [add("Gemm", value, weight, bias) for weight, bias in layers]

        low, high = next(self._ranges)
        reach = np.maximum(high, -low)
        reach = np.maximum(reach, np.quantile(reach, _RANGE_FLOOR))
        weight_reach = np.abs(np.hstack([weight for weight, _ in layers])).max(axis=1) + 1e-6
        shrink = reach**_RANGE_MOVED / weight_reach ** (1 - _RANGE_MOVED)
        bottom, top = _HEADROOM * min((low / shrink).min(), 0), _HEADROOM * (high / shrink).max()
        step = (top - bottom) / 255
        zero = np.uint8(round(-bottom / step))
        rounded = add("QuantizeLinear", add("Mul", value, 1 / shrink), np.float32(step), zero)
        outputs = []
        for weight, bias in layers:
            matrix, scales = round_to_int8(weight * shrink[:, None], axis=0, reach=WEIGHT_REACH)
            outputs.append(
                add("MatMulIntegerToFloat", rounded, matrix, step, scales[0], zero, "", bias)
            )
        return outputs
