"""Rows of cells as people save them: a header under a title, or no header at all."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from offscope.data.cells import unguard
from offscope.data.columns import ALIASES, SPELLINGS, find_columns
from offscope.data.table import MAX_COLUMNS, REPEATED_HEADER, Batch, Row, chunks, no_text_column
from offscope.errors import DataError

SAMPLE_ROWS = 200
TITLE_ROWS = 20
_SEPARATOR = re.compile("[,;|\t]")

Cells = Sequence[str]


def find_header(sample: Sequence[Cells]) -> tuple[int, dict[str, str]]:
    """The index of the header and the known columns in it; (-1, {}) if there is none."""
    candidates = []
    widest = above = previous = 0
    for index, cells in enumerate(sample[:TITLE_ROWS]):
        known, filled = find_columns(cells), len(_filled(cells))
        if not known and filled and cells[0].startswith(("#", "sep=")):  # a comment; Excel's hint
            continue
        # Among data rows, a lone "question" or "message" is an example, not a header.
        under_title = above == 1 and not previous
        if "text" in known and (len(known) > 1 or filled > widest or under_title):
            candidates.append((index, known))
        widest, above, previous = max(widest, filled), above + bool(filled), filled
    return max(candidates, key=lambda candidate: len(candidate[1]), default=(-1, {}))


def grid_batches(rows: Iterable[Row], source: object) -> Iterator[Batch]:
    """The rows under the header. A table with only a header gives one empty batch."""
    rows = iter(rows)
    head = list(islice(rows, SAMPLE_ROWS))
    sample = [cells for _, _, cells in head]
    if not any(map(_filled, sample)):
        return
    header, _ = find_header(sample)
    names = _distinct(sample[header] if header >= 0 else _guess_names(sample, source))
    if len(names) > MAX_COLUMNS:
        raise DataError(f"{source} has over {MAX_COLUMNS:,} columns.")
    above = [row for row in head[: max(header, 0)] if _filled(row[2])]
    _refuse_rows_above(above, names, sample[header + 1 :], source)
    skipped = [(number, "above the header") for number, _, _ in above]
    assumed = [_describe_guess(names)] if header < 0 else []
    body: Iterable[Row] = chain(head[header + 1 :], rows)
    if len(names) > 1:  # in one column, an empty line or the header's word can be a message
        body = _data_rows(body, names, skipped, source)
    runs = chunks(body)
    for numbers, lines in chain([next(runs, ([], []))], runs):
        broken = _fit(lines, len(names))
        columns = zip(*lines, strict=True) if lines else [()] * len(names)
        cells = dict(zip(names, map(unguard, columns), strict=True))
        yield Batch(numbers, cells, broken, header < 0, assumed, skipped.copy())
        skipped.clear()


def _data_rows(
    rows: Iterable[Row], names: list[str], skipped: list[tuple[int, str]], source: object
) -> Iterator[Row]:
    """Without empty lines, and without the headers of other files that were joined to this."""
    own, firsts = _positions(names), {names[0].strip().lower(), *SPELLINGS}
    for row in rows:
        number, _, cells = row
        if not cells:
            continue
        if cells[0].strip().lower() in firsts:
            found = _positions(cells)
            if found == own and (len(own) > 1 or cells == names):
                skipped.append((number, REPEATED_HEADER))
                continue
            if found.keys() >= {"text", "intent"}:
                raise DataError(
                    f"{source}:{number} may be a row, or the header of a second table with other "
                    "columns. Give each table as a file of its own, or delete the row."
                )
        yield row


def _positions(names: Cells) -> dict[str, int]:
    return {column: names.index(name) for column, name in find_columns(names).items()}


def _refuse_rows_above(
    above: list[Row], names: list[str], below: Sequence[Cells], source: object
) -> None:
    at = _positions(names).get("intent", MAX_COLUMNS)
    labels = {cells[at] for cells in below if len(_filled(cells)) > 1 and cells[at:]} - {""}
    for number, _, cells in above:
        if find_columns(_SEPARATOR.split(",".join(cells))).keys() >= {"text", "intent"}:
            raise DataError(
                f"{source}:{number} is the header of another table, with another separator or "
                "other columns. Give each table as a file of its own."
            )
        if len(_filled(cells)) > 1 and labels.intersection(cells[at : at + 1]):
            raise DataError(
                f"{source}:{number} stands above the header, so it may be a title or an example. "
                "Move the header to the top, or delete the row."
            )


def _describe_guess(names: list[str]) -> str:
    columns = [f"column {n} as {name}" for n, name in enumerate(names, 1) if name in ALIASES]
    return f"has no known header, so every row was read, with {' and '.join(columns)}."


def _fit(lines: list[list[str]], width: int) -> dict[int, str]:
    """Bring every row to `width`. Cells past it join the last, and the row counts as broken."""
    broken = {}
    for index, cells in enumerate(lines):
        if len(cells) < width:
            cells += [""] * (width - len(cells))
        elif len(cells) > width:
            extra = [cell for cell in cells[width:] if cell.strip()]
            if extra:
                broken[index] = (
                    f"The row has {len(cells)} cells, but the table has {width} columns. "
                    "Name every column, and put quotes around text that holds the separator."
                )
            cells[width - 1 :] = [",".join([cells[width - 1], *extra])]
    return broken


def _guess_names(sample: Sequence[Cells], source: object) -> list[str]:
    """Names for a table with no header: a column of texts, or texts and intents."""
    rows = [cells for cells in sample if _filled(cells)]
    full = [cells for cells in rows if len(_filled(cells)) > 1] or rows
    used = _filled(full[0])
    wording = [_letters(cells[i] for cells in full if i < len(cells)) for i in used]
    if len(used) == 2 and wording[1] > 2 * wording[0]:
        used.reverse()
    first = full[0]
    if len(used) == 2:
        # An unknown header would pass for an example whose intent occurs once.
        label_recurs = any(cells[used[1] :][:1] == [first[used[1]]] for cells in full[1:])
        is_data = label_recurs or len(first[used[0]].split()) > 2 or not _letters([first[used[1]]])
    else:
        is_data = len(used) == 1
    if not is_data or not any(wording) or "intent" in find_columns(first):
        raise no_text_column(source, first)
    names = dict(zip(used, ("text", "intent"), strict=False))
    return [names.get(index, "") for index in range(max(used) + 1)]


def _distinct(names: Cells) -> list[str]:
    distinct: dict[str, None] = {}
    for number, name in enumerate(unguard(names), 1):
        name = name or f"column_{number}"
        while name in distinct:
            name += f"_{number}"
        distinct[name] = None
    return list(distinct)


def _filled(cells: Cells) -> list[int]:
    return [index for index, cell in enumerate(cells) if cell.strip()]


def _letters(cells: Iterable[str]) -> int:
    """Labels repeat, and ids and dates have few letters, so this is highest for messages."""
    return sum(sum(map(str.isalpha, cell[:200])) for cell in set(cells))
