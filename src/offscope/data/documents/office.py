"""PDF and Word, whose parsers are in the extra `docs`."""

import re
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from math import hypot
from typing import Any, NamedTuple

from offscope.data.documents.html import html_blocks
from offscope.data.documents.layout import with_guessed_layout
from offscope.data.documents.records import LOWEST, Block
from offscope.data.source import File, open_archive
from offscope.errors import DataError, require_extra

MAX_PDF_PAGES = 20_000
MAX_WORD_BYTES = 100_000_000  # of its XML, without pictures: thousands of pages

_NARROW_COLUMN = 40  # characters
_LONGEST_HEADING = 150  # characters; more is an introduction in large type
_MARGIN_LINES = 2
_HYPHEN = "[\x02\ufffe]"  # PDFium's marks for where a word was broken
_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")
_CONTENTS_LINE = re.compile(r"(\. ?){5}\s*\d+$")
_WORD_STYLES = "\n".join(
    [
        "p[style-name='Title'] => h1:fresh",
        *(f"p[style-name='Heading {level}'] => h{level + 1}:fresh" for level in range(1, 6)),
        "p[style-name^='toc'] => !",
        *(f"p[style-name='{s}'] => pre" for s in ("Code", "Source Code", "HTML Preformatted")),
    ]
)
_pdfium_lock = threading.Lock()  # PDFium allows one thread at a time, even on different files


class Line(NamedTuple):
    text: str
    points: int  # the size of its type


def pdf_blocks(file: File) -> list[Block]:
    require_extra("docs", "pypdfium2", f"Reading {file}")
    import pypdfium2

    try:
        with _pdfium_lock, file.binary() as stream, pypdfium2.PdfDocument(stream) as pdf:
            if len(pdf) > MAX_PDF_PAGES:
                raise DataError(f"is over the limit of {MAX_PDF_PAGES:,} pages. Split it.")
            pages = [_page_lines(page) for page in pdf]
    except pypdfium2.PdfiumError as error:
        locked = re.search("password|security", str(error), re.IGNORECASE)
        cause = "has a password. Save it without one." if locked else "is damaged or is not a PDF."
        raise DataError(cause) from error
    if not (lines := _without_margins(pages)):
        raise DataError("has no text, as when it is scanned. Run text recognition (OCR) on it.")
    return with_guessed_layout(list(_by_type_size(lines)), _NARROW_COLUMN)


def _page_lines(page: Any) -> list[Line]:
    from pypdfium2 import raw

    def points(at: int) -> int:
        index, scale = raw.FPDFText_GetCharIndexFromTextIndex(text, at), raw.FS_MATRIX()
        raw.FPDFText_GetMatrix(text, index, scale)
        return round(raw.FPDFText_GetFontSize(text, index) * hypot(scale.c, scale.d))

    with closing(page), closing(page.get_textpage()) as text:
        return [
            Line(re.sub(_HYPHEN, "", line[0]), min(points(line.start()), points(line.end() - 1)))
            for line in _LINE.finditer(text.get_text_range())
            if not _CONTENTS_LINE.search(line[0][-30:])
        ]


def _by_type_size(lines: list[Line]) -> Iterator[Block]:
    """Short runs of lines in larger type than most of the text are headings, ranked by size."""
    ink: Counter[int] = Counter()
    for line in lines:
        ink[line.points] += len(line.text)
    [(body, _)] = ink.most_common(1)
    larger = sorted((points for points in ink if points > body + 1), reverse=True)
    for points, run in groupby(lines, lambda line: line.points if line.points in larger else 0):
        texts = [line.text for line in run]
        if points and sum(map(len, texts)) <= _LONGEST_HEADING:
            yield Block(" ".join(texts), "heading", min(larger.index(points) + 1, LOWEST - 1))
        else:
            yield Block("\n".join(texts))


def _without_margins(pages: list[list[Line]]) -> list[Line]:
    """Running heads and page numbers stand first or last on many pages, and differ in digits."""
    margins = [
        {
            at: (re.sub(r"\d+", "", line.text), line.points)
            for at, line in enumerate(lines)
            if min(at, len(lines) - 1 - at) < _MARGIN_LINES
        }
        for lines in pages
    ]
    uses = Counter(line for margin in margins for line in set(margin.values()))
    often = max(2, min(len(pages) / 2, 5))  # each chapter may have a head of its own
    return [
        line
        for lines, margin in zip(pages, margins, strict=True)
        for at, line in enumerate(lines)
        if at not in margin or (margin[at][0] and uses[margin[at]] < often)
    ]


def word_blocks(file: File) -> list[Block]:
    require_extra("docs", "mammoth", f"Reading {file}")
    import mammoth

    with open_archive(file) as archive:
        if sum(m.file_size for m in archive.infolist() if ".xml" in m.filename) > MAX_WORD_BYTES:
            raise DataError(f"is over the limit of {MAX_WORD_BYTES:,} bytes of XML. Split it.")
        try:
            converted = mammoth.convert_to_html(
                archive.fp,
                style_map=_WORD_STYLES,
                include_embedded_style_map=False,
                convert_image=lambda image: [],
            )
        except Exception as error:  # mammoth lets every kind through from a damaged file
            raise DataError(f"is damaged or is not a Word file: {error}") from error
    return with_guessed_layout(html_blocks(converted.value))
