"""Train and test everything that has no result yet. `tables` then writes the results up."""

import argparse
from pathlib import Path

from benchmarks.wang_mine.schedule import run_all

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", type=Path, required=True)
parser.add_argument("--jobs", type=int, default=1, help="processes; a GPU can serve about 12")
options = parser.parse_args()
run_all(options.data, options.jobs)
