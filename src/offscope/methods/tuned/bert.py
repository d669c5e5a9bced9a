"""A checkpoint in PyTorch. It takes the same inputs as `encoders.bert_graph`."""

from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional

from offscope.encoders.architectures import WORDS, Attention
from offscope.encoders.checkpoint import Checkpoint
from offscope.encoders.network import Network
from offscope.support.arrays import Floats


class Bert(Network[Tensor]):
    """Only the layers learn. The embeddings stay, so no single word of the logs can be stored."""

    def __init__(self, checkpoint: Checkpoint, device: torch.device) -> None:
        super().__init__(checkpoint)
        self._device = device
        self._weights = {
            name: self._tensor(array).requires_grad_(name.startswith("encoder."))
            for name, array in checkpoint.weights.items()
        }
        self.learned = [weight for weight in self._weights.values() if weight.requires_grad]

    def encode(self, tokens: Tensor, mask: Tensor) -> Tensor:
        self._real = mask.bool()
        self._pad = self._real.flatten().cumsum(0) - 1  # padding repeats the last token of its row
        # PyTorch compiles a bfloat16 kernel for each new shape, so keep to a few token counts.
        filler = (0, -len(tokens) % 128)
        self._tokens = functional.pad(tokens, filler)
        self._unpad = functional.pad(self._real.flatten().nonzero()[:, 0], filler)
        return self.sentence_vectors()

    def tuned(self) -> Checkpoint:
        weights = {name: weight.detach().cpu().numpy() for name, weight in self._weights.items()}
        return replace(self.checkpoint, weights=weights)

    def embed(self) -> Tensor:
        words, places = self._weights[WORDS][self._tokens], self.architecture.places
        if places is None:
            return words
        length = self._real.shape[1]
        return words + self._tensor(places[:length])[self._unpad % length]

    def linear(self, value: Tensor, *names: str) -> list[Tensor]:
        return [functional.linear(value, *self._weight_and_bias(name)) for name in names]

    def normalize(self, value: Tensor, name: str) -> Tensor:
        weight, bias = self._weight_and_bias(name)
        return functional.layer_norm(value, weight.shape, weight, bias, self.architecture.epsilon)

    def attend(self, inputs: list[Tensor], attention: Attention) -> Tensor:
        length, heads = self._real.shape[1], (self.architecture.heads, -1)
        query, key, value = (self._padded(x).unflatten(2, heads).transpose(1, 2) for x in inputs)
        if attention.angles is not None:
            angles = self._tensor(attention.angles[:length])
            query, key = _rotated(query, angles), _rotated(key, angles)
        mask = self._real[:, None, None]
        if attention.bias is not None:
            keys, reach = torch.arange(length, device=self._device), attention.bias.shape[1] // 2
            offsets = (keys - keys[:, None]).clamp(-reach, reach)
            mask = self._tensor(attention.bias)[:, offsets + reach].where(mask, -torch.inf)
        with torch.autocast("cpu", enabled=False):  # these small products gain nothing by it
            mixed = functional.scaled_dot_product_attention(query, key, value, mask)
        return mixed.transpose(1, 2).reshape(len(self._pad), -1).index_select(0, self._unpad)

    def pool(self, hidden: Tensor, mode: str) -> Tensor:
        hidden, real = self._padded(hidden), self._real[..., None]
        if mode == "mean":
            return (hidden * real).sum(1) / real.sum(1)
        return hidden.amax(1) if mode == "max" else hidden[:, 0 if mode == "cls" else -1]

    def add(self, left: Tensor, right: Tensor) -> Tensor:
        return left + right

    def multiply(self, left: Tensor, right: Tensor) -> Tensor:
        return left * right

    def gelu(self, value: Tensor) -> Tensor:
        return functional.gelu(value)

    def tanh(self, value: Tensor) -> Tensor:
        return value.tanh()

    def unit_rows(self, value: Tensor) -> Tensor:
        return functional.normalize(value.float())

    def _padded(self, value: Tensor) -> Tensor:
        return value.index_select(0, self._pad).view(*self._real.shape, -1).float()

    def _tensor(self, array: Floats) -> Tensor:
        return torch.tensor(array, dtype=torch.float32, device=self._device)

    def _weight_and_bias(self, name: str) -> tuple[Tensor, Tensor]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]


def _rotated(value: Tensor, angles: Tensor) -> Tensor:
    first, second = value.chunk(2, dim=-1)
    cosines, sines = angles.cos(), angles.sin()
    return torch.cat([first * cosines - second * sines, second * cosines + first * sines], dim=-1)
