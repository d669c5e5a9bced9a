"""The rate and peak memory of `offscope score`, beside the in-process rate of the same model.

python -m benchmarks.streaming --model build/fast --rows 10000000 --formats parquet
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

FORMATS = ["csv", "jsonl", "parquet"]
BATCH = 8192
SAMPLE_SECONDS = 5


def batches(messages: Path, rows: int) -> Iterator[dict[str, list]]:
    """The messages over and over, each with its row number, so that no cache can help."""
    from offscope.data.logs import read_logs

    texts = read_logs(messages)
    for start in range(0, rows, BATCH):
        ids = list(range(start, min(start + BATCH, rows)))
        yield {"id": ids, "text": [f"{texts[n % len(texts)]} {n}" for n in ids]}


def write_input(path: Path, messages: Path, rows: int) -> None:
    from offscope.data.arrow import schema_of
    from offscope.data.formats import writer

    module, schema = writer(path, (path.suffix,)), schema_of({"id": [0], "text": [""]})
    module.write((module.encode(batch, schema) for batch in batches(messages, rows)), path, schema)


def in_process_rate(model: Path, messages: Path, rows: int) -> float:
    from offscope import Detector

    detector = Detector.load(model)
    detector.check_many(["warm up"] * 100)
    done, seconds = 0, 0.0
    for batch in batches(messages, rows):
        start = time.perf_counter()
        done += len(detector.check_many(batch["text"]))
        seconds += time.perf_counter() - start
        if seconds > SAMPLE_SECONDS:
            break
    return done / seconds


def run_command(*arguments: object) -> tuple[float, float]:
    """Seconds from start to exit, and the peak resident memory in megabytes."""
    program = [sys.executable, "-c", "from offscope.cli.app import main; main()"]
    start = time.perf_counter()
    process = subprocess.Popen([*program, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("offscope score failed.")
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--messages", type=Path, default=Path("examples/bank/logs.txt"))
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=FORMATS)
    options = parser.parse_args()
    Path("build").mkdir(exist_ok=True)
    # This process stays small: a child's peak memory starts from its parent's.
    with (
        ProcessPoolExecutor(1, get_context("spawn")) as aside,
        TemporaryDirectory(dir="build") as scratch,
    ):
        rate = aside.submit(in_process_rate, options.model, options.messages, options.rows).result()
        print(f"check_many in process: {rate:,.0f} rows/s\n")
        print("| Format | Rows | Rows/s | Share of in-process | Peak MB |\n|---|---|---|---|---|")
        for suffix in options.formats:
            source, output = Path(scratch, f"in.{suffix}"), Path(scratch, f"out.{suffix}")
            aside.submit(write_input, source, options.messages, options.rows).result()
            seconds, peak = run_command("score", options.model, source, "-o", output)
            speed = options.rows / seconds
            print(
                f"| {suffix} | {options.rows:,} | {speed:,.0f} | {speed / rate:.0%} | {peak:.0f} |"
            )
            source.unlink()
            output.unlink()


if __name__ == "__main__":
    main()
