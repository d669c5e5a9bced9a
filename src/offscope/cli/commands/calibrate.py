from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from offscope.cli import options
from offscope.cli.output import say, say_notes, say_table
from offscope.errors import DataError
from offscope.support.files import refuse_overwriting

if TYPE_CHECKING:
    from offscope.detector import Detector

_SHOWN = 10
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
    intent_rate: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=RATE",
            help="A rate for one intent; NAME=none takes it away again. Repeatable.",
        ),
    ] = None,
    even: Annotated[
        bool | None,
        Option(
            "--even/--no-even",
            help="Hold each intent to the rate, and not only all together. [default: the model's]",
            show_default=False,
        ),
    ] = None,
    oos_label: options.OosLabel = None,
    skip_intent: options.SkipIntent = None,
    sub_intents: options.SubIntents = False,
) -> None:
    """Move the threshold, without retraining: to another rate, or to fit labelled traffic."""
    from offscope.detector import Detector

    if labelled is None and false_reject_rate is None and not intent_rate and even is None:
        raise DataError("Give a LABELLED file, --false-reject-rate, --intent-rate or --even.")
    rates = dict(map(_intent_rate, intent_rate or ()))
    for rate in filter(None, (false_reject_rate, *rates.values())):
        if _LIKE_A_THRESHOLD < rate < 1:
            raise DataError(
                f"A rate of {rate:g} would reject {rate:.0%} of in-scope messages. If that is a "
                "threshold, give its rate: `offscope evaluate --report` lists both."
            )
    refuse_overwriting(output, [labelled])
    old = Detector.load(model)
    sources = [labelled] if labelled else []
    new = old.calibrate(
        *sources,
        false_reject_rate=false_reject_rate,
        intent_rates=rates,
        even=even,
        oos_label=oos_label,
        skip_intents=skip_intent,
        sub_intents=sub_intents,
    )
    new.save(output)
    say(
        f"Threshold {old.threshold:.3f} -> {new.threshold:.3f}, "
        f"for a false-reject rate of {100 * new.false_reject_rate:g}%."
    )
    _show_intents(old, new)
    say_notes(Counter(new.notes) - Counter(old.notes))
    say(f"Saved to {output}")


def _intent_rate(text: str) -> tuple[str, float | None]:
    from offscope.evaluation.figures import read_share

    name, _, number = (part.strip() for part in text.rpartition("="))
    rate = read_share(number)
    if not name or (rate is None and number.lower() != "none"):
        raise DataError(f"--intent-rate {text}: write NAME=RATE, as in lost_card=0.01.")
    return name, rate


def _show_intents(old: "Detector", new: "Detector") -> None:
    """The intents that were given a rate, and then those whose rejections change most."""
    if not any(detector.even or detector.intent_rates for detector in (old, new)):
        return
    levels, labels, _ = new.model.decider.calibration.sample
    rows = []
    for number, intent in enumerate(new.intents):
        own = levels[labels == number]
        before, after = (
            int((own + decider.shifts[number] < decider.calibration.threshold_level()).sum())
            for decider in (old.model.decider, new.model.decider)
        )
        if len(own) and (before != after or intent in new.intent_rates):
            rate = new.intent_rates.get(intent, new.false_reject_rate)
            rows.append((intent, f"{100 * rate:g}%", len(own), before, after))
    if rows:
        rows.sort(key=lambda row: (row[0] not in new.intent_rates, -abs(row[3] - row[4])))
        say("On the messages that the threshold was set on:")
        headers = ["Intent", "Rate", "Messages", "Rejected before", "Rejected now"]
        say_table(headers, rows[: max(_SHOWN, len(new.intent_rates))])
