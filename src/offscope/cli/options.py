"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Model = Annotated[Path, Argument(metavar="MODEL", help="A folder written by `offscope train`.")]
Data = Annotated[
    list[Path],
    Argument(metavar="DATA...", help="Examples: tables, plain lines or a bot's export."),
]
LogFile = Annotated[
    Path | None, Option("--logs", metavar="FILE", help="Unlabeled messages from real traffic.")
]
OosLabel = Annotated[
    list[str] | None,
    Option(
        metavar="NAME",
        help="A label that means out of scope, besides oos and out_of_scope. Repeatable.",
    ),
]
SkipIntent = Annotated[
    list[str] | None, Option(metavar="NAME", help="An intent to leave out. Repeatable.")
]
SubIntents = Annotated[
    bool, Option("--sub-intents", help="Keep Rasa's faq/hours and faq/fees as two intents.")
]
Encoder = Annotated[
    str | None,
    Option(metavar="NAME", help="A sentence encoder's hub name or folder. [default: by language]"),
]
Vectors = Annotated[
    Path | None, Option(metavar="FILE", help="Word vectors in fastText's .vec format, for gan.")
]
Seed = Annotated[int, Option(min=0, help="Fixes every random choice.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Report = Annotated[
    Path | None, Option(metavar="FILE.html", help="Also write one self-contained page.")
]
