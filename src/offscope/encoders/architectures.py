"""What sets the kinds of encoder apart, put in the terms of BERT so that one network runs them all.

RoBERTa counts positions from another start. MPNet adds a learned bias to attention, by the distance
between two tokens. ModernBERT rotates queries and keys by position, lets most layers see only near
tokens, normalises before each block and gates its wide layer.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from offscope.support.arrays import Floats

Config = dict[str, Any]
Weights = dict[str, Floats]

WORDS = "embeddings.word_embeddings.weight"
_POSITIONS = "embeddings.position_embeddings.weight"
_TOKEN_TYPES = "embeddings.token_type_embeddings.weight"
_MOST_ROTATED_TOKENS = 512  # as many as BERT reads; messages are cut into shorter parts
_UNSEEN = -10_000.0  # a bias that leaves a token no attention


@dataclass(frozen=True, eq=False)
class Attention:
    """How one layer's attention knows where tokens are.

    Attributes:
        bias: (heads, 2r + 1), added for a key that lies -r to r places after its query. Keys that
            lie further count as the furthest.
        angles: (positions, half a head's width), by which queries and keys are rotated.
    """

    bias: Floats | None = None
    angles: Floats | None = None


@dataclass(frozen=True)
class Architecture:
    """All that the network needs to know beside the weights that can be tuned.

    Attributes:
        places: (positions, width), added to the words' vectors.
        modern: Whether the blocks are ModernBERT's.
    """

    layers: list[Attention]
    heads: int
    width: int
    epsilon: float
    max_tokens: int
    places: Floats | None = None
    modern: bool = False


def as_bert(config: Config, weights: Weights) -> tuple[Architecture, Weights]:
    """The weights come back under the names of transformers' BertModel."""
    kind = config.get("model_type")
    if kind not in _KINDS:
        raise NotImplementedError(f"the type {kind!r} (offscope runs {', '.join(_KINDS)})")
    prefixes = ("bert.", "roberta.", "mpnet.", "model.")  # of a model that was saved with a head
    older = {".gamma": ".weight", ".beta": ".bias"}
    bare = {n.partition(".")[2] if n.startswith(prefixes) else n: w for n, w in weights.items()}
    return _KINDS[kind](config, _renamed(bare, older))


def require(config: Config, **usual: Any) -> None:
    """Refuse a `config` that gives any of these settings another value."""
    for setting, value in usual.items():
        if config.get(setting, value) != value:
            raise NotImplementedError(f"the setting {setting}={config[setting]!r}")


def _bert(
    config: Config, weights: Weights, first_place: int = 0, bias: Floats | None = None
) -> tuple[Architecture, Weights]:
    require(config, hidden_act="gelu", position_embedding_type="absolute", is_decoder=False)
    places = weights.pop(_POSITIONS)[first_place:]
    if _TOKEN_TYPES in weights:
        places = places + weights.pop(_TOKEN_TYPES)[0]
    layers = [Attention(bias)] * config["num_hidden_layers"]
    sizes = config["num_attention_heads"], config["hidden_size"]
    return Architecture(layers, *sizes, config["layer_norm_eps"], len(places), places), weights


def _roberta(config: Config, weights: Weights) -> tuple[Architecture, Weights]:
    return _bert(config, weights, first_place=config["pad_token_id"] + 1)


def _mpnet(config: Config, weights: Weights) -> tuple[Architecture, Weights]:
    # MPNet fixes these numbers: 16 buckets a side, 8 of them exact, the rest spread up to 128.
    offsets = np.arange(-128, 129)
    distances = np.abs(offsets)
    far = np.minimum(8 + 2 * np.log2(np.maximum(distances, 8) / 8), 15).astype(int)
    buckets = np.where(distances < 8, distances, far) + 16 * (offsets > 0)
    bias = weights.pop("encoder.relative_attention_bias.weight")[buckets].T
    names = {
        ".attn.q.": ".self.query.",
        ".attn.k.": ".self.key.",
        ".attn.v.": ".self.value.",
        ".attn.o.": ".output.dense.",
        ".attention.LayerNorm.": ".attention.output.LayerNorm.",
    }
    return _bert(config, _renamed(weights, names), first_place=2, bias=bias)


def _modernbert(config: Config, weights: Weights) -> tuple[Architecture, Weights]:
    require(config, hidden_activation="gelu", rope_scaling=None)
    names = {
        "tok_embeddings": "word_embeddings",
        "embeddings.norm.": "embeddings.LayerNorm.",
        "final_norm.": "encoder.LayerNorm.",
        "layers.": "encoder.layer.",
        ".attn_norm.": ".attention.LayerNorm.",
        ".attn.Wo.": ".attention.output.dense.",
        ".mlp_norm.": ".intermediate.LayerNorm.",
        ".mlp.Wo.": ".output.dense.",
    }
    joined = {
        "attn.Wqkv": [f"attention.self.{part}" for part in ("query", "key", "value")],
        "mlp.Wi": ["intermediate.dense", "intermediate.gate"],
    }
    weights = _renamed(weights, names)
    for whole, parts in joined.items():
        for name in [name for name in weights if whole in name]:
            pieces = np.split(weights.pop(name), len(parts))
            weights.update(zip((name.replace(whole, p) for p in parts), pieces, strict=True))
    for name in [name for name in weights if name.endswith(".weight") and name != WORDS]:
        zeros = np.zeros(len(weights[name]), np.float32)
        weights.setdefault(name.removesuffix("weight") + "bias", zeros)

    heads, width = config["num_attention_heads"], config["hidden_size"]
    max_tokens = min(config["max_position_embeddings"], _MOST_ROTATED_TOKENS)
    pairs = width // heads // 2

    def angles(kind: str, older_setting: str) -> Floats:
        rotation = (config.get("rope_parameters") or {}).get(kind, {})
        require(rotation, rope_type="default")
        base = rotation.get("rope_theta") or config[older_setting]
        return np.outer(range(max_tokens), base ** -np.linspace(0, 1, pairs, endpoint=False))

    window = np.zeros((heads, config["local_attention"] // 2 * 2 + 3), np.float32)
    window[:, [0, -1]] = _UNSEEN
    full = Attention(None, angles("full_attention", "global_rope_theta"))
    near = Attention(window, angles("sliding_attention", "local_rope_theta"))
    if kinds := config.get("layer_types"):
        layers = [full if kind == "full_attention" else near for kind in kinds]
    else:
        period = config["global_attn_every_n_layers"]
        layers = [near if n % period else full for n in range(config["num_hidden_layers"])]
    return Architecture(layers, heads, width, config["norm_eps"], max_tokens, modern=True), weights


def _renamed(weights: Weights, changes: dict[str, str]) -> Weights:
    for old, new in changes.items():
        weights = {name.replace(old, new): array for name, array in weights.items()}
    return weights


_KINDS: dict[str, Callable[[Config, Weights], tuple[Architecture, Weights]]] = {
    "bert": _bert,
    "roberta": _roberta,
    "xlm-roberta": _roberta,
    "mpnet": _mpnet,
    "modernbert": _modernbert,
}
