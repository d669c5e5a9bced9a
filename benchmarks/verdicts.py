"""`unsure`, `confidence`, `alternatives`, `intents=` and rates for intents, on the small bots.

python -m benchmarks.verdicts --data DIR [--method NAME] [--split traffic] [--bots NAME...]
python -m benchmarks.verdicts --data DIR --conversations [--split val]
python -m benchmarks.verdicts --model MODEL --messages FILE      what the fields cost
"""

import argparse
import random
from collections.abc import Callable
from pathlib import Path
from time import process_time

import numpy as np

from benchmarks.folders import print_table, read_rows, small_bots
from offscope import Detector
from offscope.data.read import read_examples
from offscope.evaluation import Evaluation, evaluate

FIELDS = {
    "Unsure": "unsure",
    "Errors among them": "errors_unsure",
    "Calibration error": "calibration_error",
    "With alternatives": "alternatives",
    "Misroutes that hold the right one": "alternatives_right",
}
LISTED, LISTS = 3, 20
FEWEST = 10  # test messages of an intent whose rate is read


def fields(found: Evaluation) -> list[float]:
    return [np.nan if (x := found.metrics[name]) is None else 100 * x for name in FIELDS.values()]


def narrowed(detector: Detector, rows: list) -> list[float]:
    """With a few random intents listed: the rejected among them, and the accepted of the rest."""
    decider, draw = detector.model.decider, random.Random(0)
    readings = detector.model.reader.read([row.text for row in rows])
    labels = np.array([decider.numbers.get(row.intent, -1) for row in rows])
    accepted, listed = [], []
    for _ in range(LISTS):
        mask = np.isin(
            range(len(decider.intents)), draw.sample(range(len(decider.intents)), LISTED)
        )
        accepted.append(decider.decide(readings, [mask] * len(rows)).in_scope)
        listed.append(np.append(mask, False)[labels])
    accepted, listed = np.array(accepted), np.array(listed)
    shares = ~accepted[listed], accepted[~listed & (labels >= 0)], accepted[:, labels < 0]
    return [100 * share.mean() for share in shares]


def fairness(found: Evaluation) -> list[float]:
    """The rate, its deviation between intents beyond chance, the worst, and the catches."""
    sizes, rejected = np.array(
        [(r.messages, r.rejected) for r in found.intents if r.messages > 1]
    ).T
    rate = rejected.sum() / sizes.sum()
    # Two messages of one intent are both rejected with the mean square of the intents' rates.
    variance = np.sum(rejected * (rejected - 1) / (sizes - 1)) / sizes.sum() - rate**2
    worst = max((rejected / sizes)[sizes >= min(FEWEST, np.median(sizes))])
    return [
        100 * rate,
        100 * max(variance, 0) ** 0.5,
        100 * worst,
        100 * found.metrics["oos_recall"],
    ]


def own_rate(detector: Detector, rows: list, rate: float) -> float:
    """The share of their messages that intents lose when every other one is given `rate`."""
    chosen = detector.intents[::2]
    calibrated = detector.calibrate(intent_rates=dict.fromkeys(chosen, rate))
    return (
        100
        * evaluate(calibrated, [r for r in rows if r.intent in chosen]).metrics["false_reject_rate"]
    )


def on_small_bots(args: argparse.Namespace) -> None:
    tables: dict[str, list] = {}
    outcomes, names = [], []
    for folder in small_bots(args.data):
        if args.bots and folder.name not in args.bots:
            continue
        detector = Detector.train(folder / "train.jsonl", method=args.method)
        rows = read_examples(folder / f"{args.split}.jsonl")
        found, fitted = evaluate(detector, rows), detector.model.decider.calibration.confidence
        variants = {"One threshold": detector, "Even": detector.calibrate(even=True)}
        if args.split == "test":
            on_traffic = detector.calibrate(folder / "traffic.jsonl")
            variants["One threshold, set on labelled traffic"] = on_traffic
            variants["Even, set on labelled traffic"] = on_traffic.calibrate(even=True)
        figures = {name: fairness(evaluate(variant, rows)) for name, variant in variants.items()}
        figures["fields"] = [*fields(found), fitted.sharpness, fitted.damping]
        figures["narrowed"] = narrowed(detector, rows)
        figures["own"] = [own_rate(detector, rows, rate) for rate in (0.01, 0.05, 0.2)]
        for name, row in figures.items():
            tables.setdefault(name, []).append(row)
        outcomes += found.outcomes
        names.append(folder.name)

    def mean(name: str) -> list[str]:
        return cells(np.nanmean(tables[name], axis=0))

    by_bot = [[name, *cells(row)] for name, row in zip(names, tables["fields"], strict=True)]
    together = ["All messages together", *cells(fields(Evaluation(outcomes, 0))), "", ""]
    print_table(
        ["Bot", *FIELDS, "Sharpness", "Damping"], [*by_bot, ["Mean", *mean("fields")], together]
    )
    print_table(
        ["Listed intents, rejected", "Other intents, accepted", "Out of scope, accepted"],
        [mean("narrowed")],
    )
    print_table(
        ["", "False rejections", "Deviation between intents", "Worst intent", "Caught"],
        [[name, *mean(name)] for name in variants],
    )
    print_table(["Rate asked for an intent", "1%", "5%", "20%"], [["Its rejections", *mean("own")]])


def on_conversations(args: argparse.Namespace) -> None:
    folder = args.data / "sgd-turns"
    detector = Detector.train(folder / "train.jsonl", method=args.method)
    path = folder / f"{args.split}.jsonl"
    kinds, table = [row["kind"] for row in read_rows(path)], []
    outcomes = evaluate(detector, path).outcomes
    for kind in ("opening", "follow-up"):
        found = Evaluation([o for o, own in zip(outcomes, kinds, strict=True) if own == kind], 0)
        stated = np.mean([verdict.confidence for row, verdict in found.outcomes if row.intent])
        table.append(
            [kind, *cells([*fields(found), 100 * stated, 100 * found.metrics["accuracy"]])]
        )
    print_table(["Turn", *FIELDS, "Mean confidence", "Accuracy"], table)


def costs(args: argparse.Namespace) -> None:
    detector = Detector.load(args.model, threads=1)
    texts = [row.text for row in read_examples(args.messages)][:1000]
    read, decider = detector.model.reader.read, detector.model.decider
    together, apart = read(texts), [read([text]) for text in texts]

    def microseconds(work: Callable[[], object]) -> str:
        times = []
        for _ in range(7):
            started = process_time()
            work()
            times.append(process_time() - started)
        return f"{1e6 * min(times) / len(texts):.2f}"

    works = {
        "Reading, in a batch": lambda: read(texts),
        "Deciding, in columns": lambda: decider.decide(together),
        "Deciding, into verdicts": lambda: decider.verdicts(together),
        "Reading, one at a time": lambda: [read([text]) for text in texts],
        "Deciding, one at a time": lambda: list(map(decider.verdicts, apart)),
    }
    print_table(["Stage", "µs a message"], [[name, microseconds(w)] for name, w in works.items()])


def cells(figures: list[float]) -> list[str]:
    return ["n/a" if np.isnan(figure) else f"{figure:.1f}" for figure in figures]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--data", type=Path)
    source.add_argument("--model", type=Path)
    parser.add_argument("--messages", type=Path)
    parser.add_argument("--method", default="kernel")
    parser.add_argument("--split", default="test", choices=["traffic", "val", "test"])
    parser.add_argument("--bots", nargs="+")
    parser.add_argument("--conversations", action="store_true")
    args = parser.parse_args()
    (costs if args.model else on_conversations if args.conversations else on_small_bots)(args)


if __name__ == "__main__":
    main()
