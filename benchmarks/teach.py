"""What one fix by `teach` costs, how far it reaches, and how it agrees with a full retraining.

python -m benchmarks.teach [rewordings] [agreement] [speed] [--data DIR] [--bots NAME...]

`fixes.csv` holds fixes to the sample bot, each with rewordings. They are model-written.
"""

import argparse
import csv
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.folders import print_table, small_bots
from offscope import Detector
from offscope.data.read import read_examples

BANK = Path(__file__).parent.parent / "examples" / "bank"


def outcomes(detector: Detector, texts: list[str]) -> np.ndarray:
    return np.array([v.intent if v else "oos" for v in detector.check_many(texts)])


def mistakes(detector: Detector, path: Path) -> list[tuple[str, str]]:
    """Rows that `detector` gets wrong; a rejected one, an accepted one, and so on in turn."""
    rows = [(e.text, e.intent or "oos") for e in read_examples(path)]
    found = outcomes(detector, [text for text, _ in rows])
    wrong = [row for row, outcome in zip(rows, found, strict=True) if row[1] != outcome]
    kinds = ([row for row in wrong if (row[1] == "oos") == oos] for oos in (False, True))
    return [row for pair in zip(*kinds, strict=False) for row in pair]


def rewordings(args: argparse.Namespace) -> None:
    detector = Detector.train(BANK / "intents.csv")
    test = read_examples(BANK / "test.csv")
    in_scope = [e.text for e in test if e.intent]
    negatives = [e.text for e in test if not e.intent]
    kept, caught = (outcomes(detector, texts) != "oos" for texts in (in_scope, negatives))
    with Path(__file__).with_name("fixes.csv").open(encoding="utf-8") as file:
        fixes = list(csv.reader(file))[1:]
    kinds: dict[str, list] = {"Out of scope": [], "An intent": [], "A new intent": []}
    for intent, text, *others in fixes:
        taught = detector.teach([(text, intent)])
        kind = 0 if intent == "oos" else 1 if intent in detector.intents else 2
        [*kinds.values()][kind].append(
            [
                *(np.mean(outcomes(d, others) == intent) for d in (detector, taught)),
                np.mean(kept & (outcomes(taught, in_scope) == "oos")),
                np.mean(~caught & (outcomes(taught, negatives) != "oos")),
            ]
        )
    rows = [[k, len(r), *(f"{100 * x:.1f}" for x in np.mean(r, axis=0))] for k, r in kinds.items()]
    headers = "Rewordings right before", "After", "In scope newly rejected", "Newly let in"
    print_table(["Taught as", "Fixes", *headers], rows)


def agreement(args: argparse.Namespace) -> None:
    rows = []
    for folder in small_bots(args.data) + [args.data / name for name in args.sets]:
        small = folder.parent.name == "small-bots"
        if small and args.bots and folder.name not in args.bots:
            continue
        detector = Detector.train(folder / "train.jsonl")
        texts = [example.text for example in read_examples(folder / "test.jsonl")]
        wrong = mistakes(detector, folder / ("traffic.jsonl" if small else "val.jsonl"))
        shares = []
        for fixes in wrong[:1], wrong[1:2], wrong[2:8]:
            taught = detector.teach(fixes)
            full = Detector.train(taught.examples)
            shares.append(100 * np.mean(outcomes(taught, texts) == outcomes(full, texts)))
        rows.append([folder.name, *shares])
    rows.append(["Mean", *np.mean([row[1:] for row in rows], axis=0)])
    print_table(
        ["Bot", "One example", "One negative", "Six fixes"],
        [[name, *(f"{share:.1f}" for share in shares)] for name, *shares in rows],
    )


def speed(args: argparse.Namespace) -> None:
    banking = read_examples(args.data / "banking77-near" / "train.jsonl")
    bots = {
        "1,000 examples": banking[:: len(banking) // 1000][:1000],
        "clinc150": read_examples(args.data / "clinc150" / "train.jsonl"),
    }
    rows = []
    for name, examples in bots.items():
        with tempfile.TemporaryDirectory() as folder:
            Detector.train(examples).save(Path(folder, "model"))
            detector = Detector.load(Path(folder, "model"))
        first = examples[0]
        fixes = [
            {"data": [("could you sort this one out for me", first.intent)]},
            {"data": [("what is the balance on my gift card", "oos")]},
            {"data": [("talk to a person", "handover")]},
            {"remove": first.text},
            {"remove_intents": first.intent},
        ]
        rows.append([name])
        for fix in fixes:
            started = time.process_time()
            detector.teach(*([fix.pop("data")] if "data" in fix else []), **fix)
            rows[-1].append(f"{time.process_time() - started:.2f}")
    headers = "An example", "A negative", "A new intent", "Remove an example", "Remove an intent"
    print_table(["Seconds of processor time", *headers], rows)


def main() -> None:
    parts = {part.__name__: part for part in (rewordings, agreement, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--data", type=Path)
    parser.add_argument("--bots", nargs="+")
    parser.add_argument("--sets", nargs="+", default=[], help="full-size sets, for the agreement")
    args = parser.parse_args()
    for name in args.parts or parts:
        parts[name](args)


if __name__ == "__main__":
    main()
