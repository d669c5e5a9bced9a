"""Writing to the terminal. Users' text stays text: no markup, no escape sequences."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from typer import Exit

EXIT_NO = 1
EXIT_ERROR = 2

_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out the characters that a terminal would act on."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def say(text: str = "") -> None:
    print(printable(text))


def say_notes(notes: Iterable[str]) -> None:
    for note in notes:
        say(f"Note: {note}")


def say_wrote(report: Path) -> None:
    """A report is written before any output, which a reader such as `head` may close."""
    print(f"Wrote {printable(str(report))}.", file=sys.stderr)


def end_with(found: Any, unmet: Sequence[str], as_json: bool, show: Callable[[Any], None]) -> None:
    """Print what a gate `found`, and exit with 1 if any of its requirements is `unmet`."""
    if as_json:
        say_json({**found.to_dict(), "unmet": unmet})
    else:
        show(found)
    for failure in unmet:
        print(f"Requirement not met: {failure}.", file=sys.stderr)
    if unmet:
        raise Exit(EXIT_NO)


def say_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def say_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header in headers:
        table.add_column(Text(printable(header)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    Console().print(table)
