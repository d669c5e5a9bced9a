"""Read a BERT-family sentence encoder from the Hugging Face hub or a folder."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from offscope.encoders.architectures import Architecture, Config, Weights, as_bert, require
from offscope.errors import ModelError
from offscope.support.arrays import Floats

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "ibm-granite/granite-embedding-107m-multilingual"
_REVISIONS = {
    ENGLISH: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    MULTILINGUAL: "d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
}
_FILES = ["config.json", "model.safetensors", "tokenizer.json", "1_Pooling/config.json"]
_OPTIONAL_FILES = [  # the defaults' own say nothing
    "modules.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    "*_Pooling/config.json",
    "*_Dense/config.json",
    "*_Dense/model.safetensors",
]
POOLINGS = ("mean", "cls", "max", "lasttoken")


@dataclass(frozen=True)
class Checkpoint:
    """A pretrained encoder, before it is turned into a graph.

    Attributes:
        weights: float32, under the names of transformers' BertModel.
        tokenizer: The text of tokenizer.json.
        prompt: Goes before every text.
        pooling: One of `POOLINGS`.
        dense: The layers after the pooling: the name of each, and whether tanh follows it.
    """

    name: str
    architecture: Architecture
    weights: Weights
    tokenizer: str
    prompt: str
    pooling: str
    dense: dict[str, bool]

    @property
    def max_tokens(self) -> int:
        return self.architecture.max_tokens


def read_checkpoint(name: str) -> Checkpoint:
    """Whatever would change the vectors that sentence-transformers gives is read, or refused."""
    from safetensors import SafetensorError

    files = _FILES if _repository(name) in _REVISIONS else _FILES + _OPTIONAL_FILES
    folder = Path(name) if Path(name).is_dir() else download(name, files)
    try:
        return _read(name, folder)
    except NotImplementedError as error:
        raise ModelError(
            f"The encoder {name} has {error}, which offscope cannot apply. "
            f"Choose another, such as {ENGLISH}."
        ) from error
    except (OSError, ValueError, TypeError, KeyError, SafetensorError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ModelError(
            f"Cannot read the encoder {name}: {cause}. It needs {', '.join(_FILES[:3])}."
        ) from error


def _read(name: str, folder: Path) -> Checkpoint:
    config = json.loads((folder / "config.json").read_bytes())
    architecture, weights = as_bert(config, _read_weights(folder))
    tokenizer = (folder / "tokenizer.json").read_text(encoding="utf-8")
    if _optional(folder / "sentence_bert_config.json").get("do_lower_case"):
        tokenizer = _lowering(tokenizer)
    settings = _optional(folder / "config_sentence_transformers.json")
    require(settings, truncate_dim=None)
    default = settings.get("default_prompt_name")
    prompt = settings["prompts"][default] if default else ""

    pooling_folder, *dense_folders = _module_folders(folder)
    pooling = _optional(pooling_folder / "config.json")
    if prompt:
        require(pooling, include_prompt=True)
    dense = {}
    for number, path in enumerate(dense_folders):
        layer = f"encoder.dense.{number}"
        dense[layer], weights[f"{layer}.weight"], weights[f"{layer}.bias"] = _read_dense(path)
    return Checkpoint(name, architecture, weights, tokenizer, prompt, _mode(pooling), dense)


def _read_weights(folder: Path) -> Weights:
    import ml_dtypes  # noqa: F401  (it gives NumPy bfloat16)
    from safetensors.numpy import load_file

    weights = load_file(folder / "model.safetensors")
    return {name: array.astype(np.float32, copy=False) for name, array in weights.items()}


def _optional(file: Path) -> Any:
    return json.loads(file.read_bytes()) if file.exists() else {}


def _lowering(tokenizer: str) -> str:
    definition = json.loads(tokenizer)
    steps = [{"type": "Lowercase"}, *filter(None, [definition["normalizer"]])]
    return json.dumps(definition | {"normalizer": {"type": "Sequence", "normalizers": steps}})


def _module_folders(folder: Path) -> list[Path]:
    """The pooling's folder, then those of the dense layers."""
    modules = _optional(folder / "modules.json")
    kinds = [module["type"].rpartition(".")[2] for module in modules]
    if kinds and not re.fullmatch("Transformer Pooling( Dense)*( Normalize)?", " ".join(kinds)):
        raise NotImplementedError(f"the modules {', '.join(kinds)}")
    paths = [m["path"] for m, kind in zip(modules, kinds, strict=True) if kind != "Normalize"]
    return [folder / path for path in paths[1:] or ["1_Pooling"]]


def _mode(pooling: Config) -> str:
    switched = [key for key, on in pooling.items() if on and key.startswith("pooling_mode_")]
    older = [re.sub("^pooling_mode_|_tokens?$", "", key) for key in switched]
    modes = pooling.get("pooling_mode") or older or "mean"
    mode = modes if isinstance(modes, str) else " + ".join(modes)
    if mode not in POOLINGS:
        raise NotImplementedError(f"the pooling {mode!r}")
    return mode


def _read_dense(folder: Path) -> tuple[bool, Floats, Floats]:
    config = json.loads((folder / "config.json").read_bytes())
    vector = "sentence_embedding"
    require(config, use_residual=False, module_input_name=vector, module_output_name=vector)
    activation = config["activation_function"].rpartition(".")[2]
    if activation not in ("Identity", "Tanh"):
        raise NotImplementedError(f"a dense layer with {activation}")
    weights = _read_weights(folder)
    weight = weights["linear.weight"]
    return activation == "Tanh", weight, weights.get("linear.bias", np.zeros_like(weight[:, 0]))


def _repository(name: str) -> str:
    return name if "/" in name else f"sentence-transformers/{name}"


def download(name: str, files: list[str]) -> Path:
    """The cache folder that holds `files` of the hub's model `name`."""
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    repository = _repository(name)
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
