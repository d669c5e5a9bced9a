"""Time `offscope train --method gan` on the paper's CLINC data, threshold included."""

import argparse
import resource
import time
from pathlib import Path

import torch

from offscope import Detector
from offscope.data.read import read_examples
from offscope.evaluation import evaluate
from offscope.support.progress import show_progress

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    clinc = parser.parse_args().data / "clinc150"
    wall, processor = time.perf_counter(), time.process_time()
    with show_progress():
        detector = Detector.train(
            clinc / "paper/train.jsonl", logs=clinc / "paper/logs.txt", method="gan"
        )
    wall, processor = time.perf_counter() - wall, time.process_time() - processor
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # Linux counts kilobytes
    print(f"{torch.get_num_threads()} threads: {wall:.0f} s, {processor:.0f} s of processor time")
    print(f"Peak memory: {peak:.2f} GB")
    print(evaluate(detector, read_examples(clinc / "test.jsonl")).metrics)
