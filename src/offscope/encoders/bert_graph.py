"""BERT's weights as an ONNX graph, in float32 or in int8 with fixed scales.

The tokens of a batch lie end to end, so only attention sees any padding. Scales are fixed when
the graph is built, so a message's vector does not depend on its neighbours. A few channels of
BERT's activations are far larger than the rest; before rounding, part of each channel's range is
moved into the weights (Xiao et al., "SmoothQuant", 2023).
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from offscope.encoders.checkpoint import Checkpoint
from offscope.encoders.onnx_graph import Graph, open_session
from offscope.support.arrays import Floats, Ints, round_to_int8

_WORD_TABLE = "embeddings.word_embeddings.weight"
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
    weights = checkpoint.weights | {_WORD_TABLE: checkpoint.weights[_WORD_TABLE][used]}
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


class _Builder:
    def __init__(
        self, checkpoint: Checkpoint, ranges: Iterator[tuple[Floats, Floats]] | None = None
    ) -> None:
        self.graph = Graph()
        self.linear_inputs: list[str] = []
        self._checkpoint = checkpoint
        self._weights = checkpoint.weights
        self._ranges = ranges

    def sentence_vectors(self) -> str:
        add, config = self.graph.add, self._checkpoint.config
        tokens = self.graph.input("tokens", np.int32, ["tokens"])
        mask = self.graph.input("mask", np.int32, ["batch", "length"])
        flat_mask = add("Reshape", mask, [-1])
        unpad = add("Reshape", add("NonZero", flat_mask), [-1])
        pad = add(
            "Reshape", add("Sub", add("CumSum", flat_mask, 0), np.int32(1)), add("Shape", mask)
        )
        positions = add("Mod", unpad, add("Shape", mask, start=1))

        hidden = self._embed(tokens, positions)
        for number in range(config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            names = [f"{layer}.attention.self.{name}" for name in ("query", "key", "value")]
            padded = [add("Gather", value, pad) for value in self._linear(hidden, *names)]
            mixed = add(
                "MultiHeadAttention", *padded, "", mask, num_heads=config["num_attention_heads"]
            )
            mixed = add("Gather", add("Reshape", mixed, [-1, config["hidden_size"]]), unpad)
            hidden = self._residual(mixed, hidden, f"{layer}.attention.output")
            wide = add("Gelu", *self._linear(hidden, f"{layer}.intermediate.dense"))
            hidden = self._residual(wide, hidden, f"{layer}.output")

        hidden = add("Gather", hidden, pad)
        if self._checkpoint.first_token:
            return add("LpNormalization", add("Gather", hidden, 0, axis=1))
        real = add("Mul", hidden, add("Unsqueeze", add("Cast", mask, to=1), [2]))
        # A running sum adds in the same order whatever the padding; a matrix product does not.
        return add("LpNormalization", add("Gather", add("CumSum", real, 1), -1, axis=1))

    def _embed(self, tokens: str, positions: str) -> str:
        add = self.graph.add
        table = self._weights[_WORD_TABLE]
        if self._ranges is None:
            words = add("Gather", table, tokens)
        else:
            rounded, scales = round_to_int8(table, axis=1)
            words = add("Cast", add("Gather", rounded, tokens), to=1)
            words = add("Mul", words, add("Gather", scales, tokens))
        places = self._weights["embeddings.position_embeddings.weight"]
        places = places + self._weights["embeddings.token_type_embeddings.weight"][0]
        return self._normalized_sum(words, add("Gather", places, positions), "embeddings")

    def _residual(self, value: str, skipped: str, name: str) -> str:
        return self._normalized_sum(self._linear(value, f"{name}.dense")[0], skipped, name)

    def _normalized_sum(self, left: str, right: str, name: str) -> str:
        return self.graph.add(
            "LayerNormalization",
            self.graph.add("Add", left, right),
            self._weights[f"{name}.LayerNorm.weight"],
            self._weights[f"{name}.LayerNorm.bias"],
            epsilon=self._checkpoint.config["layer_norm_eps"],
        )

    def _linear(self, value: str, *names: str) -> list[str]:
        """The dense layers `names`, each applied to `value`."""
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
