"""The blocks of a web page. Markdown and Word are read through HTML too."""

import re
from typing import Any

from lxml import etree

from offscope.data.documents.records import LOWEST, Block
from offscope.errors import DataError

_BLOCK = re.compile(
    "p|div|li|[uod]l|d[dt]|h[1-6]|t[rdh]|table|caption|blockquote|section|article|main|aside|body"
    "|header|details|summary|figure|figcaption|hr|pre|address|form|fieldset|legend"
)
_UNREAD = {"head", "script", "style", "noscript", "template", "svg", "math", "pre", "iframe"}
_UNREAD |= {"nav", "footer", "select", "textarea", "dialog", "rt"}
_AROUND_CONTENT = {"navigation", "banner", "contentinfo", "search", "dialog"}  # ARIA's roles
_CHROME = re.compile(
    r"(site-|page-)?(nav|navbar|navigation|sidebar|footer|breadcrumbs?|toc)|headerlink|skip-link"
    r"|cookie-(banner|notice|consent|bar)"
)
_CHANGE = re.compile(r"/(pull|commit|compare|merge_requests|issues)/\w")
_CELL = "\0"  # in no parsed text
_LINK_SHARE = 0.8  # a sentence with links in it has more words of its own than this leaves


def html_blocks(html: str) -> list[Block]:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    root = etree.fromstring(html.encode(errors="replace") or b" ", parser)
    if any(error.level_name == "FATAL" for error in parser.error_log) and root is not None:
        raise DataError("is nested over 255 levels deep, or has a text of over 10 MB.")
    if root is None:
        return []
    blocks = []
    for content in root.xpath("(//main | //*[@role='main'])[1]") or [root]:
        blocks += _Reader().read(content)
    title = root.findtext("head/title", "").strip()
    if title and not any(block.level == 1 for block in blocks):
        blocks.insert(0, Block(title, "heading", 1))
    return blocks


def is_mostly_links(text: str, linked: str) -> bool:
    return bool(linked) and _letters(linked) >= _LINK_SHARE * _letters(text) and "?" not in text


def _letters(text: str) -> int:
    return sum(map(str.isalpha, text))


class _Reader:
    def __init__(self) -> None:
        self._blocks: list[Block] = []
        self._text: list[str] = []
        self._linked: list[str] = []
        self._only_points = False

    def read(self, root: Any) -> list[Block]:
        self._visit(root, Block(""), False)
        self._close(Block(""))
        return self._blocks

    def _visit(self, element: Any, within: Block, in_row: bool) -> None:
        tag, own = element.tag, within
        if tag in ("h1", "h2", "h3", "h4", "h5", "h6", "summary"):
            own = Block("", "heading", int(tag[1]) if tag[0] == "h" else LOWEST)
        elif tag == "li":
            own = Block("", "item")
        if breaks := not in_row and _BLOCK.fullmatch(tag):
            self._close(within)
        if _is_unread(element):
            return
        if tag == "a" and element.get("href"):
            self._linked += element.itertext()
            cites_change = within.role == "item" and _CHANGE.search(element.get("href"))
            self._only_points |= bool(cites_change) or element.get("rel") in ("next", "prev")
        elif tag == "br":
            self._text.append("\n")
        elif in_row and _BLOCK.fullmatch(tag):
            self._text.append(_CELL if tag in ("td", "th") else " ")
        in_row = in_row or (tag == "tr" and _is_data_row(element))
        self._text.append(element.text or "")
        for child in element:
            self._visit(child, own, in_row)
            self._text.append(child.tail or "")
        if breaks:
            self._close(own)

    def _close(self, form: Block) -> None:
        cells = map(str.strip, "".join(self._text).split(_CELL))
        if text := "; ".join(filter(None, cells)):
            role, linked = form.role, "".join(self._linked)
            if role != "heading" and (self._only_points or is_mostly_links(text, linked)):
                role = "links"
            self._blocks.append(Block(text, role, form.level))
        self._text, self._linked, self._only_points = [], [], False


def _is_unread(element: Any) -> bool:
    if element.tag in _UNREAD or element.get("role") in _AROUND_CONTENT:
        return True
    names = f"{element.get('class', '')} {element.get('id', '')}".lower().split()
    # A section called Navigation has that id, and a theme may put "sidebar" on the whole page.
    return any(map(_CHROME.fullmatch, names)) and not element.xpath("(.//h1|self::*[h2 and p])[1]")


def _is_data_row(row: Any) -> bool:
    """Not a row that lays out a page, nor a question with its answer."""
    layout = next(row.iter("table", "h1", "h2", "h3"), None) is not None
    return not layout and not any("".join(c.itertext()).strip().endswith("?") for c in row[:2])
