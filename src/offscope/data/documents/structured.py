"""FAQs, tools and prompts, wherever they stand in a table, JSON or YAML."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from offscope.data.documents.markdown import inline_blocks, plain_blocks
from offscope.data.documents.prompts import prompt_page
from offscope.data.documents.records import Block, Page
from offscope.data.documents.tools import api_pages, in_words, is_tool, tool_page
from offscope.data.exports.bounded_yaml import MAX_YAML_DEPTH, load_yaml
from offscope.data.formats import FORMATS, delimited, json_document, reader
from offscope.data.grid import TITLE_ROWS
from offscope.data.history import content_text, message_content
from offscope.data.notes import Notes
from offscope.data.source import File
from offscope.data.table import Row
from offscope.errors import DataError

STRUCTURED = {*FORMATS, ".yaml", ".yml"} - {".txt", ".log"}

_COLUMNS = {  # in order of preference
    "question": (
        r"(\w+ ){0,2}questions?( text| title)?|q|faqs?|preguntas?|perguntas?|fragen?|domanda|vraag"
        "|質問|问题",
        "query|prompt|issue|problem|title|subject|t[ií]tulo",
    ),
    "answer": (
        r"(\w+ ){0,2}answers?( text| html| body)?|a|respuestas?|respostas?|antwort(en)?|réponses?"
        "|risposta|antwoord|回答|答案",
        "responses?|reply|solution|resolution|completion|body|content|text|description",
    ),
    "category": ("categor(y|ies|[ií]a)|catégorie|kategorie|topic|section|group|theme|tema|intent",),
}
_WRAPPER = re.compile(r"(.* )?(faqs?|questions|entries|items|data|rows|results|articles|pairs)")
_TOOLS = ("tools", "functions", "function")
_PROMPT_KEY = re.compile("system ?(prompt|message|instructions?)?|instructions|prompt")


def is_table(file: File) -> bool:
    """Whether a .txt file is an FAQ as Excel saves it."""
    return _is_header(next(file.lines(), "").split("\t"))


def load(file: File) -> Any:
    """The value in a file. A table is a list of rows."""
    if file.suffix in (".yaml", ".yml"):
        return load_yaml(file)
    module = reader(file) if file.suffix in STRUCTURED else delimited
    if module is json_document:
        return json_document.load(file)
    if hasattr(module, "grids"):
        return [row for grid in module.grids(file) for row in _named_rows(list(grid))]
    rows = []
    for batch in module.read(file):
        batch.require_unbroken(file)
        cells = zip(*map(batch.values, batch.columns), strict=True)
        rows += [dict(zip(batch.columns, row, strict=True)) for row in cells]
    return rows


def structured_pages(value: Any, source: str, notes: Notes) -> list[Page]:
    return list(_pages(value, source, notes, "", 0))


def _pages(value: Any, source: str, notes: Notes, group: str, depth: int) -> Iterator[Page]:
    """`group` is the name of whatever holds `value`, such as a category of questions."""
    if depth > MAX_YAML_DEPTH:
        raise DataError(f"{source} is nested deeper than the limit of {MAX_YAML_DEPTH} levels.")
    if isinstance(value, list | tuple):
        for item in value:
            yield from _pages(item, source, notes, group, depth + 1)
    elif not isinstance(value, Mapping):
        return
    elif "paths" in value and ("openapi" in value or "swagger" in value):
        yield from api_pages(value, source)
    elif is_tool(value, listed=group == "tools"):
        yield tool_page(value, source)
    elif value.get("role") in ("system", "developer"):
        yield prompt_page(source, plain_blocks(content_text(message_content(value))), notes)
    elif (entry := _entry(value)) is not None:
        if any(entry[:2]):
            yield _entry_page(entry[0], entry[1], entry[2] or group, source)
    else:
        names = _columns(value)
        own = value.get(names.get("category") or names.get("question") or "name")
        for key, item in value.items():
            if isinstance(item, str) and _PROMPT_KEY.fullmatch(_plain(key)):
                yield prompt_page(source, plain_blocks(item), notes)
            elif isinstance(item, str) and str(key).endswith(("?", "？")):
                yield _entry_page(key, item, group, source)
            else:
                name = own if isinstance(own, str) and depth else str(key)
                name = "" if _WRAPPER.fullmatch(_plain(name)) else name
                yield from _pages(
                    item, source, notes, "tools" if key in _TOOLS else name, depth + 1
                )


def _entry(row: Mapping[Any, Any]) -> list[str] | None:
    """A row's question, answer and category; None if it is no entry of an FAQ."""
    names = _columns(row)
    if not names.keys() >= {"question", "answer"}:
        return None
    firsts = (cell[0] for cell in row.values() if isinstance(cell, list) and cell)
    if any(isinstance(first, Mapping) and _is_header([*first]) for first in firsts):
        return None  # a group with a title and a description, and its entries beneath
    cells = [row.get(names.get(column)) for column in _COLUMNS]
    lists = [cell if isinstance(cell, list) else [cell] for cell in cells]
    return ["\n\n".join(c.strip() for c in cells if isinstance(c, str)) for cells in lists]


def _entry_page(question: str, answer: str, category: str, source: str) -> Page:
    asked = [block.text for block in inline_blocks(question)]
    headings = [text for text in (category, *asked[:1]) if text]
    blocks = [Block(text, "heading", level) for level, text in enumerate(headings, 1)]
    blocks += [Block(text, "question") for text in asked]
    return Page(source, blocks + inline_blocks(answer), topic=(headings or [source])[0])


def _named_rows(grid: list[Row]) -> list[dict[str, str]]:
    rows = [cells for _, _, cells in grid if any(cells)]
    for at, names in enumerate(rows[:TITLE_ROWS]):
        if _is_header(names):
            padded = (cells + [""] * len(names) for cells in rows[at:] if cells != names)
            return [dict(zip(names, cells, strict=False)) for cells in padded]
    if sum(len(cells) == 2 and cells[0].strip().endswith("?") for cells in rows) > len(rows) / 2:
        return [{"question": cells[0], "answer": " ".join(cells[1:])} for cells in rows]
    return []


def _is_header(names: list[str]) -> bool:
    return _columns(names).keys() >= {"question", "answer"}


def _columns(names: Any) -> dict[str, Any]:
    plain = {name: _plain(name) for name in names}
    found: dict[str, Any] = {}
    for column, patterns in _COLUMNS.items():
        for pattern in patterns:
            for name in plain:
                if re.fullmatch(pattern, plain[name]):
                    found.setdefault(column, name)
    return found


def _plain(name: object) -> str:
    return in_words(str(name)[:40]).lower()
