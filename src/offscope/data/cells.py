"""What the cells of a table mean."""

import json
import math
import re
from typing import Any

from offscope.data.examples import Turn
from offscope.data.history import read_history
from offscope.errors import DataError

# A spreadsheet runs a cell that starts like FORMULA, unless an apostrophe comes first.
# Leading apostrophes are part of the pattern so that the guard can always be undone.
FORMULA = r"^'*([\t\r]|[ \n]*[=+\-@])"
NUMBER = r"^[+-]?[0-9]*\.?[0-9]+([eE][+-]?[0-9]+)?$"

_GUARDED = re.compile(f"'{FORMULA[1:]}")


def unguard(cells: Any) -> list[str]:
    """Take off the apostrophes that kept a spreadsheet from running these cells."""
    return [cell[1:] if cell[:1] == "'" and _GUARDED.match(cell) else cell for cell in cells]


def encodable(text: str) -> str:
    """`text` with a question mark for each lone surrogate, which UTF-8 cannot hold."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def is_missing(cell: object) -> bool:
    return cell is None or (isinstance(cell, float) and math.isnan(cell))  # as pandas marks it


def cell_text(cell: object) -> str:
    """A text or number as trimmed text; a missing value as the empty string."""
    if isinstance(cell, str):
        return cell.strip()
    if is_missing(cell):
        return ""
    if isinstance(cell, int | float):
        return str(cell).removesuffix(".0")
    raise DataError(f"Expected text, not {type(cell).__name__}.")


def cell_turn(cell: object) -> int | None:
    text = cell_text(cell)
    if text and not re.fullmatch(r"-?[0-9]{1,18}", text):
        raise DataError(f"A turn must be a whole number, not {text!r:.40}.")
    return int(text) if text else None


def cell_history(cell: object) -> tuple[Turn, ...]:
    """A list of turns, that list as JSON, or the text of one earlier user turn."""
    if isinstance(cell, list | tuple | dict):
        return read_history(cell)
    text = cell_text(cell)
    if not text.startswith("["):
        return read_history([text]) if text else ()
    try:
        turns = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise DataError(f"The history is not a JSON list of turns: {error}.") from error
    return read_history(turns)
