import time
from pathlib import Path
from typing import Annotated

from typer import Option

from offscope.cli import options
from offscope.cli.output import say, say_notes
from offscope.methods.settings import DEFAULT_FALSE_REJECT_RATE
from offscope.support.files import checkpoints_for, refuse_overwriting
from offscope.support.progress import show_progress


def train(
    data: options.Data,
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The folder to write.")],
    logs: options.LogFile = None,
    method: Annotated[
        str, Option(metavar="NAME", help="kernel, fast, topics, tuned or gan.")
    ] = "kernel",
    encoder: options.Encoder = None,
    false_reject_rate: Annotated[
        float, Option(metavar="RATE", help="The share of in-scope messages that may be rejected.")
    ] = DEFAULT_FALSE_REJECT_RATE,
    seed: options.Seed = 0,
    oos_label: options.OosLabel = None,
    skip_intent: options.SkipIntent = None,
    sub_intents: options.SubIntents = False,
    vectors: options.Vectors = None,
) -> None:
    """Train a model on in-scope examples.

    gan keeps its finished stages beside MODEL; run the same command to resume.
    """
    from offscope.detector import Detector
    from offscope.storage.folder import check_destination

    check_destination(output)
    refuse_overwriting(output, [*data, logs])
    started = time.perf_counter()
    with show_progress(), checkpoints_for(output) as checkpoints:
        detector = Detector.train(
            *data,
            logs=logs,
            method=method,
            encoder=encoder,
            false_reject_rate=false_reject_rate,
            seed=seed,
            oos_label=oos_label,
            skip_intents=skip_intent,
            sub_intents=sub_intents,
            vectors=vectors,
            checkpoints=checkpoints,
        )
        detector.save(output)

    negatives = sum(example.intent is None for example in detector.examples)
    say(
        f"Trained {method} on {len(detector.examples) - negatives:,} examples in "
        f"{len(detector.intents):,} intents and {negatives:,} negatives, "
        f"in {time.perf_counter() - started:.1f} s."
    )
    say(
        f"The threshold, {detector.threshold:.3f}, rejects about {100 * false_reject_rate:g}% of "
        "in-scope messages that are written like the examples."
    )
    say_notes(detector.notes)
    say(f"Saved to {output}")
