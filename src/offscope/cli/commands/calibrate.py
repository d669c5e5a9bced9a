from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from offscope.cli import options
from offscope.cli.output import say, say_notes
from offscope.errors import DataError
from offscope.support.files import refuse_overwriting

_LIKE_A_THRESHOLD = 0.4  # thresholds lie near 0.5, and no bot can turn away so many customers


def calibrate(
    model: options.Model,
    output: Annotated[Path, Option("-o", "--output", metavar="NEW", help="The folder to write.")],
    labelled: Annotated[
        Path | None, Argument(metavar="[LABELLED]", help="Real messages with their labels.")
    ] = None,
    false_reject_rate: Annotated[
        float | None, Option(metavar="RATE", help="The new rate. [default: the model's]")
    ] = None,
    oos_label: options.OosLabel = None,
    skip_intent: options.SkipIntent = None,
    sub_intents: options.SubIntents = False,
) -> None:
    """Move the threshold, without retraining: to another rate, or to fit labelled traffic."""
    from offscope.detector import Detector

    if labelled is None and false_reject_rate is None:
        raise DataError("Give a LABELLED file, --false-reject-rate, or both.")
    if false_reject_rate is not None and _LIKE_A_THRESHOLD < false_reject_rate < 1:
        raise DataError(
            f"A rate of {false_reject_rate:g} would reject {false_reject_rate:.0%} of in-scope "
            "messages. If that is a threshold, give its rate: `offscope evaluate --report` "
            "lists both."
        )
    refuse_overwriting(output, [labelled])
    old = Detector.load(model)
    sources = [labelled] if labelled else []
    new = old.calibrate(
        *sources,
        false_reject_rate=false_reject_rate,
        oos_label=oos_label,
        skip_intents=skip_intent,
        sub_intents=sub_intents,
    )
    new.save(output)
    say(
        f"Threshold {old.threshold:.3f} -> {new.threshold:.3f}, "
        f"for a false-reject rate of {100 * new.false_reject_rate:g}%."
    )
    say_notes(Counter(new.notes) - Counter(old.notes))
    say(f"Saved to {output}")
