"""What the readers of bot exports have in common."""

from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import Any

FALLBACK = "oos"

Beside = Callable[[PurePath], Any]  # another file of the export, parsed; None if there is none
Utterances = Iterator[tuple[int, Any, Any]]  # position in the file, text, intent
