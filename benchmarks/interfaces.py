"""Saved models through Python, the command line and HTTP, on short and long messages.

    python -m benchmarks.interfaces --data DIR MODEL... [--commands TRAIN]

With --commands, the other commands are timed too, on the first model and its training file.
"""

import argparse
import json
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.folders import print_table, read_rows
from benchmarks.http_load import post
from benchmarks.peers.worker import timed
from benchmarks.scale import command
from benchmarks.server import answered, serving
from offscope import Detector

HEADERS = [
    *("Model", "Python, ms", "with 20 turns", "5,000 characters", "Batch, messages/s"),
    *("HTTP, ms", "5,000 characters", "`check`, s", "5,000 characters", "`score`, s"),
]


def milliseconds(work, items) -> str:
    return f"{1000 * median(timed(work, item)[1] for item in items):.3g}"


def measure(model: Path, test: Path, scratch: Path) -> list[str]:
    texts = [row["text"] for row in read_rows(test)]
    short, long = texts[::20], [". ".join(texts[n::10])[:5000] for n in range(10)]
    roles = ["user", "assistant"] * 10
    history = [{"role": role, "content": text} for role, text in zip(roles, texts, strict=False)]
    detector = Detector.load(model)
    detector.check("hello", history)
    row = [
        "/".join(model.parts[-2:]),
        milliseconds(detector.check, short),
        milliseconds(lambda text: detector.check(text, history), short),
        milliseconds(detector.check, long),
        f"{len(texts) / timed(detector.check_many, texts)[1]:,.0f}",
    ]
    with serving(model) as port:
        for messages in (short, long):
            requests = [post("/v1/check", json.dumps({"text": t}).encode()) for t in messages]
            row.append(f"{1000 * median(r.seconds for r in answered(port, requests, 1)):.3g}")
    runs = [
        ("check", model, short[0]),
        ("check", model, long[0]),
        ("score", model, test, "-o", scratch / "out.csv"),
    ]
    return row + [f"{command(*arguments)[0]:.2f}" for arguments in runs]


def other_commands(model: Path, train: Path, clinc: Path, scratch: Path) -> None:
    runs = {
        "--help": [],
        "evaluate TEST": [model, clinc / "test.jsonl"],
        "evaluate --report": [model, clinc / "test.jsonl", "--report", scratch / "report.html"],
        "evaluate": [model],
        "calibrate": [model, "-o", scratch / "new", "--false-reject-rate", 0.1],
        "inspect": [train],
        "discover": [model, clinc / "logs.txt", "-o", scratch / "to-label.csv"],
    }
    rows = [[name, f"{command(name.split()[0], *rest)[0]:.2f}"] for name, rest in runs.items()]
    print_table([f"Command, on {model.name}", "Seconds"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--commands", type=Path, metavar="TRAIN")
    args = parser.parse_args()
    clinc = args.data / "clinc150"
    with TemporaryDirectory() as folder:
        print_table(HEADERS, [measure(m, clinc / "test.jsonl", Path(folder)) for m in args.models])
        if args.commands:
            other_commands(args.models[0], args.commands, clinc, Path(folder))


if __name__ == "__main__":
    main()
