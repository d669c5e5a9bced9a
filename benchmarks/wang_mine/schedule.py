"""Which runs the tables need, in which order, on how many processes."""

from concurrent.futures import ProcessPoolExecutor, wait
from functools import cache
from multiprocessing import get_context

import torch

from benchmarks.wang_mine.corpus import (
    SEEDS,
    SETS,
    read_corpus,
    result_path,
    save_result,
    word_vectors,
)
from benchmarks.wang_mine.runs import RUNS, Lab

ABLATIONS = ["no-kl", "entropy", "no-logs", "salad"]
OUR_CHANGES = ["no-focus", "no-focus-no-kl", "no-covariance", "no-strangers", "full-weight"]


def plan(sets, runs, seeds=(0,)):
    return [(name, run, seed) for seed in seeds for run in runs for name in sets]


TIMED = plan(["clinc150"], ["classifier", "autoencoder", "gan", "reconstruction"])
SHARED = plan(SETS, ["autoencoder", "classifier"], SEEDS)
REST = [  # the longest first
    *plan(["clinc150"], ["predecessor", "seq-gan"]),
    *plan(SETS, ["gan"], SEEDS),
    *plan(SETS, ["as-printed", "reconstruction", "no-nouns", "no-verbs"]),
    *plan(["snips"], [*ABLATIONS, *OUR_CHANGES]),
]
corpus_of = cache(read_corpus)


def work(folder, job):
    name, run, seed = job
    result = RUNS[run](Lab(corpus_of(folder, name), word_vectors(folder, name), seed))
    results = result if run in result else {run: result}  # some runs yield several rows
    for row in sorted(results, key=run.__eq__):  # the run's own file is last: it marks the end
        save_result(result_path(name, row, seed), results[row])
    print(*job, flush=True)


def start_worker(threads):
    torch.set_num_threads(threads)
    torch.set_float32_matmul_precision("high")


def run_all(folder, jobs):
    for name in SETS:
        word_vectors(folder, name)
    threads = max(torch.get_num_threads() // jobs, 1)
    futures = []
    with ProcessPoolExecutor(jobs, get_context("spawn"), start_worker, (threads,)) as pool:
        # The pipeline's runs for Table 6 have the machine to themselves.
        for group in (*([job] for job in TIMED), SHARED, REST):
            waiting = [job for job in dict.fromkeys(group) if not result_path(*job).exists()]
            futures += [pool.submit(work, folder, job) for job in waiting]
            wait(futures)
    for future in futures:
        future.result()
