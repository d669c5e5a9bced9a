"""Quality and speed of offscope and its peers, side by side.

    python -m benchmarks.peers [--data DIR [--sets NAME... | --small-bots]] [--systems NAME...]

Without --data, CLINC150 is fetched from its publisher.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks.folders import LANGUAGES, SETS, clinc_folder, print_table, read_rows, small_bots
from benchmarks.peers.systems import OURS, PEERS
from benchmarks.peers.worker import timed
from offscope.evaluation.metrics import ranking_metrics

BUILD = Path("build/peers")
QUIET = {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
HEADERS = [
    "System",
    "AUROC",
    "FPR95",
    "Accuracy",
    "Messages/s",
    "One, ms",
    "Training, s",
    "Peak, GB",
]
SETFIT_COLD = "import setfit, sys; setfit.SetFitModel.from_pretrained(sys.argv[1]).predict(['hi'])"


def run(command: list, log: Path) -> None:
    with log.open("w") as file:
        status = subprocess.run(command, stdout=file, stderr=file, env=os.environ | QUIET)
    if status.returncode:
        raise SystemExit(f"{command} failed; see {log}")


def measure(system: str, data: Path, python: str, seconds: int = 3) -> list[str]:
    folder = BUILD / data.name / system
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    worker = [python, "-m", "benchmarks.peers.worker", system, data, folder, str(seconds)]
    run(worker, folder.with_suffix(".log"))
    result = json.loads(folder.with_suffix(".json").read_text())
    quality = ["", "", ""]
    if result["scores"]:
        truth = np.array([row["intent"] for row in read_rows(data / "test.jsonl")])
        metrics = ranking_metrics(np.array(result["scores"]), truth != "oos")
        accuracy = np.mean((result["intents"] == truth)[truth != "oos"])
        quality = [f"{100 * value:.1f}" for value in (metrics["auroc"], metrics["fpr95"], accuracy)]
    speed = f"{result['rate']:,.0f}", f"{1000 * result['single']:.3g}", f"{result['training']:.1f}"
    return [system, *quality, *speed, f"{result['peak'] / 1e9:.1f}"]


def on_small_bots(data: Path, pythons: dict[str, str]) -> None:
    """The English ones, since that is the language of the encoder that the peers are given."""
    bots = [folder for folder in small_bots(data) if folder.name not in LANGUAGES]
    rows = []
    for system, python in pythons.items():
        figures = np.array([measure(system, bot, python, seconds=0)[1:4] for bot in bots], float)
        rows.append([system, *(f"{x:.1f}" for x in (*figures.mean(axis=0), *figures[:, 0]))])
    print_table([*HEADERS[:4], *(bot.name for bot in bots)], rows)


def cold_starts(data: Path, peers_python: str) -> None:
    """Seconds from a new process to the first answer."""
    folder, text = BUILD / data.name, read_rows(data / "train.jsonl")[0]["text"]
    commands = {
        "offscope check": [
            Path(sys.executable).with_name("offscope"),
            "check",
            folder / "kernel",
            text,
        ],
        "SetFit": [peers_python, "-c", SETFIT_COLD, folder / "SetFit"],
    }
    rows = [
        [name, f"{min(timed(run, command, folder / 'cold.log')[1] for _ in range(2)):.2f}"]
        for name, command in commands.items()
    ]
    print_table(["Cold start", "Seconds"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--systems", nargs="+", default=[*OURS, *PEERS], choices=[*OURS, *PEERS])
    parser.add_argument("--peers-python", default=".venv-peers/bin/python")
    parser.add_argument("--small-bots", action="store_true", help="quality alone")
    args = parser.parse_args()
    pythons = {name: sys.executable if name in OURS else args.peers_python for name in args.systems}
    if args.small_bots:
        pythons.pop("sentence-transformers", None)
        on_small_bots(args.data, pythons)
        return
    folders = (
        [args.data / n for n in args.sets] if args.data else [clinc_folder(Path("build/clinc150"))]
    )
    for data in folders:
        print(f"## {data.name}\n", flush=True)
        print_table(HEADERS, [measure(system, data, pythons[system]) for system in args.systems])
        if {"kernel", "SetFit"} <= set(args.systems):
            cold_starts(data, args.peers_python)


main()
