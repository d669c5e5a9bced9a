from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from offscope.cli import options
from offscope.cli.output import end_with, say, say_table, say_wrote
from offscope.support.progress import show_progress

if TYPE_CHECKING:
    from offscope.evaluation.diff import Diff

_SHOWN = 10
_SHOWN_FIGURES = "false_reject_rate", "oos_recall", "accuracy", "auroc"
_LONGEST = 200  # characters of a message


def diff(
    old: Annotated[Path, Argument(metavar="OLD", help="The model in use.")],
    new: Annotated[Path, Argument(metavar="NEW", help="The model that is to replace it.")],
    file: Annotated[Path, Argument(metavar="FILE", help="Messages, with labels or without.")],
    require: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=LIMIT",
            help="Exit with 1 unless this holds: a count, as in broken=0 or changed=2%; a figure "
            "of NEW, as in auroc=0.95; or its change, as in accuracy=-1%. Repeatable.",
        ),
    ] = None,
    unlabeled: Annotated[
        bool, Option("--unlabeled", help="Ignore FILE's intents, such as those that a bot logged.")
    ] = False,
    oos_label: options.OosLabel = None,
    skip_intent: options.SkipIntent = None,
    sub_intents: options.SubIntents = False,
    as_json: options.Json = False,
    report: options.Report = None,
) -> None:
    """Show what a new model changes: which messages it fixes and breaks, and for which intents."""
    from offscope.detector import Detector
    from offscope.evaluation.diff import diff as run
    from offscope.evaluation.release import parse_limit
    from offscope.reports import check_report_path, write_diff_report

    limits = list(map(parse_limit, require or ()))
    if report:
        check_report_path(report, [old, new, file])
    with show_progress():
        found = run(
            Detector.load(old),
            Detector.load(new),
            file,
            unlabeled=unlabeled,
            oos_label=oos_label,
            skip_intents=skip_intent,
            sub_intents=sub_intents,
        )

    unmet = list(filter(None, (limit.failure(found) for limit in limits)))
    if report:
        write_diff_report(found, report, unmet)
        say_wrote(report)
    end_with(found, unmet, as_json, _show)


def _show(found: "Diff") -> None:
    from offscope.evaluation.diff import KINDS
    from offscope.evaluation.figures import format_figure

    for sentence in found.summary():
        say(sentence)
    figures = found.figures()
    if names := [name for name in _SHOWN_FIGURES if name in figures]:
        say()
        rows = [(name, *(format_figure(name, value) for value in figures[name])) for name in names]
        say_table(["Figure", "Old", "New"], rows)
    if found.intents:
        _heading("By intent", len(found.intents))
        headers = ["Intent", "Before", "After", "Gained", "Lost", "Fixed", "Broken"]
        width = len(headers) - (0 if found.new else 2)
        rows = [(_named(row.intent), *list(vars(row).values())[1:width]) for row in found.intents]
        say_table(headers[:width], rows[:_SHOWN])
    for kind, meaning in KINDS.items():
        if changes := found.of_kind(kind):
            _heading(meaning, len(changes))
        for change in changes[:_SHOWN]:
            text = " ".join(change.example.text.split())
            was, now = (_named(v.intent if v else None) for v in (change.old, change.new))
            details = [f"{was} -> {now}"]
            if change.result == "still_wrong":
                details.append(f"labelled {_named(change.example.intent)}")
            if change.count > 1:
                details.append(f"{change.count:,} times")
            say(f"  {text[:_LONGEST]}{'...' * (len(text) > _LONGEST)}  ({', '.join(details)})")
    for note in found.notes:
        say(f"\nNote: {note}")


def _heading(title: str, count: int) -> None:
    more = f" (the first {_SHOWN} of {count:,}; --json lists all)" if count > _SHOWN else ""
    say(f"\n{title}{more}:")


def _named(intent: str | None) -> str:
    return intent or "out of scope"
