"""Fill the templates. Jinja2 and Matplotlib load only when a page is written."""

import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from offscope.errors import DataError
from offscope.evaluation.diff import KINDS, Diff
from offscope.evaluation.figures import FIGURES, format_figure
from offscope.evaluation.mistakes import worst_mistakes
from offscope.evaluation.results import Evaluation
from offscope.evaluation.thresholds import rate_costs
from offscope.support.files import PathLike, refuse_overwriting, replacing

if TYPE_CHECKING:
    from offscope.detector import Detector
    from offscope.discovery import Discovery
    from offscope.evaluation.compare import Comparison


def check_report_path(path: Path, inputs: Iterable[Path | None]) -> None:
    """Raise DataError now, before the long work, if the page should not go to `path`."""
    refuse_overwriting(path, inputs)
    if path.is_dir() or path.suffix.lower() not in (".html", ".htm"):
        raise DataError(f"The report is one web page; name a file that ends in .html, not {path}.")


def write_evaluation_report(evaluation: Evaluation, detector: "Detector", path: PathLike) -> None:
    from offscope.reports.charts import roc_chart, score_chart

    ranked = evaluation.metrics["auroc"] is not None
    _write(
        "evaluation.html",
        path,
        evaluation=evaluation,
        detector=detector,
        score_chart=score_chart(evaluation),
        roc_chart=roc_chart({detector.settings.method: evaluation}) if ranked else None,
        costs=rate_costs(evaluation, detector),
        mistakes=worst_mistakes(evaluation, detector),
        examples=Counter(example.intent for example in detector.examples),
        untested=sorted({*detector.intents} - {row.intent for row in evaluation.intents}),
    )


def write_comparison_report(comparison: "Comparison", path: PathLike) -> None:
    from offscope.reports.charts import roc_chart, speed_chart

    evaluations = {trial.method: trial.evaluation for trial in comparison.trials}
    ranked = [trial for trial in comparison.trials if trial.evaluation.metrics["auroc"] is not None]
    _write(
        "comparison.html",
        path,
        comparison=comparison,
        best=max(ranked, key=lambda trial: trial.evaluation.metrics["auroc"] or 0, default=None),
        roc_chart=roc_chart(evaluations) if ranked else None,
        speed_chart=speed_chart(ranked) if ranked else None,
    )


def write_diff_report(diff: Diff, path: PathLike, unmet: Sequence[str] = ()) -> None:
    """`unmet` says which requirements failed."""
    _write("diff.html", path, diff=diff, kinds=KINDS, unmet=unmet)


def write_discovery_report(
    discovery: "Discovery", path: PathLike, to_label: PathLike | None = None
) -> None:
    """`to_label` is the file that holds `discovery.to_label`, if there is one."""
    _write("discovery.html", path, discovery=discovery, to_label=to_label and str(to_label))


def _write(template: str, path: PathLike, **values: Any) -> None:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader("offscope.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(count="{:,}".format, percent="{:.1%}".format, score="{:.3f}".format)
    templates.filters.update(shell_word=shlex.quote, rate=lambda rate: f"{100 * rate:g}%")
    page = templates.get_template(template).render(
        figures=FIGURES, format_figure=format_figure, **values
    )
    with replacing(Path(path)) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")
