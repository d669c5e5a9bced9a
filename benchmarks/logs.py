"""Awkward logs, real logs and discovery: python -m benchmarks.logs --data DIR"""

import argparse
import random
from pathlib import Path

import numpy as np

from benchmarks.folders import print_table, read_rows
from offscope import Detector
from offscope.data.read import read_examples
from offscope.discovery import discover
from offscope.evaluation import evaluate

SHOWN = ("auroc", "false_reject_rate", "mcc")


def measured(train, test, logs=None) -> np.ndarray:
    metrics = evaluate(Detector.train(train, logs=logs), read_examples(test)).metrics
    return 100 * np.array([metrics[name] for name in SHOWN])


def restyled(text: str, chance: random.Random) -> str:
    """As typed on a phone: fillers, dropped articles and dropped letters."""
    words = [word for word in text.lower().split() if word not in ("the", "a", "please")]
    words = [w[:2] + w[3:] if len(w) > 4 and chance.random() < 0.12 else w for w in words]
    start, end = chance.choice(["hey", "yo bot", "um", ""]), chance.choice(["pls", "thx", "lol"])
    return " ".join([start, *words, end]).replace("you", "u")


def awkward(data: Path, name: str) -> list[list[str]]:
    """1,000 training rows are set aside to make the logs; the validation set gives negatives."""
    chance = random.Random(0)
    rows = read_rows(data / name / "train.jsonl")
    chance.shuffle(rows)
    clean, train = [row["text"] for row in rows[:1000]], rows[1000:4000]
    off_topic = [r["text"] for r in read_rows(data / name / "val.jsonl") if r["intent"] == "oos"]
    turns = read_rows(data / "sgd-dialogues/train.jsonl")
    follow_ups = [r["text"] for r in turns if r["turn"] > 1 and len(r["text"]) < 30][:1500]
    cases = {
        "no out-of-scope line": clean,
        "half out of scope": off_topic + clean[: len(off_topic)],
        "one line 10,000 times": clean + off_topic[:1] * 10_000,
        "another style": [restyled(text, chance) for text in clean],
        "full of follow-ups": clean + follow_ups,
    }
    test = data / name / "test.jsonl"
    before = measured(train, test)
    return [
        [name, case, *(f"{change:+.2f}" for change in measured(train, test, logs) - before)]
        for case, logs in cases.items()
    ]


def real_traffic(data: Path, name: str) -> list[str]:
    """Each half of the test set serves as logs for the other, over three random halvings."""
    train, rows = data / name / "train.jsonl", read_rows(data / name / "test.jsonl")
    changes = []
    for seed in range(3):
        random.Random(seed).shuffle(rows)
        for logs, test in ((rows[::2], rows[1::2]), (rows[1::2], rows[::2])):
            changes.append(measured(train, test, [r["text"] for r in logs]) - measured(train, test))
    return [name, "half of the real traffic", *(f"{c:+.2f}" for c in np.mean(changes, axis=0))]


def first_group(data: Path, name: str) -> list:
    """The logs have no labels, so a classifier that was shown the hidden intent stands in."""
    folder = data / name
    detector = Detector.train(folder / "train.jsonl")
    group = discover(detector, folder / "logs.txt").groups[0].messages
    shown = read_examples(folder / "val.jsonl", folder / "test.jsonl")
    labeller = Detector.train([(example.text, example.intent or "hidden") for example in shown])
    hidden = [v.intent == "hidden" for v in labeller.check_many(message.text for message in group)]
    return [name, len(group), f"{100 * np.mean(hidden):.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data = parser.parse_args().data
    headers = ["Set", "Logs", "AUROC", "False rejections", "MCC"]
    print_table(
        headers, [real_traffic(data, f"hint3-{bot}") for bot in ("sofmattress", "curekart")]
    )
    print_table(
        headers, [row for name in ("snips", "banking77-near") for row in awkward(data, name)]
    )
    print_table(
        ["Set", "First group", "Purity"], [first_group(data, n) for n in ("snips", "fb-multi")]
    )


if __name__ == "__main__":
    main()
