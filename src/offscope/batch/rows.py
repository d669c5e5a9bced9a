"""One batch of rows in, the same rows with their verdicts out."""

import re
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from offscope.data.cells import cell_history
from offscope.data.columns import find_columns
from offscope.data.examples import Turn
from offscope.data.table import ABSENT, Batch, Columns
from offscope.data.text import check_message
from offscope.errors import DataError

if TYPE_CHECKING:
    from offscope.detector import Detector

VERDICT_SCHEMA = pa.schema(
    {
        "in_scope": pa.bool_(),
        "predicted_intent": pa.string(),
        "score": pa.float64(),
        "small_talk": pa.bool_(),
        "error": pa.string(),
        "unsure": pa.bool_(),
        "confidence": pa.float64(),
        "alternatives": pa.list_(pa.string()),
    }
)


def verdict_columns(detector: "Detector", batch: Batch) -> Columns:
    """The columns of VERDICT_SCHEMA. A refused row has an error, and nulls for the rest."""
    texts, histories, errors = _messages(batch)
    for index in errors:
        texts[index] = ""
    columns: dict[str, list[Any]] = {name: [] for name in VERDICT_SCHEMA.names}
    for decisions in detector.decisions(texts, histories):
        for name, cells in decisions.columns().items():
            columns["predicted_intent" if name == "intent" else name] += cells
    columns["error"] = [ABSENT] * len(texts)
    for index, cause in errors.items():
        for name, cells in columns.items():
            cells[index] = cause if name == "error" else None
    return columns


def _messages(batch: Batch) -> tuple[list[Any], list[tuple[Turn, ...]] | None, dict[int, str]]:
    """The texts, their histories if the table has any, and why some rows are refused."""
    texts, errors = batch.find("text"), dict(batch.broken)
    for index, text in enumerate(texts):
        try:
            check_message(text)
        except DataError as error:
            errors.setdefault(index, str(error))
    if "history" not in find_columns(batch.columns):
        return texts, None, errors
    histories: list[tuple[Turn, ...]] = [()] * len(texts)
    for index, cell in enumerate(batch.find("history")):
        try:
            histories[index] = cell_history(cell)
        except DataError as error:
            errors.setdefault(index, str(error))
    return texts, histories, errors


def kept_name(name: str) -> str:
    """An input column named like a verdict's goes on under a prefix: score as input_score."""
    return f"input_{name}" if re.sub("^(input_)+", "", name) in VERDICT_SCHEMA.names else name
