"""Bots of the size that owners really have, alone and with their own traffic as logs.

python -m benchmarks.small_bots --data DIR [--method NAME] [--encoder NAME] [--split traffic]
                                [--ablations]

With `--split traffic`, a third of the traffic is judged at a time, and the rest is the logs.
"""

import argparse
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.folders import print_table, small_bots
from offscope import Detector
from offscope.data.read import read_examples
from offscope.evaluation import Evaluation, evaluate
from offscope.methods.kernel import studying

SHOWN = ("auroc", "oos_recall", "false_reject_rate", "accuracy")


def figures(folder: Path, split: str, with_logs: bool, **options) -> list[float]:
    traffic = read_examples(folder / "traffic.jsonl")
    rounds = [(traffic, read_examples(folder / f"{split}.jsonl"))]
    if with_logs and split == "traffic":
        rounds = [
            ([r for n, r in enumerate(traffic) if n % 3 != k], traffic[k::3]) for k in range(3)
        ]
    outcomes = []
    for logs, test in rounds:
        lines = [row.text for row in logs] if with_logs else None
        outcomes += evaluate(
            Detector.train(folder / "train.jsonl", logs=lines, **options), test
        ).outcomes
    return [100 * Evaluation(outcomes, 0).metrics[name] for name in SHOWN]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--method", default="kernel")
    parser.add_argument("--encoder")
    parser.add_argument("--split", default="test", choices=["traffic", "test"])
    parser.add_argument("--bots", nargs="+")
    parser.add_argument("--ablations", action="store_true", help="of what logs teach")
    args = parser.parse_args()
    folders = [f for f in small_bots(args.data) if not args.bots or f.name in args.bots]

    def measured(with_logs: bool) -> np.ndarray:
        options = {"method": args.method, "encoder": args.encoder}
        return np.array([figures(folder, args.split, with_logs, **options) for folder in folders])

    alone = measured(False)
    both = np.hstack([alone, measured(True)[:, :3]])
    names = [*(folder.name for folder in folders), "Mean"]
    rows = [
        [name, *(f"{x:.1f}" for x in row)]
        for name, row in zip(names, [*both, both.mean(0)], strict=True)
    ]
    headers = ["AUROC", "Caught", "False rejections", "Accuracy"]
    print_table(["Bot", *headers, *(f"{name}, with logs" for name in headers[:3])], rows)
    if args.ablations:
        rows = []
        for name, value in [("GAIN", 1.5), ("GAIN", 5), ("RIDGE", 1), ("RIDGE", 8)]:
            with patch.object(studying, name, value):
                gains = measured(True)[:, 0] - alone[:, 0]
            rows.append([f"{name} {value}", f"{gains.mean():+.1f}", f"{gains.min():+.1f}"])
        print_table(["With", "Mean change of AUROC", "Worst"], rows)


if __name__ == "__main__":
    main()
