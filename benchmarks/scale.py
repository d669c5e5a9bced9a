"""Training at ten times the size, and what the shortcuts of `kernel` cost.

python -m benchmarks.scale --data DIR [sizes] [shortcuts] [encoder]
"""

import argparse
import json
import os
import random
import subprocess
import sys
from pathlib import Path
from time import perf_counter
from unittest.mock import patch

from benchmarks.folders import print_table, read_rows
from benchmarks.peers.worker import timed

BUILD = Path("build/scale")
BRANDS = ["alpha", "bravo", "delta", "echo", "oscar", "tango", "victor"]


def command(*arguments) -> tuple[float, float]:
    """Seconds and peak gigabytes of one run of `offscope`."""
    started = perf_counter()
    program = Path(sys.executable).with_name("offscope")
    process = subprocess.Popen([program, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        raise SystemExit(f"offscope {arguments} failed")
    return perf_counter() - started, usage.ru_maxrss * 1024 / 1e9


def tenfold(clinc: Path) -> Path:
    """150,000 examples in 1,000 intents: CLINC150's, each under a brand name, before or after."""
    rows = read_rows(clinc / "train.jsonl")
    made = [
        {"text": text, "intent": f"{brand}/{row['intent']}"}
        for brand in BRANDS
        for number, row in enumerate(rows)
        for text in [f"{brand} {row['text']}", f"{row['text']} {brand}"][: 1 + number % 2]
    ]
    path = BUILD / "tenfold.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in made[:150_000]))
    return path


def million_lines(clinc: Path) -> Path:
    chance, lines = random.Random(0), (clinc / "logs.txt").read_text("utf-8").splitlines()
    path = BUILD / "million.txt"
    path.write_text("".join(f"{chance.choice(lines)} {n % 1000}\n" for n in range(1_000_000)))
    return path


def sizes(clinc: Path) -> None:
    jobs = {
        "400 examples": ["examples/bank/intents.csv", "-o", BUILD / "small"],
        "clinc150": [clinc / "train.jsonl", "-o", BUILD / "clinc150"],
        "150,000 examples": [tenfold(clinc), "-o", BUILD / "tenfold"],
        "clinc150, a million log lines": [
            *(clinc / "train.jsonl", "--logs", million_lines(clinc), "-o", BUILD / "million")
        ],
    }
    rows = [[name, *(f"{x:.1f}" for x in command("train", *job))] for name, job in jobs.items()]
    print_table(["offscope train", "Seconds", "Peak, GB"], rows)


def shortcuts(clinc: Path) -> None:
    from benchmarks.quality import COLUMNS, figures
    from offscope import Detector
    from offscope.encoders.checkpoint import read_checkpoint
    from offscope.encoders.sentence import SentenceEncoder
    from offscope.methods.kernel import experts, learner

    def exact_encoder(name):
        return SentenceEncoder.exact(read_checkpoint(name))

    variants = {
        "defaults": patch.dict({}),
        "float32 encoder": patch.object(SentenceEncoder, "named", exact_encoder),
        "one exact solve": patch.object(experts, "_NEAR_RIVALS", 10**6),
        "the term limit of 1,000 intents": patch.object(learner, "_MOST_WORD_WEIGHTS", 0),
    }
    rows = []
    for name, variant in variants.items():
        with variant:
            detector = Detector.train(clinc / "train.jsonl")
        rows.append([name, figures(detector, clinc / "test.jsonl")[0]])
    print_table(["clinc150", COLUMNS["auroc"]], rows)


def encoder(clinc: Path) -> None:
    """The encoder's rate, against a large int8 matrix product on the same cores."""
    import numpy as np

    from offscope.encoders.checkpoint import ENGLISH, read_checkpoint
    from offscope.encoders.onnx_graph import Graph, open_session
    from offscope.encoders.sentence import SentenceEncoder, open_tokenizer
    from offscope.support.threads import available_cores, in_threads

    checkpoint, cores = read_checkpoint(ENGLISH), available_cores()
    texts = [row["text"] for row in read_rows(clinc / "train.jsonl")]
    tokens = sum(
        len(found.ids) for found in open_tokenizer(checkpoint.tokenizer, 512).encode_batch(texts)
    )
    layers = [w for name, w in checkpoint.weights.items() if name.startswith("encoder.")]
    operations = 2 * tokens * sum(weight.size for weight in layers if weight.ndim == 2)
    encoders = {
        "float32": SentenceEncoder.exact(checkpoint),
        "int8": SentenceEncoder.quantized(checkpoint),
    }
    rows = []
    for name, found in encoders.items():
        seconds = timed(found.encode_all, texts)[1]
        rows.append([f"{name} encoder", f"{seconds:.1f}", f"{operations / seconds / 1e9:.0f}"])
    graph, size = Graph(), 1024
    left, right = graph.input("left", np.uint8, [size, size]), np.ones((size, size), np.int8)
    session = open_session(
        graph.serialize(graph.add("MatMulIntegerToFloat", left, right, 1.0, 1.0))
    )
    feeds = [{left: np.ones((size, size), np.uint8)}] * 1000
    seconds = timed(
        lambda: sum(1 for _ in in_threads(lambda f: len(session.run(None, f)), feeds, cores))
    )[1]
    rows.append(
        ["int8 product", f"{seconds:.1f}", f"{2 * size**3 * len(feeds) / seconds / 1e9:.0f}"]
    )
    print_table(["Work", "Seconds", "Billion operations/s"], rows)


def main() -> None:
    parts = {part.__name__: part for part in (sizes, shortcuts, encoder)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("parts", nargs="*", default=list(parts))
    args = parser.parse_args()
    BUILD.mkdir(parents=True, exist_ok=True)
    for name in args.parts:
        parts[name](args.data / "clinc150")


if __name__ == "__main__":
    main()
