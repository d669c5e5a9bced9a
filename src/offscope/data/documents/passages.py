"""From pages to passages, each under its topic."""

from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath

from offscope.data.documents.records import Block, Documents, Kind, Page, Passage
from offscope.data.documents.sentences import pack, size, tidy
from offscope.data.examples import OUT_OF_SCOPE
from offscope.data.text import MAX_PART_LENGTH, normalize

_FEW_PAGES = 4  # up to here, pages would be too coarse to be intents
_TOPIC_LENGTH = 120
_TELLING_HEADING = 3  # words. "Examples" over a block of code says nothing

Section = tuple[list[Block], list[Block]]  # the headings above it, outermost first, and its body


def cut_pages(pages: list[Page], words: int) -> Documents:
    by_section = sum(not page.topic and bool(page.blocks) for page in pages) <= _FEW_PAGES
    found: dict[tuple[str, bool], tuple[str, tuple[str, str], str, Kind]] = {}
    for page in pages:
        title, level = _title(page), _section_level(page) if by_section else 0
        for above, body in _sections(page):
            names = [*dict.fromkeys([title, *(heading.text for heading in above[-2:])])]
            section = next((h.text for h in above if level and h.level >= level), title)
            topic = _shortened(tidy(page.topic) or section), page.source
            for text, kind, ruled_out in _cut(page, above, body, words):
                heading = " > ".join(names)[:MAX_PART_LENGTH]
                found.setdefault((text, ruled_out), (text, topic, heading, kind))
    topics = _distinct([*dict.fromkeys(topic for _, topic, _, _ in found.values())])
    documents = Documents([], [])
    for (_, ruled_out), (text, topic, heading, kind) in found.items():
        passage = Passage(text, topics[topic], topic[1], heading, kind)
        (documents.ruled_out if ruled_out else documents.passages).append(passage)
    return documents


def _cut(
    page: Page, above: list[Block], body: list[Block], words: int
) -> Iterator[tuple[str, Kind, bool]]:
    for block in body:
        if block.role in ("question", "ruled_out"):
            kind: Kind = "question" if block.role == "question" else "prompt"
            for text in pack([block.text], MAX_PART_LENGTH):
                yield text, kind, block.role == "ruled_out"
    prose = [block.text for block in body if block.role in ("text", "item")]
    if not body and page.kind == "prose":
        prose = [heading.text for heading in above[-1:] if size(heading.text) >= _TELLING_HEADING]
    yield from ((text, page.kind, False) for text in pack(prose, words))


def _sections(page: Page) -> Iterator[Section]:
    above: list[Block] = []
    body: list[Block] = []
    for block in page.blocks:
        if block.role != "heading":
            body.append(block)
            continue
        if body or (above and above[-1].level >= block.level):
            yield above, body
        above, body = [*(heading for heading in above if heading.level < block.level), block], []
    yield above, body


def _title(page: Page) -> str:
    """The first heading, unless it is but one of its rank after some text; else the file's name."""
    headings = [block for block in page.blocks if block.role == "heading"]
    if headings:
        first = headings[0]
        alone = all(other.level > first.level for other in headings[1:])
        if first.level == 1 or (alone and page.blocks[0] == first):
            return first.text
    path = PurePosixPath(page.source)
    generic = path.stem.lower() in ("index", "readme") and path.parent.name
    return tidy((generic or path.stem).replace("_", " ").replace("-", " ")) or page.source


def _section_level(page: Page) -> int:
    """The outermost level with several headings; 0 if there is none."""
    levels = Counter(block.level for block in page.blocks if block.role == "heading")
    return min((level for level, count in levels.items() if count > 1), default=0)


def _shortened(name: str) -> str:
    return name if len(name) <= _TOPIC_LENGTH else f"{name[:_TOPIC_LENGTH].rsplit(' ', 1)[0]}…"


def _distinct(topics: list[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """Names that several files use, or that would mark negatives, get the file's name added."""
    uses = Counter(name for name, _ in {(normalize(name), source) for name, source in topics})
    return {
        (name, source): name
        if uses[normalize(name)] == 1 and not OUT_OF_SCOPE.fullmatch(name)
        else f"{name.replace('/', ' ')} ({source})"
        for name, source in topics
    }
