"""What answers buy on the small bots, with their traffic's true labels for the owner.

python -m benchmarks.review [curve] [speed] --data DIR [--bots NAME...] [--owners NAME...]
                            [--answers N...]

The owners: "right" answers the questions of `Review`. So does "wrong", but one answer in ten is
the opposite. "random" labels lines that are drawn by chance. A bot may run out of traffic early.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.folders import print_table, small_bots
from offscope import Detector
from offscope.data.read import read_examples
from offscope.evaluation import evaluate
from offscope.review import Review

OWNERS = "right", "wrong", "random"
SHOWN = "auroc", "oos_recall", "false_reject_rate", "accuracy"
HEADERS = "AUROC", "Caught", "False rejections", "Accuracy"
WRONG_SHARE = 0.1


def answering(review: Review, labels: dict[str, str], owner: str) -> Iterator[None]:
    """Give one answer at each step."""
    random = np.random.default_rng(0)
    if owner == "random":
        for text in random.permutation(list(labels)).tolist():
            yield review.answer(text, labels[text])
    while owner != "random" and (questions := review.next()):
        text = questions[0].text
        label = labels[text]
        if owner == "wrong" and random.random() < WRONG_SHARE:
            label = questions[0].suggestions[0] if label == "oos" else "oos"
        yield review.answer(text, label)


def measured(review: Review, test: list) -> list[float]:
    """The figures of SHOWN; then for each error, its estimate and whether its range held."""
    metrics, errors = evaluate(review.detector, test).metrics, review.outcome.now
    found = [metrics[name] for name in SHOWN]
    for name, true in ("false_rejects", found[2]), ("missed", 1 - found[1]):
        estimate = errors and getattr(errors, name)
        found += [estimate.value, estimate.low <= true <= estimate.high] if errors else [np.nan] * 2
    return [100 * figure for figure in (*found, review.settled)]


def curve(args: argparse.Namespace) -> None:
    folders = [f for f in small_bots(args.data) if not args.bots or f.name in args.bots]
    figures = defaultdict(list)
    for folder in folders:
        traffic, test = (read_examples(folder / f"{name}.jsonl") for name in ("traffic", "test"))
        labels = {example.text: example.intent or "oos" for example in traffic}
        review = Review(Detector.train(folder / "train.jsonl"), list(labels))
        for owner in args.owners:
            while review.can_undo:
                review.undo()
            steps = answering(review, labels, owner)
            for count in args.answers if owner != "random" else [100]:
                for _ in range(count - len(review.answers)):
                    next(steps, None)
                if count or owner == args.owners[0]:
                    figures[owner, count].append(measured(review, test))
    estimates = "Estimate of false rejections", "In its range", "Of misses", "In its range"
    print_table(
        ["Owner", "Answers", *HEADERS, *estimates, "Told to stop"],
        [[*key, *(f"{x:.1f}" for x in np.mean(rows, axis=0))] for key, rows in figures.items()],
    )
    for (owner, count), rows in figures.items():
        if count == 100:
            print_table(
                [f"{owner}, 100 answers", *HEADERS, *estimates],
                [
                    [f.name, *(f"{x:.1f}" for x in r[:-1])]
                    for f, r in zip(folders, rows, strict=True)
                ],
            )


def speed(args: argparse.Namespace) -> None:
    """1,000 of clinc150's examples, and 20,000 lines of it and of other sets."""
    rows = read_examples(args.data / "clinc150" / "train.jsonl")
    intents = sorted({row.intent for row in rows})[:100]
    examples = [row for row in rows if row.intent in intents][::10]
    rows += read_examples(args.data / "snips" / "train.jsonl")
    known = {example.text for example in examples}
    labels = {
        r.text: r.intent if r.intent in intents else "oos" for r in rows if r.text not in known
    }
    labels = dict(list(labels.items())[:20_000])
    detector = Detector.train(examples)
    clock = [time.process_time()]
    review = Review(detector, list(labels))
    clock.append(time.process_time())
    for _ in zip(range(200), answering(review, labels, "right"), strict=False):
        review.settled  # noqa: B018  (the page asks this too)
        clock.append(time.process_time())
    review.detector  # noqa: B018
    start, *steps, learning = np.diff([*clock, time.process_time()])
    print_table(
        ["Seconds of processor time", "Start", "Next question", "Slowest", "Learning 200 answers"],
        [
            [
                f"{len(labels):,} lines",
                *(f"{x:.3f}" for x in (start, np.median(steps), max(steps), learning)),
            ]
        ],
    )


def main() -> None:
    parts = {part.__name__: part for part in (curve, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--bots", nargs="+")
    parser.add_argument("--owners", nargs="+", choices=OWNERS, default=OWNERS)
    parser.add_argument("--answers", nargs="+", type=int, default=[0, 25, 50, 100, 200])
    args = parser.parse_args()
    for name in args.parts or parts:
        parts[name](args)


if __name__ == "__main__":
    main()
