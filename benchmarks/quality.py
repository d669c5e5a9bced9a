"""offscope's quality with default settings.

python -m benchmarks.quality --data DIR [--method NAME] [--logs] [--split val] [--sets NAME...]
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.folders import SETS, print_table, read_rows
from offscope import Detector
from offscope.data.read import read_examples
from offscope.evaluation import evaluate

COLUMNS = {
    "auroc": "AUROC",
    "fpr95": "FPR95",
    "fpr95_oos": "FPR95, OOS positive",
    "accuracy": "Accuracy",
    "false_reject_rate": "False rejections",
    "oos_recall": "OOS recall",
    "mcc": "MCC",
}


def figures(detector: Detector, test) -> list[str]:
    metrics = evaluate(detector, read_examples(test)).metrics
    return [f"{100 * metrics[name]:.2f}" for name in COLUMNS]


def mixed_caught(detector: Detector, test: Path, clinc: Path) -> str:
    """The share rejected of in-scope messages that have an off-topic sentence added."""
    asides = [row["text"] for row in read_rows(clinc / "test.jsonl") if row["intent"] == "oos"]
    rows = [row for row in read_rows(test) if row["intent"] != "oos"]
    pairs = zip(rows[:: 1 + len(rows) // 300], asides[::3], strict=False)
    verdicts = detector.check_many(f"{row['text'].rstrip('.?! ')}. {aside}" for row, aside in pairs)
    return f"{100 * np.mean([not verdict.in_scope for verdict in verdicts]):.0f}"


def turns(data: Path, split: str, **options) -> None:
    """One turn in its conversation, trained on openers alone and then with whole dialogues."""
    rows = read_rows(data / "sgd-turns" / f"{split}.jsonl")
    texts, histories = [row["text"] for row in rows], [row["history"] for row in rows]
    kinds = np.array([row["kind"] for row in rows])
    in_scope = np.array([row["intent"] != "oos" for row in rows])
    openers = read_examples(data / "sgd-turns/train.jsonl")
    # Only dialogues that open with a training row, so none is a test conversation.
    known = {example.text for example in openers}
    spoken = read_rows(data / "sgd-dialogues/train.jsonl")
    usable = {
        r["dialogue"]
        for r in spoken
        if r["text"].lower().rstrip(".?! ") in known and r["turn"] == 1
    }
    later = [
        {"text": r["text"], "intent": r["intent"], "history": ["(an earlier turn)"]}
        for r in spoken
        if r["dialogue"] in usable and r["turn"] > 1
    ]
    table = []
    for name, examples in (("openers", [openers]), ("dialogues", [openers, later])):
        detector = Detector.train(*examples, **options)
        kept = np.array([verdict.in_scope for verdict in detector.check_many(texts, histories)])
        shares = (
            kept[in_scope & (kinds == "follow-up")],
            ~kept[kinds == "switch"],
            ~kept[~in_scope & (kinds == "follow-up")],
        )
        table.append([name, figures(detector, rows)[0], *(f"{100 * s.mean():.1f}" for s in shares)])
    headers = ["Follow-ups kept", "Switches caught", "Off-topic follow-ups caught"]
    print_table(["Trained on", "AUROC", *headers], table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--sets", nargs="+", default=[*SETS, "sgd-turns"])
    parser.add_argument("--method", default="kernel")
    parser.add_argument("--encoder")
    parser.add_argument("--logs", action="store_true", help="on the sets that have them")
    parser.add_argument("--split", default="test", choices=["val", "test"])
    args = parser.parse_args()
    options = {"method": args.method, "encoder": args.encoder}
    table = []
    for folder in (args.data / name for name in args.sets if name != "sgd-turns"):
        logs, test = folder / "logs.txt", folder / f"{args.split}.jsonl"
        if test.exists() and (logs.exists() or not args.logs):
            detector = Detector.train(
                folder / "train.jsonl", logs=logs if args.logs else None, **options
            )
            mixed = mixed_caught(detector, test, args.data / "clinc150")
            table.append([folder.name, *figures(detector, test), mixed])
    print_table(["Set", *COLUMNS.values(), "Mixed caught"], table)
    if "sgd-turns" in args.sets and not args.logs:
        turns(args.data, args.split, **options)


if __name__ == "__main__":
    main()
