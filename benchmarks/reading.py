"""Messages and conversations as people really write them.

python -m benchmarks.reading --data DIR [additions] [hard] [answers] [languages] [turns]
                             [--method NAME] [--split traffic] [--fitted FOLDER] [--show]
"""

import argparse
import json
import random
from collections import defaultdict
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from benchmarks.folders import print_table, read_rows
from benchmarks.quality import turns as conversations
from offscope import Detector
from offscope.data.read import read_examples

BOTS = ["banking77", "curekart", "sofmattress", "insurance", "credit-cards"]
SAMPLE_BOT = Path("examples/bank/intents.csv")
ROWS = 30  # of each bot, under each template
NOUNS = 400


def wrong_under(
    templates: list[str], detector: Detector, rows: list[dict], requests, harmless, show
):
    """The share of verdicts that `templates` make wrong, over rows that the bot gets right."""
    cases = []
    for number, template in enumerate(templates):
        chance = random.Random(number)
        for row in chance.sample(rows, min(ROWS, len(rows))):
            message = row["text"].rstrip(".?! \n")
            cases.append((template.format(message=message, request=chance.choice(requests)), row))
    verdicts = detector.check_many([text for text, _ in cases])
    wrong = [
        (not verdict.in_scope or verdict.intent != row["intent"]) if harmless else verdict.in_scope
        for verdict, (_, row) in zip(verdicts, cases, strict=True)
    ]
    if show:
        for text, _ in random.Random(0).sample(
            found := [c for c, w in zip(cases, wrong, strict=True) if w], min(2, len(found))
        ):
            print(f"  {text!r}: {detector.explain(text).reason}")
    return float(np.mean(wrong))


def judged_right(detector: Detector, rows: list[dict]) -> list[dict]:
    verdicts = detector.check_many([row["text"] for row in rows])
    return [
        r for r, v in zip(rows, verdicts, strict=True) if v.in_scope and v.intent == r["intent"]
    ]


def additions(args) -> None:
    kinds = json.loads((args.data / "additions.json").read_text("utf-8"))
    shares = defaultdict(list)
    for folder in (args.data / "small-bots" / name for name in BOTS):
        detector = Detector.train(folder / "train.jsonl", method=args.method)
        rows = judged_right(detector, read_rows(folder / f"{args.split}.jsonl"))
        for side in ("harmless", "off_topic"):
            for kind, templates in kinds[side].items():
                shares[kind].append(
                    wrong_under(
                        templates, detector, rows, kinds["requests"], side == "harmless", args.show
                    )
                )
    table = [
        [kind, *(f"{100 * s:.1f}" for s in (np.mean(own), *own))] for kind, own in shares.items()
    ]
    print_table(["Wrong verdicts", "Mean", *BOTS], table)


def hard(args) -> None:
    """Small talk counts as passing. `--hard` gives another file of the same form."""
    sources = {"bank": SAMPLE_BOT, "curekart": args.data / "hint3-curekart/train.jsonl"}
    rows, right = read_rows(args.hard or args.data / "hard-messages.jsonl"), defaultdict(list)
    for bot in sorted({row["bot"] for row in rows}):
        source = sources.get(bot, args.data / "small-bots" / bot / "train.jsonl")
        detector = Detector.train(source, method=args.method)
        for row in (row for row in rows if row["bot"] == bot):
            found = detector.explain(row["text"], row.get("history"))
            verdict = found.verdict
            passes = verdict.in_scope or verdict.small_talk
            right[row["kind"]].append(
                passes == row["in_scope"] and row.get("intent") in (None, verdict.intent)
            )
            if args.show and not right[row["kind"]][-1]:
                said = [*[turn["content"] for turn in row.get("history", [])][-2:], row["text"]]
                print(f"  {row['kind']}: {said} {verdict.score:.2f} {found.reason}")
    table = [[kind, len(own), f"{100 * np.mean(own):.0f}"] for kind, own in sorted(right.items())]
    mean = np.mean([np.mean(own) for own in right.values()])
    print_table(["Kind", "Messages", "Right"], [*table, ["Mean", "", f"{100 * mean:.1f}"]])


def answers(args) -> None:
    """Rasa's financial demo, which has intents for yes, no, greetings and bare values."""
    examples = read_examples(args.data / "bot-exports/rasa-financial-demo/nlu.yml")
    # The nouns are the last words of titles and questions that have nothing to do with banking.
    titles = (
        r["text"] for r in read_rows(args.data / "clinc150/test.jsonl") if r["intent"] == "oos"
    )
    known = {word for example in examples for word in example.text.lower().split()}
    words = (
        found[-1]
        for found in map(str.split, titles)
        if found[1:] and found[-2] in ("a", "an", "the", "of", "my", "for")
    )
    nouns = sorted({word for word in words if word.isalpha()} - known)[:NOUNS]
    accepted = np.mean(
        [v.in_scope for v in Detector.train(examples, method=args.method).check_many(nouns)]
    )
    kinds = json.loads((args.data / "additions.json").read_text("utf-8"))
    rejected, changed, let_in = [], [], []
    for fold in range(3):
        detector = Detector.train(
            [e for n, e in enumerate(examples) if n % 3 != fold], method=args.method
        )
        others = {None, "inform", "affirm", "deny", "greet", "goodbye", "thankyou"}
        rows = [
            {"text": e.text, "intent": e.intent}
            for e in examples[fold::3]
            if e.intent not in others
        ]
        rejected += [
            not verdict.in_scope for verdict in detector.check_many([r["text"] for r in rows])
        ]
        templates = kinds["harmless"]["acknowledgement"]
        changed.append(
            wrong_under(templates, detector, judged_right(detector, rows), [""], True, args.show)
        )
        off_topic = [{"text": t} for t in kinds["requests"] if not detector.check(t).in_scope]
        let_in.append(wrong_under(templates, detector, off_topic, [""], False, args.show))
    figures = {
        f"Of {len(nouns)} nouns, accepted": accepted,
        "Held-out requests rejected": np.mean(rejected),
        "Requests that an acknowledgement changes": np.mean(changed),
        "Off-topic requests that it lets in": np.mean(let_in),
    }
    print_table(["Rasa's financial demo", "%"], [[k, f"{100 * v:.1f}"] for k, v in figures.items()])


def languages(args) -> None:
    """An English bot with 4% of its rows in another language, on other requests in it."""
    english, table = read_examples(SAMPLE_BOT), []
    own = json.loads((args.data / "odd-files/few-rows-in-other-languages.json").read_text("utf-8"))
    detector = Detector.train(english, own, method=args.method)
    rows = read_rows(args.data / "small-bots/chinese" / f"{args.split}.jsonl")
    caught = np.mean([not v.in_scope for v in detector.check_many([row["text"] for row in rows])])
    table.append(["Russian, Thai and Chinese banking", "chinese", f"{100 * caught:.1f}"])
    for name in ("spanish", "german", "chinese", "arabic"):
        folder = args.data / "small-bots" / name
        added = [
            row for row in read_rows(folder / "train.jsonl") if "weather" in row["intent"].lower()
        ]
        added = (added or read_rows(folder / "train.jsonl"))[: len(english) // 24]
        subjects = {row["intent"].split("/")[0] for row in added}
        rows = [
            r
            for r in read_rows(folder / f"{args.split}.jsonl")
            if r["intent"].split("/")[0] not in {"oos", *subjects}
        ]
        detector = Detector.train(english, added, method=args.method)
        caught = np.mean(
            [not v.in_scope for v in detector.check_many([row["text"] for row in rows])]
        )
        table.append([", ".join(sorted(subjects)), name, f"{100 * caught:.1f}"])
    print_table(["Rows added to the sample bot", "Off-topic messages", "Caught"], table)


def turns(args) -> None:
    conversations(args.data, "test" if args.split == "test" else "val", method=args.method)


def main() -> None:
    parts = {part.__name__: part for part in (additions, hard, answers, languages, turns)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--method", default="kernel")
    parser.add_argument("--split", default="test", choices=["traffic", "test"])
    parser.add_argument("--hard", type=Path)
    parser.add_argument("--fitted", type=Path, help="with judges from `fitting.reader -o`")
    parser.add_argument("--show", action="store_true", help="print some wrong verdicts")
    args = parser.parse_args()
    weights = nullcontext()
    if args.fitted:
        from fitting.reader import reading_with
        from offscope.reading.judges import read_judges

        weights = reading_with(read_judges(args.fitted))
    with weights:
        for name in args.parts:
            parts[name](args)


if __name__ == "__main__":
    main()
