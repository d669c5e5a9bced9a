"""The results as Markdown tables and a chart. EERs are percentages; means are over scenarios."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from benchmarks.lane_kawahara.scenarios import TURNS
from offscope.reports.charts import COLOURS

Results = dict[str, dict[str, dict[str, Any]]]  # language, held-out topic, what was measured

_NAMES = {
    "plain": "Largest confidence, plain SVMs",
    "largest": "Largest confidence, our SVMs",
    "T wrd": "T, WRD",
    "T top": "T, TOP",
    "T ver": "T, VER",
    "C wrd": "C, WRD",
    "C top": "C, TOP",
    "C ver": "C, VER",
    "C top, equal weights": "C, TOP, all weights equal",
    "C top, Janome": "C, TOP, words from Janome",
    "checked": "`offscope score`: the last turn, with its history",
    "kernel": "`kernel`",
}
_IN_FIGURE = ("T top", "C top", "kernel")


def write_up(results: Results) -> Iterator[str]:
    first_turn = ("plain", "T top", "C top", "checked", "kernel")
    rows = []
    for language, topics in results.items():
        for topic, found in topics.items():
            rates = (_cells([found], system)[0] for system in first_turn)
            rows.append([language, topic, *found.get("sessions", "--"), *rates])
        means = (_cells(topics.values(), system)[0] for system in first_turn)
        rows.append([language, "**Mean**", "", "", *means])
    headings = ["Language", "Held out", "Out of scope", "In scope"]
    headings += ["Plain", "T", "C", "`offscope score`", "`kernel`"]
    yield _table("Table 2: the first turn", headings, rows)

    yield _table(
        "Table 3: the first n turns",
        ["System", *(f"{language}, {n}" for language in results for n in TURNS)],
        (
            [name, *(cell for topics in results.values() for cell in _cells(topics.values(), key))]
            for key, name in _NAMES.items()
        ),
    )

    english = list(results["English"].values())
    if spoken := [found["recognition"] for found in english if found.get("recognition")]:
        cells = [
            f"{100 * np.mean([rates[kind][rate] for rates in spoken]):.1f}"
            for kind in ("in", "out")
            for rate in ("wer", "ser")
        ]
        headings = ["In scope WER", "In scope SER", "Out of scope WER", "Out of scope SER"]
        yield _table("Table 4: recognition errors", headings, [cells])
        yield _table(
            "Figure 4: the spoken dialogues",
            ["System", *(f"{kind}, {n}" for kind in ("Text", "Recognised") for n in TURNS)],
            (
                [_NAMES[key], *_cells(english, key, "said"), *_cells(english, key, "heard")]
                for key in _IN_FIGURE
            ),
        )
    for language, topics in results.items():
        topic, found = next(iter(topics.items()))
        yield f"## Figure 3: {language}, without {topic}\n\n```\n{found.get('tree', '')}\n```"


def draw_figure(results: Results, path: Path) -> None:
    figure = Figure(figsize=(7, 3.2), layout="constrained")
    panels = {"said": "Text", "heard": "Recognised speech"}
    for axes, condition in zip(figure.subplots(1, 2, sharey=True), panels, strict=True):
        for at, (system, colour) in enumerate(zip(_IN_FIGURE, COLOURS, strict=False)):
            if (rates := _mean(results["English"].values(), system, condition)) is not None:
                label = _NAMES[system].replace("`", "")
                axes.bar(np.add(TURNS, (at - 1) * 0.27), rates, 0.25, color=colour, label=label)
        axes.set(title=panels[condition], xlabel="Turns", xticks=TURNS)
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("Mean EER, %")
    figure.axes[0].legend(frameon=False)
    figure.savefig(path, dpi=110)


def _mean(scenarios: Iterable[dict[str, Any]], system: str, condition: str) -> np.ndarray | None:
    rates = [found["rates"].get(system, {}).get(condition) for found in scenarios]
    return 100 * np.mean(rates, axis=0) if all(rates) else None


def _cells(scenarios: Iterable[dict[str, Any]], system: str, condition: str = "text") -> list[str]:
    rates = _mean(scenarios, system, condition)
    return [""] * len(TURNS) if rates is None else [f"{rate:.1f}" for rate in rates]


def _table(title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return f"## {title}\n\n" + "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
