"""Whether generated negatives help the method `kernel`, on validation data."""

import argparse
import json
from dataclasses import replace
from pathlib import Path

from benchmarks.folders import print_table
from benchmarks.wang_mine.corpus import SETS, read_corpus, result_path, save_result
from offscope.evaluation.metrics import ranking_metrics
from offscope.methods.kernel import Kernel
from offscope.settings import Settings


def aurocs(corpus, run):
    """Without and with the messages that `run` generated."""
    path = result_path(corpus.name, f"kernel-{run}")
    if not path.exists():
        copies = set(corpus.data.texts)  # `read_corpus` fills the logs with training rows
        logs = [line for line in corpus.data.logs if run == "messages" and line not in copies]
        generated = json.loads(result_path(corpus.name, run).read_text())["texts"]
        found = []
        for negatives in ([], generated):
            kernel = Kernel.fit(replace(corpus.data, logs=logs, negatives=negatives), Settings())
            scope = kernel.method.score(corpus.texts).scope
            found.append(ranking_metrics(scope, corpus.in_scope)["auroc"])
        save_result(path, {"auroc": found})
    return [f"{100 * auroc:.2f}" for auroc in json.loads(path.read_text())["auroc"]]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    corpora = [read_corpus(parser.parse_args().data, name, validation=True) for name in SETS]
    rows = [[c.name, *aurocs(c, "messages-no-logs"), *aurocs(c, "messages")] for c in corpora]
    print_table(["AUROC", "No logs", "+ generated", "Logs", "+ generated"], rows)
