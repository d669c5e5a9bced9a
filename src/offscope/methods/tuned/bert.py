"""A checkpoint as a PyTorch module. It mirrors `encoders.bert_graph`, and takes the same inputs."""

from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from offscope.encoders.checkpoint import Checkpoint


class Bert(nn.Module):
    """Only the layers learn. The embeddings stay, so no single word of the logs can be stored."""

    def __init__(self, checkpoint: Checkpoint, device: torch.device) -> None:
        super().__init__()
        self._checkpoint, self._config = checkpoint, checkpoint.config
        self._weights = {
            name: nn.Parameter(torch.tensor(array, device=device), name.startswith("encoder."))
            for name, array in checkpoint.weights.items()
        }
        self.learned = nn.ParameterList(w for w in self._weights.values() if w.requires_grad)

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        real = mask.bool()
        unpad = real.flatten().nonzero()[:, 0]
        pad = real.flatten().cumsum(0) - 1
        # PyTorch compiles a bfloat16 kernel for each new shape, so keep to a few token counts.
        filler = (0, -len(tokens) % 128)
        tokens, unpad = functional.pad(tokens, filler), functional.pad(unpad, filler)
        tables = [
            self._weights[f"embeddings.{name}_embeddings.weight"]
            for name in ("word", "position", "token_type")
        ]
        summed = tables[0][tokens] + tables[1][unpad % mask.shape[1]] + tables[2][0]
        hidden = self._normalized(summed, "embeddings")
        heads = (*mask.shape, self._config["num_attention_heads"], -1)
        for number in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            query, key, value = (
                self._linear(hidden, f"{layer}.attention.self.{name}")
                .index_select(0, pad)
                .view(heads)
                .transpose(1, 2)
                for name in ("query", "key", "value")
            )
            with torch.autocast("cpu", enabled=False):  # these small products gain nothing by it
                mixed = functional.scaled_dot_product_attention(
                    query.float(), key.float(), value.float(), real[:, None, None]
                )
            mixed = mixed.transpose(1, 2).reshape(len(pad), -1).index_select(0, unpad)
            hidden = self._residual(mixed, hidden, f"{layer}.attention.output")
            wide = functional.gelu(self._linear(hidden, f"{layer}.intermediate.dense"))
            hidden = self._residual(wide, hidden, f"{layer}.output")
        hidden = hidden.float().index_select(0, pad).view(*mask.shape, -1)
        pooled = hidden[:, 0] if self._checkpoint.first_token else (hidden * real[..., None]).sum(1)
        return functional.normalize(pooled)

    def checkpoint(self) -> Checkpoint:
        weights = {name: weight.detach().cpu().numpy() for name, weight in self._weights.items()}
        return replace(self._checkpoint, weights=weights)

    def _linear(self, value: Tensor, name: str) -> Tensor:
        return functional.linear(value, *self._weight_and_bias(name))

    def _residual(self, value: Tensor, skipped: Tensor, name: str) -> Tensor:
        return self._normalized(self._linear(value, f"{name}.dense") + skipped, name)

    def _normalized(self, value: Tensor, name: str) -> Tensor:
        weight, bias = self._weight_and_bias(f"{name}.LayerNorm")
        epsilon = self._config["layer_norm_eps"]
        return functional.layer_norm(value, weight.shape, weight, bias, epsilon)

    def _weight_and_bias(self, name: str) -> tuple[Tensor, Tensor]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
