from pathlib import Path
from typing import Annotated

from typer import Option

from offscope.cli import options
from offscope.cli.output import say, say_notes
from offscope.methods.settings import Settings
from offscope.support.files import checkpoints_for, refuse_overwriting
from offscope.support.progress import show_progress

_MOST_MESSAGES = 1_000_000


def generate(
    data: options.Data,
    output: Annotated[
        Path, Option("-o", "--output", metavar="OUT", help="A .csv, .jsonl or .parquet file.")
    ],
    count: Annotated[
        int, Option("-n", "--count", min=1, max=_MOST_MESSAGES, help="How many messages.")
    ] = 1000,
    logs: options.LogFile = None,
    encoder: options.Encoder = None,
    vectors: options.Vectors = None,
    seed: options.Seed = 0,
    oos_label: options.OosLabel = None,
    skip_intent: options.SkipIntent = None,
    sub_intents: options.SubIntents = False,
) -> None:
    """Write made-up out-of-scope messages, which `offscope train` takes as negatives.

    The column kl is low for messages that are unlike every intent; they come first.
    Finished stages are kept beside OUT; run the same command to resume.
    """
    from offscope.data.formats import writer
    from offscope.data.logs import read_logs
    from offscope.data.read import read_for_training
    from offscope.data.write import write_rows
    from offscope.methods.gan.generation import generate_messages
    from offscope.methods.protocol import Materials
    from offscope.training.rows import build_training_set

    writer(output, (".csv", ".jsonl", ".parquet"))  # as plain lines, they would read as in scope
    refuse_overwriting(output, [*data, logs, vectors])
    with show_progress(), checkpoints_for(output) as checkpoints:
        settings = Settings("gan", encoder, seed=seed, vectors=vectors, checkpoints=checkpoints)
        examples, notes = read_for_training(data, oos_label, skip_intent, sub_intents)
        training_set = build_training_set(examples, read_logs(logs, seed, notes), seed)
        messages = generate_messages(Materials(training_set.clipped(), settings), count)
        rows = [{"text": text, "intent": "oos", "kl": round(kl, 4)} for text, kl in messages]
        write_rows(output, rows, columns=("text", "intent", "kl"))

    say(f"Wrote {len(rows):,} messages to {output}")
    say_notes(notes)
    if len(rows) < count:
        say_notes([f"The generator found fewer than {count:,}. More examples or logs give more."])
