"""The way from tokens to a sentence vector, once for the ONNX graph and for PyTorch."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from offscope.encoders.architectures import Attention
from offscope.encoders.checkpoint import Checkpoint

V = TypeVar("V")


class Network(ABC, Generic[V]):
    """A subclass gives the steps. Its values have a row for each token of a batch, until pooled."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.checkpoint, self.architecture = checkpoint, checkpoint.architecture

    def sentence_vectors(self) -> V:
        hidden = self.normalize(self.embed(), "embeddings.LayerNorm")
        layers = self._modern_layers if self.architecture.modern else self._layers
        vectors = self.pool(layers(hidden), self.checkpoint.pooling)
        for name, squashed in self.checkpoint.dense.items():
            [vectors] = self.linear(vectors, name)
            vectors = self.tanh(vectors) if squashed else vectors
        return self.unit_rows(vectors)

    def _layers(self, hidden: V) -> V:
        for number in range(len(self.architecture.layers)):
            layer = f"encoder.layer.{number}"
            hidden = self.add(self._attention(hidden, number), hidden)
            hidden = self.normalize(hidden, f"{layer}.attention.output.LayerNorm")
            wide = self.gelu(*self.linear(hidden, f"{layer}.intermediate.dense"))
            hidden = self.add(self.linear(wide, f"{layer}.output.dense")[0], hidden)
            hidden = self.normalize(hidden, f"{layer}.output.LayerNorm")
        return hidden

    def _modern_layers(self, hidden: V) -> V:
        for number in range(len(self.architecture.layers)):
            layer = f"encoder.layer.{number}"
            normal = self.normalize(hidden, f"{layer}.attention.LayerNorm") if number else hidden
            hidden = self.add(self._attention(normal, number), hidden)
            normal = self.normalize(hidden, f"{layer}.intermediate.LayerNorm")
            names = (f"{layer}.intermediate.{name}" for name in ("dense", "gate"))
            wide, gate = self.linear(normal, *names)
            wide = self.multiply(self.gelu(wide), gate)
            hidden = self.add(self.linear(wide, f"{layer}.output.dense")[0], hidden)
        return self.normalize(hidden, "encoder.LayerNorm")

    def _attention(self, hidden: V, number: int) -> V:
        block = f"encoder.layer.{number}.attention"
        names = (f"{block}.self.{name}" for name in ("query", "key", "value"))
        mixed = self.attend(self.linear(hidden, *names), self.architecture.layers[number])
        return self.linear(mixed, f"{block}.output.dense")[0]

    @abstractmethod
    def embed(self) -> V:
        """The vector of each token's word, plus that of its place if there is one."""

    @abstractmethod
    def linear(self, value: V, *names: str) -> list[V]:
        """The dense layers `names`, each applied to `value`."""

    @abstractmethod
    def normalize(self, value: V, name: str) -> V: ...

    @abstractmethod
    def attend(self, inputs: list[V], attention: Attention) -> V:
        """`inputs` are the queries, keys and values."""

    @abstractmethod
    def pool(self, hidden: V, mode: str) -> V: ...

    @abstractmethod
    def add(self, left: V, right: V) -> V: ...

    @abstractmethod
    def multiply(self, left: V, right: V) -> V: ...

    @abstractmethod
    def gelu(self, value: V) -> V: ...

    @abstractmethod
    def tanh(self, value: V) -> V: ...

    @abstractmethod
    def unit_rows(self, value: V) -> V: ...
