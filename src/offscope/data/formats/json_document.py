"""One JSON value: a list of rows, or an object of lists."""

import json
from collections.abc import Iterator
from typing import Any

from offscope.data.duplicates import join_keys
from offscope.data.notes import some
from offscope.data.source import File
from offscope.data.table import Batch, numbered, record_batches, unwrap
from offscope.errors import DataError

VARYING_COLUMNS = True
MAX_JSON_LENGTH = 200_000_000


def read(file: File) -> Iterator[Batch]:
    document = load(file)
    rows = unwrap(document, file) if isinstance(document, dict) else document
    if not isinstance(rows, list):
        raise DataError(f"{file} holds a single value. It must hold a list of rows.")
    lists = document.items() if isinstance(document, dict) else ()
    read_from = [key for key, value in lists if value is rows]
    unread = [
        key for key, value in lists if isinstance(value, list) and value and value is not rows
    ]
    for batch in record_batches(numbered(rows), file):
        if read_from and unread:
            batch.assumed.append(f"was read from the key {read_from[0]!r:.40}, not {some(unread)}.")
        yield batch


def load(file: File) -> Any:
    text = file.whole(MAX_JSON_LENGTH)
    try:
        return json.loads(text, object_pairs_hook=join_keys)
    except ValueError as error:
        raise DataError(f"{file} is not valid JSON: {error}.") from error
    except RecursionError as error:
        raise DataError(f"{file} is nested too deeply.") from error
