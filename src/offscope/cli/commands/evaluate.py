from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from offscope.cli.options import Json, Model, OosLabel, Report, SkipIntent, SubIntents
from offscope.cli.output import end_with, say, say_table, say_wrote
from offscope.errors import DataError
from offscope.support.progress import show_progress

if TYPE_CHECKING:
    from offscope.evaluation import Evaluation


def evaluate(
    model: Model,
    test: Annotated[
        Path | None,
        Argument(metavar="[TEST]", help="Labelled messages, with `oos` for those out of scope."),
    ] = None,
    require: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=LIMIT",
            help="Exit with 1 unless a figure reaches this minimum, as in auroc=0.95. For an "
            "error rate, such as false_reject_rate, it is a maximum. Repeatable.",
        ),
    ] = None,
    turns: Annotated[
        int | None,
        Option(metavar="N", help="Judge whole dialogues by their first N turns."),
    ] = None,
    combine: Annotated[
        str | None,
        Option(metavar="wrd|top|ver", help="How a topics model joins the turns. [default: top]"),
    ] = None,
    oos_label: OosLabel = None,
    skip_intent: SkipIntent = None,
    sub_intents: SubIntents = False,
    as_json: Json = False,
    report: Report = None,
) -> None:
    """Measure a model on a test file, or estimate from its own examples."""
    from offscope import Detector, evaluation
    from offscope.data.read import read_sets
    from offscope.evaluation.dialogues import evaluate_dialogues
    from offscope.evaluation.estimate import estimate
    from offscope.evaluation.figures import Requirement
    from offscope.reports import check_report_path, write_evaluation_report

    requirements = [Requirement.parse(text) for text in require or []]
    if combine is not None and turns is None:
        raise DataError("--combine joins the turns of a dialogue. Say how many with --turns.")
    if turns is not None and test is None:
        raise DataError("--turns needs a test file with the columns `dialogue` and `turn`.")
    if (oos_label or skip_intent) and test is None:
        raise DataError("--oos-label and --skip-intent name labels of a test file. Give one.")
    if report:
        check_report_path(report, [model, test])

    detector = Detector.load(model)
    notes: list[str] = []
    examples = read_sets([[test]], oos_label, skip_intent, sub_intents, notes)[0] if test else None
    with show_progress():
        if examples is None:
            found = estimate(detector)
        elif turns is None:
            found = evaluation.evaluate(detector, examples)
        else:
            found = evaluate_dialogues(detector, examples, turns, combine)
    found.notes[:0] = notes

    unmet = list(filter(None, (requirement.failure(found.metrics) for requirement in requirements)))
    if report:
        write_evaluation_report(found, detector, report)
        say_wrote(report)
    end_with(found, unmet, as_json, _show)


def _show(found: "Evaluation") -> None:
    from offscope.evaluation.figures import FIGURES, format_figure

    if found.estimated:
        say("No test file was given, so this is an estimate.")
    for sentence in found.summary():
        say(sentence)
    say()
    say_table(
        ["Figure", "Estimate" if found.estimated else "Value", "Meaning"],
        [
            (name, format_figure(name, value), FIGURES[name].meaning)
            for name, value in found.metrics.items()
            if value is not None
        ],
    )
    for note in found.notes:
        say(f"\nNote: {note}")
