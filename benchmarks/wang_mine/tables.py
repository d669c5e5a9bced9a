"""Rewrite the tables and figures of docs/wang-mine.md from the results so far."""

import argparse
import json
import re
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.folders import read_rows
from benchmarks.wang_mine import paper
from benchmarks.wang_mine.corpus import KL_EDGES, SEEDS, SETS, result_path
from offscope.evaluation.metrics import ranking_metrics, roc_curve
from offscope.reports.charts import COLOURS

METRICS = {"auroc": 2, "aupr": 2, "fpr95": 1, "fpr90": 1}  # and their decimals
ABLATIONS = {
    "gan": "`gan`",
    "no-kl": "No KL term for the generator",
    "entropy": "Entropy in place of KL",
    "no-logs": "The GAN without logs",
    "salad": "Word salad in place of the GAN",
    "classifier": "No generated messages",
    "as-printed": "Without our four changes",
    "no-focus": "The GAN imitates every sentence",
    "no-focus-no-kl": "The same, with no KL term",
    "no-covariance": "No covariance term",
    "no-strangers": "No random words",
    "full-weight": "λ = 1",
}
DRAWN = ["classifier", "kl-score", "seq-gan", "gan"]


def load(name, run, seed=0):
    path = result_path(name, run, seed)
    return json.loads(path.read_text()) if path.exists() else None


def seeds(name, run, in_scope):
    results = filter(None, (load(name, run, seed) for seed in SEEDS))
    found = [ranking_metrics(result["scores"], in_scope) for result in results]
    return [{key: 100 * value for key, value in metrics.items()} for metrics in found]


def mean(found, key):
    return f"{np.mean([metrics[key] for metrics in found]):.{METRICS[key]}f}"


def quality(name, in_scope):
    """Means over the seeds that were run, beside the paper's figures."""
    yield [name, *map(str.upper, METRICS)]
    for run, label in paper.NAMES.items():
        theirs = paper.FIGURES[run][4 * SETS.index(name) :]
        found = seeds(name, run, in_scope)
        ours = [mean(found, key) for key in METRICS if found]
        yield [label, *(f"{a} ({b})" for a, b in zip(ours, theirs, strict=False))]


def by_seed(truth):
    yield ["AUROC", *truth]
    for run in ("gan", "classifier"):
        found = [seeds(name, run, in_scope) for name, in_scope in truth.items()]
        yield [ABLATIONS[run], *(", ".join(mean([m], "auroc") for m in f) for f in found)]


def ablations(name, in_scope):
    yield [name, "AUROC", "FPR95", "Distinct messages"]
    for run, label in ABLATIONS.items():
        if result := load(name, run):
            first = seeds(name, run, in_scope)[:1]
            yield [label, mean(first, "auroc"), mean(first, "fpr95"), result.get("negatives", "")]
        else:
            yield [label]


def costs(name):
    yield [name, "Parameters", "To predict", "Training", "Prediction", "Device"]
    for run, theirs in paper.COSTS.items():
        if not (result := load(name, run)):
            yield [paper.NAMES[run]]
            continue
        seconds = result["train_seconds"]
        if run == "gan":
            seconds += load(name, "autoencoder")["seconds"]
            seconds += load(name, "classifier")["train_seconds"]
        ours = [f"{result[key] / 1e6:.2f}M" for key in ("parameters", "predict_parameters")]
        ours += [f"{seconds:.0f} s", f"{result['predict_seconds']:.2f} s"]
        cells = [f"{a} ({b})" for a, b in zip(ours, theirs, strict=True)]
        yield [paper.NAMES[run], *cells, result["device"]]


def samples():
    yield SETS
    yield from zip(*(load(name, "gan")["sample"][:5] for name in SETS), strict=True)


def replace_table(page, title, rows):
    """Put `rows` under the comment `title`. A row with no result stays as the page has it."""

    def rewritten(match):
        old = {line.split("|")[1].strip(" †"): line for line in match[2].splitlines(True)}
        headers, *body = rows
        lines = (
            f"| {' | '.join(map(str, row))} |\n" if len(row) > 1 else old.get(row[0], "")
            for row in (headers, ["---"] * len(headers), *body)
        )
        return match[1] + "".join(lines)

    pattern = rf"(<!-- {title} -->\n\n)((?:\|.*\n)*)"
    page.write_text(re.sub(pattern, rewritten, page.read_text("utf-8")), "utf-8")


def draw(name, in_scope, folder):
    scores = {run: np.array(load(name, run)["scores"]) for run in DRAWN}
    for run in ("classifier", "gan"):
        scores[run] = 1 / (1 + np.exp(-scores[run]))  # from log-odds back to the largest softmax
    scores["seq-gan"] = np.exp(scores["seq-gan"])

    curves = Figure(figsize=(8, 3.2), layout="constrained")
    roc, distances = curves.subplots(1, 2)
    for run, colour in zip([*DRAWN, "predecessor", "as-printed"], COLOURS, strict=True):
        curve = roc_curve(load(name, run)["scores"], in_scope)
        roc.plot(*curve, color=colour, label=paper.NAMES[run], linewidth=1.2)
    roc.set(xlabel="Out of scope accepted", ylabel="In scope accepted", xlim=(0, 0.6))
    roc.set(ylim=(0.7, 1), title="Figure 3: ROC")
    counts = load(name, "gan")["kl"]
    kinds = {
        "Examples": counts["examples"],
        "Real out of scope": np.histogram(scores["kl-score"][~in_scope], KL_EDGES)[0],
        "Generated": counts["negatives"],
    }
    for (label, count), colour in zip(kinds.items(), COLOURS, strict=False):
        shares = np.divide(count, sum(count))
        distances.stairs(shares, KL_EDGES, fill=True, alpha=0.55, color=colour, label=label)
    distances.set(xlabel="KL(U ‖ P)", ylabel="Share", title="Figure 5: KL distance")

    histograms = Figure(figsize=(8, 2.2), layout="constrained")
    for axes, run in zip(histograms.subplots(1, len(DRAWN)), DRAWN, strict=True):
        edges = np.histogram_bin_edges(scores[run], 30)
        sides = {"In scope": in_scope, "Out of scope": ~in_scope}
        for (label, rows), colour in zip(sides.items(), COLOURS, strict=False):
            axes.hist(scores[run][rows], edges, density=True, alpha=0.55, color=colour, label=label)
        axes.set(title=paper.NAMES[run], xlabel="Score", yticks=[])

    for axes in (roc, distances, histograms.axes[0]):
        axes.legend(frameon=False, fontsize=8)
    folder.mkdir(parents=True, exist_ok=True)
    curves.savefig(folder / "wang-mine-curves.png", dpi=90)
    histograms.savefig(folder / "wang-mine-scores.png", dpi=90)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--docs", type=Path, default=Path("docs"))
    options = parser.parse_args()
    truth = {
        name: np.array(
            [r["intent"] != "oos" for r in read_rows(options.data / name / "test.jsonl")]
        )
        for name in SETS
    }
    page = options.docs / "wang-mine.md"
    for name, in_scope in truth.items():
        replace_table(page, f"{name} quality", quality(name, in_scope))
    replace_table(page, "seeds", by_seed(truth))
    replace_table(page, "ablations", ablations("snips", truth["snips"]))
    replace_table(page, "costs", costs("clinc150"))
    replace_table(page, "samples", samples())
    draw("clinc150", truth["clinc150"], options.docs / "images")
