"""Whether generated negatives help the method `kernel`, on validation data."""

import argparse
import json
from itertools import product
from pathlib import Path

from benchmarks.wang_mine.corpus import SETS, read_corpus, result_path, save_result
from offscope import Detector
from offscope.evaluation.metrics import ranking_metrics


def auroc(corpus, with_logs, negatives):
    copies = set(corpus.data.texts)  # `read_corpus` fills the logs with training rows
    logs = [line for line in corpus.data.logs if with_logs and line not in copies]
    kernel = Detector.train(corpus.data.originals, {"oos": negatives}, logs=logs).method
    return ranking_metrics(kernel.score(corpus.texts).scope, corpus.in_scope)["auroc"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    folder = parser.parse_args().data
    for name, run in product(SETS, ["messages", "messages-no-logs"]):
        source, output = result_path(name, run), result_path(name, f"kernel-{run}")
        if source.exists() and not output.exists():
            corpus = read_corpus(folder, name, validation=True)
            generated = json.loads(source.read_text())["texts"]
            found = [auroc(corpus, run == "messages", texts) for texts in ([], generated)]
            save_result(output, {"auroc": found})
