"""Charts as SVG data addresses, for an <img>. No user's text is drawn in them."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from io import BytesIO
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, PercentFormatter

from offscope.evaluation.metrics import roc_curve
from offscope.evaluation.results import Evaluation

if TYPE_CHECKING:
    from offscope.evaluation.compare import Trial

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_INK = "#1f2933"


def score_chart(evaluation: Evaluation) -> str:
    axes = _axes("Score", f"Share of the {evaluation.unit}s of its kind")
    edges = np.linspace(0, 1, 41 if len(evaluation.scores) > 400 else 26)
    kinds = {"In scope": evaluation.in_scope, "Out of scope": ~evaluation.in_scope}
    for (label, rows), colour in zip(kinds.items(), COLOURS, strict=False):
        if rows.any():
            shares = np.histogram(evaluation.scores[rows], edges)[0] / rows.sum()
            axes.stairs(shares, edges, fill=True, color=colour, alpha=0.55, label=label)
    axes.axvline(evaluation.threshold, color=_INK, linestyle="--", linewidth=1, label="Threshold")
    axes.set_xlim(0, 1)
    axes.legend(frameon=False, ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))
    return _address(axes)


def roc_chart(evaluations: Mapping[str, Evaluation]) -> str:
    """A curve for each method, with a dot at its threshold."""
    axes = _axes("Out of scope let in", "In scope kept")
    for at, (method, evaluation) in enumerate(evaluations.items()):
        colour = COLOURS[at % len(COLOURS)]
        axes.plot(*roc_curve(evaluation.scores, evaluation.in_scope), color=colour, label=method)
        accepted = evaluation.scores >= evaluation.threshold
        point = accepted[~evaluation.in_scope].mean(), accepted[evaluation.in_scope].mean()
        axes.plot(*point, "o", color=colour, markeredgecolor="white", markersize=8, zorder=3)
    axes.set(xlim=(-0.02, 1), ylim=(0, 1.02))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    if len(evaluations) > 1:
        axes.legend(frameon=False, loc="lower right")
    return _address(axes)


def speed_chart(trials: Sequence["Trial"]) -> str:
    axes = _axes("Messages a second", "AUROC")
    for at, trial in enumerate(trials):
        point = trial.throughput, trial.evaluation.metrics["auroc"] or 0
        axes.plot(*point, "o", color=COLOURS[at % len(COLOURS)], markersize=9)
        axes.annotate(trial.method, point, (0, 9), textcoords="offset points", ha="center")
    speeds = np.log10([trial.throughput for trial in trials])
    axes.set(
        xscale="log", xlim=(10 ** np.floor(speeds.min() - 0.1), 10 ** np.ceil(speeds.max() + 0.1))
    )
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}"))
    axes.tick_params(axis="x", which="minor", labelbottom=False)
    axes.margins(y=0.2)
    return _address(axes)


def _axes(across: str, up: str) -> Axes:
    axes = Figure(figsize=(5.2, 3.6), layout="constrained").add_subplot(xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color("#9aa5b1")
    axes.tick_params(which="both", color="#9aa5b1", labelcolor=_INK)
    axes.grid(color="#e9edf1")
    axes.set_axisbelow(True)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return axes


def _address(axes: Axes) -> str:
    svg = BytesIO()
    assert isinstance(axes.figure, Figure)
    axes.figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{b64encode(svg.getvalue()).decode()}"
