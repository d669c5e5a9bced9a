"""The answers so far, and the table that keeps them."""

import unicodedata
from collections.abc import Iterable
from hashlib import blake2b
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from offscope.data.cells import cell_text, encodable
from offscope.data.examples import OUT_OF_SCOPE, Example
from offscope.data.formats import read_table, writer
from offscope.data.source import File
from offscope.data.text import check_message, normalize
from offscope.data.write import write_rows
from offscope.errors import DataError
from offscope.review.masking import mask

COLUMNS = "text", "intent", "line_id"
OOS = "oos"

_LONGEST_NAME = 200


def question_id(line: str) -> str:
    """The same for lines that differ only in spelling, or in what is masked."""
    digest = blake2b(normalize(mask(line)).encode(), digest_size=6).hexdigest()
    return f"q{digest}"  # a spreadsheet would round one of digits alone


class Answer(NamedTuple):
    """`text` is the example that the line became. A skipped question has no text and no intent."""

    text: str
    intent: str
    question: str

    @classmethod
    def of(cls, line: str, intent: str | None, edited: str | None = None) -> "Answer":
        check_message(line)
        text = line if edited is None else edited
        check_message(text)
        if not normalize(text):
            raise DataError("The message has no words, so it cannot be an example.")
        name = OOS if intent is None else intent
        if not isinstance(name, str) or not 0 < len(name.strip()) <= _LONGEST_NAME:
            raise DataError(
                f"An answer is oos, or an intent's name of at most {_LONGEST_NAME} characters; "
                f"got {intent!r:.80}."
            )
        return cls(mask(text).strip(), _label(name), question_id(line))

    @property
    def in_scope(self) -> bool:
        return self.intent != OOS

    def example(self, source: str) -> Example:
        return Example(self.text, self.intent if self.in_scope else None, source=source)


class Answers:
    """With a `path`, every change replaces the file whole, so a kill leaves the last one.

    The owner may edit the file, also meanwhile. Its other columns and unfinished rows are kept.
    """

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._rows: list[tuple[Answer, dict[str, Any]]] = []
        self._version: tuple[int, ...] | None = None
        if path:
            writer(path, (".csv", ".jsonl"))
            self._refresh()
            # A trial fails now if the folder cannot be written, and loads the writer.
            path.parent.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=path.parent, prefix=".") as folder:
                write_rows(Path(folder, path.name), [dict.fromkeys(COLUMNS, OOS)])

    def all(self) -> list[Answer]:
        """The last word on each question, skips included, in the order given."""
        self._refresh()
        answers = (answer for answer, _ in self._rows if answer.intent or not answer.text)
        return list({answer.question: answer for answer in answers}.values())

    def last(self) -> Answer | None:
        """The latest that a review wrote. A row that the owner brought is never taken back."""
        written = {answer.question for answer in self.all()} & {
            cells.get(COLUMNS[-1]) for _, cells in self._rows
        }
        return next((a for a, _ in reversed(self._rows) if a.question in written), None)

    def change(self, questions: Iterable[str], answers: Iterable[Answer]) -> list[Answer]:
        """Put `answers` in place of those to `questions`, which are returned."""
        asked = set(questions)
        earlier = [answer for answer in self.all() if answer.question in asked]
        rows = [row for row in self._rows if row[0].question not in asked]
        rows += [(answer, dict(zip(COLUMNS, answer, strict=True))) for answer in answers]
        if self.path:
            write_rows(self.path, [cells for _, cells in rows], COLUMNS)
            self._version = _version_of(self.path)
        self._rows = rows
        return earlier

    def _refresh(self) -> None:
        # A file that has gone is written again with the next answer.
        if self.path and (version := _version_of(self.path)) not in (None, self._version):
            self._rows, self._version = _read(self.path), version


def _read(path: Path) -> list[tuple[Answer, dict[str, Any]]]:
    if not path.is_file():
        raise DataError(f"{path} is not a file. Name a file for the answers.")
    rows = []
    for batch in read_table(File.at(path)):
        batch.require_unbroken(path)
        if batch.headless or batch.skipped or not {"text", "intent"} <= batch.columns.keys():
            raise DataError(
                f"{path} is not a table of answers, which starts with the columns text and intent. "
                "Name a new file."
            )
        for values in zip(*map(batch.values, batch.columns), strict=True):
            cells = dict(zip(batch.columns, values, strict=True))
            text, intent, question = (cell_text(cells.get(name)) for name in COLUMNS)
            check_message(text)
            label = _label(intent) if normalize(text) else ""
            rows.append((Answer(mask(text), label, question or question_id(text)), cells))
    return rows


def _label(name: str) -> str:
    name = unicodedata.normalize("NFC", encodable(name.strip()))
    return OOS if OUT_OF_SCOPE.fullmatch(name) else name


def _version_of(path: Path) -> tuple[int, ...] | None:
    try:
        found = path.stat()
    except FileNotFoundError:
        return None
    return found.st_mtime_ns, found.st_size, found.st_ino
