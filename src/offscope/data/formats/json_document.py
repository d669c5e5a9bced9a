"""One JSON value: a list of rows, or an object of lists."""

import json
from collections.abc import Iterator
from typing import Any

from offscope.data.source import File
from offscope.data.table import Batch, numbered, record_batches, unwrap
from offscope.errors import DataError

VARYING_COLUMNS = True
MAX_JSON_LENGTH = 200_000_000


def read(file: File) -> Iterator[Batch]:
    document = load(file)
    if isinstance(document, dict):
        document = unwrap(document, file)
    if not isinstance(document, list):
        raise DataError(f"{file} holds a single value. It must hold a list of rows.")
    return record_batches(numbered(document), file)


def load(file: File) -> Any:
    text = file.whole(MAX_JSON_LENGTH)
    try:
        return json.loads(text)
    except ValueError as error:
        raise DataError(f"{file} is not valid JSON: {error}.") from error
    except RecursionError as error:
        raise DataError(f"{file} is nested too deeply.") from error
