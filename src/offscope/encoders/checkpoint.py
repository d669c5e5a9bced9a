"""Read a BERT-family sentence encoder from the Hugging Face hub or a folder."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from offscope.errors import ModelError
from offscope.support.arrays import Floats

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_REVISIONS = {
    ENGLISH: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    MULTILINGUAL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
_FILES = ["config.json", "model.safetensors", "tokenizer.json", "1_Pooling/config.json"]


@dataclass(frozen=True)
class Checkpoint:
    """A pretrained encoder, before it is turned into a graph.

    Attributes:
        weights: float32, under the names of transformers' BertModel.
        tokenizer: The text of tokenizer.json.
        first_token: Whether the sentence vector is the first token's, not the mean.
    """

    name: str
    config: dict[str, Any]
    weights: dict[str, Floats]
    tokenizer: str
    first_token: bool

    @property
    def max_tokens(self) -> int:
        return len(self.weights["embeddings.position_embeddings.weight"])


def read_checkpoint(name: str) -> Checkpoint:
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    folder = Path(name) if Path(name).is_dir() else download(name, _FILES)
    pooling_file = folder / "1_Pooling/config.json"
    try:
        config = json.loads((folder / "config.json").read_bytes())
        tokenizer = (folder / "tokenizer.json").read_text(encoding="utf-8")
        pooling = json.loads(pooling_file.read_bytes()) if pooling_file.exists() else {}
        weights = load_file(folder / "model.safetensors")
    except (OSError, ValueError, TypeError, SafetensorError) as error:
        raise ModelError(
            f"Cannot read the encoder {name}: {error}. It needs {', '.join(_FILES[:3])}."
        ) from error
    kind = config.get("model_type")
    if kind not in ("bert", "roberta", "xlm-roberta") or config.get("hidden_act") != "gelu":
        raise ModelError(
            f"The encoder {name} is of type {kind!r}; offscope runs BERT, RoBERTa and "
            f"XLM-RoBERTa with GELU, such as {ENGLISH}."
        )
    weights = {
        key.removeprefix("bert.")
        .removeprefix("roberta.")
        .replace(".gamma", ".weight")
        .replace(".beta", ".bias"): value.astype(np.float32, copy=False)
        for key, value in weights.items()
    }
    if kind != "bert":  # RoBERTa counts positions from just past the padding token
        positions = "embeddings.position_embeddings.weight"
        weights[positions] = weights[positions][config["pad_token_id"] + 1 :]
    first_token = (
        bool(pooling.get("pooling_mode_cls_token")) or pooling.get("pooling_mode") == "cls"
    )
    return Checkpoint(name, config, weights, tokenizer, first_token)


def download(name: str, files: list[str]) -> Path:
    """The cache folder that holds `files` of the hub's model `name`."""
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    repository = name if "/" in name else f"sentence-transformers/{name}"
    revision = _REVISIONS.get(repository)
    if revision:  # a pinned file never changes, so a cached one needs no network
        cached = [try_to_load_from_cache(repository, file, revision=revision) for file in files]
        if all(isinstance(path, str) for path in cached):
            return Path(str(cached[0])).parent
    try:
        return Path(snapshot_download(repository, revision=revision, allow_patterns=files))
    except Exception as error:  # the hub client's errors have no common base
        raise ModelError(
            f"The encoder {name} is not a folder, and could not be fetched from the Hugging Face "
            f"hub: {str(error).splitlines()[0]}"
        ) from error
