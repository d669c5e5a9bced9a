"""Which files are documents, and what reads each."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path, PurePath, PurePosixPath

from offscope.data.cells import encodable
from offscope.data.documents.html import html_blocks
from offscope.data.documents.markdown import markdown_blocks, plain_blocks
from offscope.data.documents.office import pdf_blocks, word_blocks
from offscope.data.documents.prompts import is_prompt, prompt_page
from offscope.data.documents.records import Block, Page
from offscope.data.documents.rst import rst_blocks
from offscope.data.documents.structured import STRUCTURED, is_table, load, structured_pages
from offscope.data.notes import Notes, counted
from offscope.data.source import MAX_ARCHIVE_FILES, File, open_files
from offscope.errors import DataError

MAX_TEXT_LENGTH = 20_000_000

_MARKUP: dict[str, Callable[[str], list[Block]]] = {
    suffix: parse
    for suffixes, parse in {
        ".md .markdown .mdx .qmd .rmd": markdown_blocks,
        ".rst .rest": rst_blocks,
        ".html .htm .xhtml": html_blocks,
        ".txt .text .prompt .j2 .jinja .jinja2": plain_blocks,
    }.items()
    for suffix in suffixes.split()
}
_BINARY = {".pdf": pdf_blocks, ".docx": word_blocks}
_ASSET = re.compile(
    r"\.(a?png|jpe?g|gif|svg|webp|avif|ico|bmp|tiff?|eps|psd|drawio|mp[34]|webm|mov|wav|woff2?|ttf"
    r"|otf|eot|s?css|less|[cm]?jsx?|tsx?|vue|map|py|pyc|sh|bat|go|rs|java|rb|c|h|cpp|sql|toml|ini"
    r"|cfg|lock|inv|doctree|pickle)$|(^|/)(makefile|dockerfile|cname|thumbs\.db|sitemap\.xml"
    r"|package(-lock)?\.json|(requirements[\w-]*|robots|cmakelists)\.txt)$",
    re.IGNORECASE,
)
_NEVER_ENTERED = ("node_modules", "site-packages", "venv", "_build", "_site", "_sources", "_static")
_MAYBE_BUILT = ("build", "dist", "site", "out", "public", "target")
_WRITTEN = (".md", ".mdx", ".rst")


def path_pages(paths: Sequence[Path], notes: Notes) -> Iterator[Page]:
    """The pages of every document at `paths`. One that cannot be read is named in `notes`."""
    with ExitStack() as stack:
        found: dict[PurePath, tuple[str, File]] = {}
        for path in paths:
            files = stack.enter_context(open_files(path, _NEVER_ENTERED))
            for name, file in _documents_among(files, path, notes):
                found.setdefault(Path(file.path).absolute(), (name, file))
        if len(found) > MAX_ARCHIVE_FILES:
            raise DataError(
                f"There are {len(found):,} documents; the limit is {MAX_ARCHIVE_FILES:,}. "
                "Give the folders that users ask about."
            )
        uses = Counter(name for name, _ in found.values())
        for whole, (name, file) in sorted(found.items(), key=lambda item: item[1][0]):
            if uses[name] > 1:  # two of the folders each have one
                name = "/".join(whole.parts[1:][-name.count("/") - 2 :])
            name = unicodedata.normalize("NFC", encodable(name))
            try:
                yield from _file_pages(File(PurePosixPath(name), file.opener), notes)
            except DataError as error:
                cause = str(error).replace(str(file), name)
                notes.add(f"Not read: {cause if cause.startswith(name) else f'{name} {cause}'}")


def prose_page(name: str, blocks: list[Block], notes: Notes) -> Page:
    return prompt_page(name, blocks, notes) if is_prompt(name, blocks) else Page(name, blocks)


def _documents_among(files: list[File], path: Path, notes: Notes) -> Iterator[tuple[str, File]]:
    if [file.path for file in files] == [path]:
        yield path.name, files[0]
        return
    names = {file: file.path.relative_to(path) for file in files}
    # A folder called build may as well be the chapter on building, but then it has sources too.
    written = {folder for f in files if f.suffix in _WRITTEN for folder in names[f].parents}
    root = path.resolve()
    for file, name in names.items():
        if _ASSET.search(name.as_posix()):
            notes.leave_out("of images, code or other assets", noun="file")
        elif written and any(f.name in _MAYBE_BUILT and f not in written for f in name.parents):
            notes.leave_out("of build output", name.as_posix(), "file")
        elif Path(file.path).is_symlink() and not Path(file.path).resolve().is_relative_to(root):
            notes.leave_out("leading out of the folder", name.as_posix(), "link")
        else:
            yield name.as_posix(), file


def _file_pages(file: File, notes: Notes) -> list[Page]:
    name, suffix = str(file), file.suffix or ".txt"
    if suffix in STRUCTURED or (suffix == ".txt" and is_table(file)):
        if pages := structured_pages(load(file), name, notes):
            return pages
        raise DataError(
            "holds no tools, system prompt or FAQ. An FAQ needs the columns question and answer."
        )
    if suffix in _BINARY:
        return [prose_page(name, _BINARY[suffix](file), notes)]
    if suffix not in _MARKUP:
        cure = "Unpack it" if suffix == ".zip" else "Save it as Markdown, HTML, PDF or .docx"
        notes.leave_out(f"of a type that is not read ({suffix}). {cure}", name, "file")
        return []
    with file.text() as stream:
        text = stream.read(MAX_TEXT_LENGTH + 1)
    if len(text) > MAX_TEXT_LENGTH:
        raise DataError(f"is over the limit of {counted(MAX_TEXT_LENGTH, 'character')}. Split it.")
    if "\0" in text:
        raise DataError("is not text.")
    try:
        return [prose_page(name, _MARKUP[suffix](text), notes)]
    except RecursionError as error:
        raise DataError("is nested too deeply.") from error
