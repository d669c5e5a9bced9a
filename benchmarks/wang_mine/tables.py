"""Rewrite the tables and figures of docs/wang-mine.md from the results so far."""

import argparse
import io
import json
import re
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.folders import print_table, read_rows
from benchmarks.wang_mine import paper
from benchmarks.wang_mine.corpus import KL_EDGES, SETS, result_path
from offscope.evaluation.metrics import ranking_metrics, roc_curve
from offscope.reports.charts import COLOURS

METRICS = {"auroc": 2, "aupr": 2, "fpr95": 1, "fpr90": 1}  # and their decimals
ABLATIONS = {
    "gan": "`gan`",
    "no-kl": "No KL term for the generator",
    "entropy": "Entropy in place of KL",
    "no-logs": "No logs",
    "salad": "Word salad in place of the GAN",
    "classifier": "No generated messages",
    "predecessor": "Zheng et al.'s design",
    "as-printed": "Without our four changes",
    "no-focus": "The GAN imitates every sentence",
    "no-focus-no-kl": "The same, with no KL term",
    "no-covariance": "No covariance term",
    "no-strangers": "No random words",
    "full-weight": "λ = 1",
}
NOT_RUN = "not run"
DRAWN = ["classifier", "kl-score", "bert-euclid", "gan"]


def load(name, run, seed=0):
    path = result_path(name, run, seed)
    return json.loads(path.read_text()) if path.exists() else None


def seeds(name, run, in_scope):
    results = filter(None, (load(name, run, seed) for seed in range(3)))
    found = [ranking_metrics(result["scores"], in_scope) for result in results]
    return [{key: 100 * value for key, value in metrics.items()} for metrics in found]


def print_quality(name, in_scope):
    rows = []
    for run, label in paper.NAMES.items():
        theirs = paper.FIGURES[run][4 * SETS.index(name) :]
        found = seeds(name, run, in_scope)
        ours = [f"{found[0][key]:.{n}f}" if found else NOT_RUN for key, n in METRICS.items()]
        rows.append([label, *(f"{a} ({b})" for a, b in zip(ours, theirs, strict=False))])
    print_table([name, *map(str.upper, METRICS)], rows)


def print_seeds(name, runs, in_scope):
    rows = []
    for run in runs:
        if found := seeds(name, run, in_scope):
            each = ", ".join(f"{metrics['auroc']:.2f}" for metrics in found)
            means = [np.mean([metrics[key] for metrics in found]) for key in ("auroc", "fpr95")]
            count = load(name, run).get("negatives", "")
            rows.append([ABLATIONS[run], each, f"{means[0]:.2f}", f"{means[1]:.1f}", count])
        else:
            rows.append([ABLATIONS[run], NOT_RUN, "", "", ""])
    print_table([name, "AUROC by seed", "Mean", "Mean FPR95", "Distinct negatives"], rows)


def print_costs(name):
    rows = []
    for run, theirs in paper.COSTS.items():
        if result := load(name, run):
            seconds = result["train_seconds"]
            if run == "gan":
                seconds += load(name, "autoencoder")["seconds"]
                seconds += load(name, "classifier")["train_seconds"]
            ours = [f"{result[key] / 1e6:.2f}M" for key in ("parameters", "predict_parameters")]
            ours += [f"{seconds:.0f} s", f"{result['predict_seconds']:.2f} s"]
            cells = [f"{a} ({b})" for a, b in zip(ours, theirs, strict=True)]
            rows.append([paper.NAMES[run], *cells, result["device"]])
        else:
            rows.append([paper.NAMES[run], *(f"{NOT_RUN} ({cell})" for cell in theirs), ""])
    print_table([name, "Parameters", "To predict", "Training", "Prediction", "Device"], rows)


def print_kernel():
    rows = []
    for name in SETS:
        results = (load(name, f"kernel-{run}") for run in ("messages-no-logs", "messages"))
        found = [auroc for result in results for auroc in (result["auroc"] if result else [0, 0])]
        rows.append([name, *(f"{100 * auroc:.2f}" if auroc else NOT_RUN for auroc in found)])
    print_table(["AUROC", "No logs", "With generated", "Logs", "With generated"], rows)


def print_samples():
    samples = {name: result["sample"] for name in SETS if (result := load(name, "gan"))}
    print_table(list(samples), list(zip(*samples.values(), strict=True)))


def replace_table(page, title, print_it, *arguments):
    """Put what `print_it` prints in place of the table under the comment `title`."""
    with redirect_stdout(io.StringIO()) as table:
        print_it(*arguments)
    pattern = rf"(<!-- {title} -->\n\n)(\|.*\n)*\n?"
    text = re.sub(pattern, lambda match: match[1] + table.getvalue(), page.read_text("utf-8"))
    page.write_text(text, "utf-8")


def draw(name, in_scope, folder):
    scores = {run: np.array(load(name, run)["scores"]) for run in DRAWN}
    for run in ("classifier", "gan"):
        scores[run] = 1 / (1 + np.exp(-scores[run]))  # from log-odds back to the largest softmax

    curves = Figure(figsize=(8, 3.2), layout="constrained")
    roc, distances = curves.subplots(1, 2)
    for run, colour in zip([*DRAWN, "bert-msp", "no-nouns"], COLOURS, strict=True):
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
        replace_table(page, f"{name} quality", print_quality, name, in_scope)
        runs = ABLATIONS if name == "snips" else ["gan", "classifier"]
        replace_table(page, f"{name} seeds", print_seeds, name, runs, in_scope)
    replace_table(page, "costs", print_costs, "clinc150")
    replace_table(page, "kernel", print_kernel)
    replace_table(page, "samples", print_samples)
    draw("clinc150", truth["clinc150"], options.docs / "images")
