"""The three data sets, and the folder where each finished run leaves its result."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.folders import read_rows
from offscope.data.examples import Example
from offscope.data.text import normalize
from offscope.data.training_set import TrainingSet
from offscope.methods.gan.vectors import Pretrained, WordVectors, load_pretrained
from offscope.methods.gan.words import to_words
from offscope.methods.protocol import Materials
from offscope.methods.settings import Settings
from offscope.support.files import replacing
from offscope.training.rows import build_training_set

SETS = ["clinc150", "snips", "fb-multi"]
SEEDS = range(3)
RESULTS = Path("build/wang_mine")
KL_EDGES = np.linspace(0, 8, 81)  # the bins of figure 5


@dataclass(frozen=True)
class Corpus:
    """What to learn from, and the normalised messages to be judged on."""

    name: str
    data: TrainingSet
    texts: list[str]
    in_scope: list[bool]


def read_corpus(folder: Path, name: str) -> Corpus:
    source, judged = folder / name / "paper", _rows(folder / name / "test.jsonl")
    return Corpus(
        name,
        build_training_set(_rows(source / "train.jsonl"), _lines(source / "logs.txt")),
        [normalize(example.text) for example in judged],
        [example.intent is not None for example in judged],
    )


def word_vectors(folder: Path, name: str) -> Pretrained:
    """The default vector of every word in the set, kept so that each run need not encode it.

    A word's vector depends on that word alone, so listing the test set's words tells nothing.
    """
    path = RESULTS / name / "vectors.npz"
    if not path.exists():
        corpus = read_corpus(folder, name)
        texts = (*corpus.data.texts, *corpus.data.logs, *corpus.texts)
        words = sorted({word for text in texts for word in to_words(text)})
        vectors, strangers = load_pretrained(Materials(corpus.data, Settings()))
        arrays = {"table": vectors(words), "strangers": strangers}
        with replacing(path) as scratch:
            np.savez(scratch, words=words, **{k: v.astype(np.float16) for k, v in arrays.items()})
    saved = np.load(path)
    return Pretrained(WordVectors(saved["words"].tolist(), saved["table"]), saved["strangers"])


def result_path(name: str, run: str, seed: int = 0) -> Path:
    return RESULTS / name / f"{run}{f'.{seed}' if seed else ''}.json"


def save_result(path: Path, result: dict[str, Any]) -> None:
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(result))


def _rows(path: Path) -> list[Example]:
    rows = read_rows(path)
    return [Example(row["text"], None if row["intent"] == "oos" else row["intent"]) for row in rows]


def _lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").splitlines()
