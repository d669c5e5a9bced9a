"""Text that stands in documents without being their subject."""

import re
from collections import defaultdict
from pathlib import PurePosixPath

from offscope.data.documents.layout import with_questions
from offscope.data.documents.records import Block, Page
from offscope.data.documents.sentences import tidy
from offscope.data.notes import Notes

# From each paragraph of the usual headers: MIT, BSD, Apache, GPL and MPL.
_LEGAL = re.compile(
    r"^(copyright (\(c\)|©|\d{4})|© ?\d{4}|\(c\) \d{4}|spdx-|(the )?mit license( \(mit\))?$"
    r"|permission is hereby granted|the above copyright notice|redistributions? (and"
    r"|of|in) |th(e|is) software is provided|licensed (under the|to the apache)|unless required by"
    r" applicable law|you may obtain a copy of the license|this (program|library) is (free software"
    r"|distributed in the hope)|you should have received a copy of the gnu|this source code form)"
    r"|^.{0,100}all rights reserved\.?$",
    re.IGNORECASE,
)
_WHOLE_LICENCE = re.compile(
    "TERMS AND CONDITIONS FOR USE, REPRODUCTION|permitted to copy and distribute verbatim copies"
)
_LICENCE_NAME = re.compile(r"licen[sc]e|copying|notices?\b", re.IGNORECASE)
_CHANGE = re.compile(r"\((#\d+|(?=\d*[a-f])[0-9a-f]{7,40})\)|by @[\w-]+ in ")
_LETTER = re.compile(r"[^\W\d_]")
_PARAGRAPH = 40  # characters. A shorter text, such as a table's cell, may be needed where it recurs


def without_clutter(pages: list[Page], notes: Notes) -> list[Page]:
    tidied = []
    for page in pages:
        asking = with_questions(page.blocks) if page.kind == "prose" else page.blocks
        blocks = [b._replace(text=tidy(b.text)) for b in (page.blocks if page.topic else asking)]
        page = page._replace(blocks=[block for block in blocks if _LETTER.search(block.text)])
        if _is_paperwork(page):
            notes.leave_out("with a licence or a changelog", page.source, "file")
        else:
            tidied.append(page)
    recurring, seen, kept = _recurring(tidied), set(), []
    for page in tidied:
        blocks = []
        for block in page.blocks:
            if block.text in recurring and not page.topic:
                if block.role != "heading":
                    notes.leave_out("repeated across pages", noun="paragraph")
                if block.level <= 1:  # the site's name; "Usage" on every page still parts sections
                    continue
            if reason := _reason(block):
                notes.leave_out(reason, noun="paragraph")
            else:
                blocks.append(block)
        if not blocks and not page.topic:
            notes.leave_out("with no prose", page.source, "file")
        fresh = []
        for block in blocks:
            if block.level or page.topic or block not in seen:
                fresh.append(block)
            if len(block.text) >= _PARAGRAPH:
                seen.add(block)
        kept.append(page._replace(blocks=fresh))
    return kept


def _reason(block: Block) -> str | None:
    if block.role == "links" or (block.role == "item" and _CHANGE.search(block.text)):
        return "of links or listed changes"
    if block.role == "code":
        return "of code"
    return "of licence text" if _LEGAL.search(block.text[:200]) else None


def _is_paperwork(page: Page) -> bool:
    """A page called license.md may as well explain the product's licence keys."""
    if page.topic:
        return False
    name, opening = PurePosixPath(page.source), [block.text for block in page.blocks[:6]]
    if name.stem.lower() == "changelog" or any(map(_WHOLE_LICENCE.search, opening)):
        return True
    legal = not name.suffix or any(_LEGAL.search(text[:200]) for text in opening[:3])
    return legal and bool(_LICENCE_NAME.search(name.stem))


def _recurring(pages: list[Page]) -> set[str]:
    """Texts on a third of the pages, at least 3 and at most 10. Copies of a page count as one."""
    places = defaultdict(set)
    outlines: dict[object, int] = {}
    for page in pages:
        if not page.topic:
            outline = tuple(block.text for block in page.blocks if block.level)
            key = outline if len(outline) > 1 else (outline, PurePosixPath(page.source).stem)
            number = outlines.setdefault(key, len(outlines))
            for block in page.blocks:
                places[block.text].add(number)
    often = min(max(3, len(outlines) / 3), 10)
    return {text for text, found in places.items() if len(found) >= often}
