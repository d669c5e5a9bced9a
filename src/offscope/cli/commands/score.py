"""offscope score"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from offscope.cli.options import Model
from offscope.cli.output import say, say_notes
from offscope.support.progress import show_progress


def score(
    model: Model,
    file: Annotated[
        Path, Argument(metavar="FILE", help="A table, plain lines, or a folder of them.")
    ],
    output: Annotated[
        Path, Option("--output", "-o", metavar="OUT", help="A .jsonl, .csv or .parquet file.")
    ],
    ray: Annotated[
        bool, Option("--ray", help="Run on Ray: a local one, or the cluster at RAY_ADDRESS.")
    ] = False,
) -> None:
    """Give a verdict for every row of a file of any size.

    OUT has the input's rows and columns, in order, plus in_scope, predicted_intent, score,
    small_talk, error (for a refused row), unsure, confidence and alternatives. A history column is
    read where there is one.
    """
    from offscope.batch import score_file, score_on_ray
    from offscope.detector import Detector
    from offscope.support.files import refuse_overwriting

    refuse_overwriting(output, [model])
    detector = Detector.load(model)
    with show_progress():
        tally = (score_on_ray if ray else score_file)(detector, file, output)
    rejected = tally.rows - tally.in_scope - tally.refused
    say(f"Wrote {tally.rows:,} rows to {output}: {tally.in_scope:,} in scope, {rejected:,} out.")
    if tally.refused:
        say(f"Refused rows: {tally.refused:,}. The error column says why.")
    say_notes(tally.notes)
