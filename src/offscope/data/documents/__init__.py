"""Passages from an app's documents, FAQ, system prompt and tools.

Each format is read into pages of blocks. Clutter is taken off them, and the rest is cut up.
"""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from offscope.data.documents.clutter import without_clutter
from offscope.data.documents.passages import cut_pages
from offscope.data.documents.records import Documents, Page, Passage
from offscope.data.notes import Notes
from offscope.errors import DataError

__all__ = ["Documents", "Passage", "read_documents"]

MAX_PROSE_LENGTH = 100_000_000  # some 30,000 pages


def read_documents(sources: Any, notes: list[str] | None = None, words: int = 45) -> Documents:
    """The passages of `sources`, in the order of their files' names.

    Args:
        sources: One or a list of: the path of a file, folder or zip archive; a text of several
            lines; tool definitions or FAQ entries; {"system": prompt}; a system message.
        notes: A list to extend with what was left out or assumed.
        words: About how long a passage is. None is longer than `MAX_PART_LENGTH` characters.
    """
    if words < 1:
        raise DataError(f"A passage must have at least one word, not {words}.")
    said, pages, length = Notes(), [], 0
    for page in _pages(list(_flattened(sources)), said):
        pages.append(page)
        length += sum(len(block.text) for block in page.blocks)
        if length > MAX_PROSE_LENGTH:
            raise DataError(
                f"The documents are over the limit of {MAX_PROSE_LENGTH:,} characters of prose. "
                "Give the part that users ask about."
            )
    pages.sort(key=lambda page: page.source)
    documents = cut_pages(without_clutter(pages, said), words)
    if not documents.passages:
        reasons: list[str] = []
        said.tell(reasons)
        advice = "Give documents, an FAQ, tools, or a system prompt that says what the app is for."
        raise DataError(" ".join(["The documents hold no prose to learn from.", *reasons, advice]))
    said.tell(notes)
    return documents


def _flattened(sources: Any) -> Iterator[Any]:
    if hasattr(sources, "model_dump"):  # the objects of the OpenAI, Anthropic and MCP libraries
        yield sources.model_dump(by_alias=True)
    elif isinstance(sources, str | os.PathLike | Mapping):
        yield sources
    elif isinstance(sources, list | tuple | set | Iterator):
        for source in sources:
            yield from _flattened(source)
    else:
        raise DataError(
            "Documents must be paths, tool definitions or {'system': prompt}, "
            f"not {type(sources).__name__}."
        )


def _pages(sources: list[Any], notes: Notes) -> Iterator[Page]:
    # Opening a model needs the records, and should not wait for the parsers.
    from offscope.data.documents.files import path_pages, prose_page
    from offscope.data.documents.markdown import plain_blocks
    from offscope.data.documents.structured import structured_pages

    texts = [source for source in sources if isinstance(source, str) and "\n" in source]
    for number, text in enumerate(texts, 1):
        yield prose_page(f"text {number}", plain_blocks(text), notes)
    if objects := [source for source in sources if isinstance(source, Mapping)]:
        if not (pages := structured_pages(objects, "the app", notes)):
            raise DataError("The objects given are no tool definitions, FAQ or system prompt.")
        yield from pages
    paths = [s for s in sources if isinstance(s, str | os.PathLike) and "\n" not in str(s)]
    for path in paths:
        if not path or not os.path.exists(path):  # noqa: PTH110 (Path raises on too long a name)
            cure = " Give a prompt of one line as {'system': prompt}." * (str(path).count(" ") > 2)
            raise DataError(f"There is no file or folder {str(path)!r:.200}.{cure}")
    yield from path_pages(sorted(set(map(Path, paths))), notes)
