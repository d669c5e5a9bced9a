from pathlib import Path
from typing import Annotated

from typer import Option

from offscope.cli.options import (
    Data,
    Encoder,
    Json,
    LogFile,
    OosLabel,
    Report,
    Seed,
    SkipIntent,
    SubIntents,
    Vectors,
)
from offscope.cli.output import say, say_json, say_table, say_wrote
from offscope.support.progress import show_progress


def compare(
    data: Data,
    test: Annotated[
        Path, Option(metavar="FILE", help="Labelled messages, with `oos` for those out of scope.")
    ],
    method: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="kernel, fast, topics, tuned or gan. Repeatable. [default: the first three, "
            "since tuned and gan take minutes]",
        ),
    ] = None,
    logs: LogFile = None,
    encoder: Encoder = None,
    vectors: Vectors = None,
    seed: Seed = 0,
    oos_label: OosLabel = None,
    skip_intent: SkipIntent = None,
    sub_intents: SubIntents = False,
    as_json: Json = False,
    report: Report = None,
) -> None:
    """Train each method on your data, and show quality, size and speed side by side."""
    from offscope.evaluation.compare import compare as run
    from offscope.reports import check_report_path, write_comparison_report

    if report:
        check_report_path(report, [*data, test, logs, vectors])
    with show_progress():
        comparison = run(
            data,
            test,
            method or None,
            logs=logs,
            oos_label=oos_label,
            skip_intents=skip_intent,
            sub_intents=sub_intents,
            encoder=encoder,
            vectors=vectors,
            seed=seed,
        )

    if report:
        write_comparison_report(comparison, report)
        say_wrote(report)
    if as_json:
        say_json(comparison.to_dict())
    else:
        columns = [trial.cells() for trial in comparison.trials]
        say_table(
            ["", *(trial.method for trial in comparison.trials)],
            [(heading, *(column[heading] for column in columns)) for heading in columns[0]],
        )
        for note in comparison.notes:
            say(f"\nNote: {note}")
