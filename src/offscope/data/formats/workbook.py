"""Excel workbooks: the one visible sheet that holds the table."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from offscope.data.grid import SAMPLE_ROWS, find_header, grid_batches
from offscope.data.source import File, open_archive
from offscope.data.table import Batch, Row
from offscope.errors import DataError

_MAX_ROWS = 1_048_576  # Excel's own limit


def read(file: File) -> Iterator[Batch]:
    with _opened(file) as book:
        sheet = _choose_sheet(book, file)
        filled = [other for other in book.worksheets if any(_rows(other))]
        for batch in grid_batches(_rows(sheet), file):
            if len(filled) > 1:
                number = book.worksheets.index(sheet) + 1
                batch.assumed = [*batch.assumed, f"was read from sheet {number} alone."]
            yield batch


def grids(file: File) -> Iterator[list[Row]]:
    with _opened(file) as book:
        yield from (list(_rows(s)) for s in book.worksheets if s.sheet_state == "visible")


@contextmanager
def _opened(file: File) -> Iterator[Any]:
    with open_archive(file) as archive:
        try:
            with closing(load_workbook(archive.fp, read_only=True, data_only=True)) as book:
                yield book
        except DataError:
            raise
        except Exception as error:  # openpyxl lets every kind through from a damaged file
            raise DataError(f"{file} is damaged or is not a workbook: {error}") from error


def _choose_sheet(book: Any, file: File) -> Any:
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    samples = {s: [cells for *_, cells in islice(_rows(s), SAMPLE_ROWS)] for s in sheets}
    known = {sheet: len(find_header(sample)[1]) for sheet, sample in samples.items()}
    best = max(sheets, key=lambda sheet: (known[sheet], len(samples[sheet])))
    rivals = [sheet.title for sheet in sheets if known[sheet] >= min(known[best], 2) > 0]
    if len(rivals) > 1:
        raise DataError(
            f"{file} has a table on each of the sheets {', '.join(rivals)}. "
            "Hide all but one, or save each as a file of its own."
        )
    return best


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state them wrongly
    for number, values in enumerate(islice(sheet.iter_rows(values_only=True), _MAX_ROWS), 1):
        cells = ["" if value is None else _unescaped(str(value)) for value in values]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield number, sum(map(len, cells)), cells


def _unescaped(cell: str) -> str:
    """Excel writes a carriage return as _x000D_, and may write an emoji as two such halves."""
    if "_x" not in cell:
        return cell
    text = unescape(cell).replace("\r\n", "\n")
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
