import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from offscope.cli import options
from offscope.cli.output import say, say_notes
from offscope.methods.settings import DEFAULT_FALSE_REJECT_RATE
from offscope.support.files import checkpoints_for, refuse_overwriting
from offscope.support.progress import show_progress

if TYPE_CHECKING:
    from offscope.detector import Detector


def train(
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The folder to write.")],
    data: Annotated[
        list[Path] | None,
        Argument(metavar="[DATA...]", help="Examples: tables, plain lines or a bot's export."),
    ] = None,
    docs: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="Documents, an FAQ, a system prompt or tools. Repeatable."),
    ] = None,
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
    """Train a model on in-scope examples, on documents, or on both.

    gan keeps its finished stages beside MODEL; run the same command to resume.
    """
    from offscope.detector import Detector
    from offscope.storage.folder import check_destination

    check_destination(output)
    refuse_overwriting(output, [*(data or ()), *(docs or ()), logs])
    started = time.perf_counter()
    with show_progress(), checkpoints_for(output) as checkpoints:
        detector = Detector.train(
            *(data or ()),
            docs=docs or None,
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

    say(f"Trained {method} on {_materials(detector)}, in {time.perf_counter() - started:.1f} s.")
    say(f"The threshold, {detector.threshold:.3f}, {_promise(detector)}")
    say_notes(detector.notes)
    say(f"Saved to {output}")


def _materials(detector: "Detector") -> str:
    from offscope.data.notes import counted

    negatives = sum(example.intent is None for example in detector.examples)
    examples, intents = len(detector.examples) - negatives, len(detector.intents)
    if not (passages := detector.passages):
        return f"{examples:,} examples in {intents:,} intents and {negatives:,} negatives"
    files = len({passage.source for passage in passages})
    rows = [counted(n, noun) for n, noun in ((examples, "example"), (negatives, "negative")) if n]
    read = f"{counted(len(passages), 'passage')} from {counted(files, 'file')}"
    return f"{' and '.join([read, *rows])}, as {counted(intents, 'intent')}"


def _promise(detector: "Detector") -> str:
    rate = f"{100 * detector.false_reject_rate:g}%"
    if not detector.passages:
        return f"rejects about {rate} of in-scope messages that are written like the examples."
    return f"is set to reject about {rate} of in-scope messages."
