"""The open intent detection table of Zhang et al., "TEXTOIR" (2021).

python -m benchmarks.textoir --data DIR [--method NAME] [--draws N]

A random share of the intents is kept, and the rest are out of scope. The figure is macro F1 over
the kept intents and out-of-scope. All cells have one false-reject rate, the best on the dev files.
"""

import argparse
import csv
import random
from itertools import product
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score

from benchmarks.folders import print_table
from offscope import Detector

SHARES = 0.25, 0.5, 0.75
PUBLISHED = {  # the best of KNNCL and DA-ADB, which fine-tune BERT or Llama
    "banking": (77.01, 83.67, 86.52),
    "stackoverflow": (82.83, 86.91, 86.84),
    "oos": (84.54, 88.86, 90.48),
}
RATES = 0.03, 0.05, 0.07, 0.085, 0.1, 0.125, 0.15, 0.2


def read_pairs(path: Path) -> list[tuple[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return [(row["text"], row["label"]) for row in csv.DictReader(file, delimiter="\t")]


def one_draw(folder: Path, share: float, draw: int, method: str) -> list[list[float]]:
    """Macro F1 at each of `RATES`, on the dev file and on the test file."""
    train = read_pairs(folder / "train.tsv")
    intents = sorted({intent for _, intent in train})
    kept = set(random.Random(draw).sample(intents, round(share * len(intents))))
    detector = Detector.train([row for row in train if row[1] in kept], method=method)
    thresholds = [detector.calibrate(false_reject_rate=rate).threshold for rate in RATES]

    def f1_by_rate(part: str) -> list[float]:
        texts, labels = zip(*read_pairs(folder / f"{part}.tsv"), strict=True)
        truth, verdicts = [i if i in kept else "oos" for i in labels], detector.check_many(texts)
        guesses = ([v.intent if v.score >= t else "oos" for v in verdicts] for t in thresholds)
        return [100 * f1_score(truth, guess, average="macro") for guess in guesses]

    return [f1_by_rate("dev"), f1_by_rate("test")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--method", default="kernel")
    parser.add_argument("--draws", type=int, default=10)
    args = parser.parse_args()
    runs = [
        one_draw(args.data / "textoir" / name, share, draw, args.method)
        for name, share, draw in product(PUBLISHED, SHARES, range(args.draws))
    ]
    cells = np.reshape(runs, (len(PUBLISHED), len(SHARES), args.draws, 2, -1)).mean(axis=2)
    on_dev = cells[:, :, 0].mean(axis=(0, 1))
    print_table(["Rate", *map(str, RATES)], [["Mean F1 on dev", *(f"{x:.2f}" for x in on_dev)]])
    ours, published = cells[:, :, 1, on_dev.argmax()], np.array([*PUBLISHED.values()])
    rows = [
        [name, *(f"{f1:.2f} ({f1 - best:+.2f})" for f1, best in zip(own, theirs, strict=True))]
        for name, own, theirs in zip(PUBLISHED, ours, published, strict=True)
    ]
    print_table([f"At a rate of {RATES[on_dev.argmax()]}", *(f"{s:.0%}" for s in SHARES)], rows)
    print(f"Mean lead over the best published: {(ours - published).mean():+.2f}")


if __name__ == "__main__":
    main()
