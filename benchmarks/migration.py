"""Models of format 1, as their own release judged with them and as this code does.

python -m benchmarks.migration --data DIR [--only PATTERN] [--train-only]

The release is taken from this clone's history. Its models stay in build/migration for the next run.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from benchmarks.folders import SETS, print_table, small_bots

RELEASE = "abfad71"
BUILD = Path("build/migration")
SHOWN = ("auroc", "false_reject_rate")


class Case(NamedTuple):
    folder: Path
    method: str = "kernel"
    logs: str | None = None
    calibration: str | None = None

    @property
    def name(self) -> str:
        size = "small-" if self.folder.parent.name == "small-bots" else ""
        extras = "+logs" * bool(self.logs) + "+calibrated" * bool(self.calibration)
        return f"{self.method}.{size}{self.folder.name}{extras}"


def cases(data: Path) -> Iterator[Case]:
    small = data / "small-bots"
    for folder in small_bots(data):
        yield Case(folder)
        yield Case(folder, logs="traffic.jsonl")
    for name in ("curekart", "sofmattress", "hwu64"):
        yield Case(small / name, calibration="traffic.jsonl")
    for name in [*SETS, "sgd-turns"]:
        yield Case(data / name)
        if (data / name / "logs.txt").exists():
            yield Case(data / name, logs="logs.txt")
    for method in ("topics", "fast", "gan"):
        for name in ("snips", "curekart"):
            yield Case(small / name, method, None if method == "topics" else "traffic.jsonl")
    yield Case(data / "banking77-near", "tuned", "logs.txt")


def release(*arguments) -> str:
    """Run the command line of the release."""
    source = BUILD / RELEASE
    if not source.exists():
        BUILD.mkdir(parents=True, exist_ok=True)
        archive = subprocess.check_output(
            ["git", "archive", f"--prefix={RELEASE}/", RELEASE, "src"]
        )
        subprocess.run(["tar", "-x", "-C", BUILD], input=archive, check=True)
    program = [sys.executable, "-c", "from offscope.cli.app import main; main()"]
    environment = os.environ | {"PYTHONPATH": str(source / "src")}
    return subprocess.check_output([*program, *arguments], env=environment, text=True)


def as_released(case: Case) -> dict:
    model, figures = BUILD / case.name, BUILD / f"{case.name}.json"
    if not figures.exists():
        logs = ["--logs", case.folder / case.logs] if case.logs else []
        release("train", case.folder / "train.jsonl", "-o", model, "--method", case.method, *logs)
        if case.calibration:
            release("calibrate", model, case.folder / case.calibration, "-o", model)
        figures.write_text(release("evaluate", model, case.folder / "test.jsonl", "--json"))
    return json.loads(figures.read_text())


def compared(case: Case) -> list[str]:
    from offscope import Detector
    from offscope.data.read import read_examples
    from offscope.evaluation import evaluate

    before, started = as_released(case), perf_counter()
    detector = Detector.load(BUILD / case.name)
    seconds = perf_counter() - started
    test = read_examples(case.folder / "test.jsonl")
    after = evaluate(detector, test).metrics
    cells = [f"{100 * before[n]:.2f} {100 * (after[n] - before[n]):+.2f}" for n in SHOWN]
    return [case.name, *cells, f"{seconds:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--only", default="*", help="such as 'kernel.small-*'")
    parser.add_argument("--train-only", action="store_true", help="stop once the models are made")
    args = parser.parse_args()
    chosen = [case for case in cases(args.data) if fnmatch(case.name, args.only)]
    for case in chosen:
        as_released(case)
    if not args.train_only:
        headers = ["Model", "AUROC, and its change", "False rejections", "Opening, s"]
        print_table(headers, list(map(compared, chosen)))


if __name__ == "__main__":
    main()
