"""Markdown with its common extensions, and plain text, which is often Markdown in all but name."""

import re
from functools import cache
from textwrap import dedent

from lxml.html.defs import tags as html_tags
from markdown_it import MarkdownIt

from offscope.data.documents.html import html_blocks
from offscope.data.documents.layout import with_guessed_layout
from offscope.data.documents.records import Block
from offscope.data.documents.rst import LINKING_ROLES, NOT_PROSE, role_text, rst_blocks

_FRONT_MATTER = re.compile(
    r"\A(---|\+\+\+)[ \t]*\n(?=[\w\"'-]+ ?[:=]|#)(.*?)\n\1[ \t]*$", re.S | re.M
)
_FIELD = r"(?m)^{} ?[:=] *[\"']?([^>|\n].*?)[\"']?$"
_FENCE = re.compile(r"\s*(`{3,}|~{3,}|:{3,})[ \t]*(?:\{([\w:-]+)\}|([^`\s]*))([^`]*)")
_OPTION = re.compile(r"\s*:[\w-]+:(\s.*)?")
# MyST's targets and comments, MDX's imports, MkDocs' boxes and tabs, and definitions of footnotes.
_APPARATUS = re.compile(
    r"^(\([\w .:/-]+\)=\s*$|% .*|import .*[\"'];?$|export (const|default|function) .*"
    r"|\s*(!!!|\?\?\?\+?) \w+.*|\s*=== \".*|\[\^\w+\]:)"
)
_ROLE = re.compile(r"(?<![\w`])\{([\w:-]{1,40})\}`([^`]{1,300})`")
_TEMPLATE = re.compile(r"\{%[^{}]*%\}|\{\{[^{}]*\}\}|\{/\*[^{}]*\*/\}|\{[#:][^{}]*\}|\[(\^|!)\w+\]")
_COMPONENT = re.compile(r"</?[A-Z][a-z][\w.]*(\s(?:[^<>{}]|\{[^{}]*\})*)?/?>")
_SECTION_TAG = re.compile(r"^\s*<([a-z][a-z_-]+)>|</([a-z][a-z_-]+)>\s*$")
_INDENTS_PROSE = re.compile(r"^ *(!!! |\?\?\?|=== \"|<[A-Z][a-z]|</[a-z_-]+>$)", re.MULTILINE)


def markdown_blocks(text: str, plain: bool = False) -> list[Block]:
    blocks, text, title = [], dedent(text.replace("\xa0", " ")).lstrip("\n"), None
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
        title = re.search(_FIELD.format("title"), front[2])
        if summary := re.search(_FIELD.format("description"), front[2]):
            text += f"\n\n{summary[1]}"
    parser = _parser(plain, indented_code=not plain and not _INDENTS_PROSE.search(text))
    for number, part in enumerate(_without_extensions(text)):
        blocks += rst_blocks(part) if number % 2 else html_blocks(parser.render(part))
    if title and not any(block.level == 1 for block in blocks):
        blocks.insert(0, Block(title[1], "heading", 1))
    return blocks


def plain_blocks(text: str) -> list[Block]:
    return with_guessed_layout(markdown_blocks(text, plain=True))


def inline_blocks(text: str) -> list[Block]:
    """A cell or a description, which may hold Markdown or HTML, but seldom does."""
    if not re.search(r"[<*`\[#&\n]", text):
        return [Block(text)]
    return [b._replace(role="text") if b.level else b for b in markdown_blocks(text)]


@cache
def _parser(plain: bool, indented_code: bool) -> MarkdownIt:
    parser = MarkdownIt("js-default", {"html": True})
    if plain:  # there, <bucket> is a word, not a tag
        parser.disable("html_inline")
    return parser if indented_code else parser.disable("code")


def _without_extensions(text: str) -> list[str]:
    """CommonMark with no code, by turns with the reStructuredText that MyST embeds."""
    parts: list[list[str]] = [[]]
    closed = set(re.findall(r"</([a-z][a-z_-]+)>", text)) - html_tags
    skip_to, after_directive = "", False
    for line in text.split("\n"):
        fence = _FENCE.fullmatch(line)
        if skip_to:
            if fence and fence[1].startswith(skip_to) and line.strip() == fence[1]:
                skip_to = ""
                if len(parts) % 2 == 0:
                    parts.append([])
            elif len(parts) % 2 == 0:
                parts[-1].append(line)
        elif fence:
            mark, directive, word, title = fence.groups()
            if line.strip() == mark and (mark[0] == ":" or f"`{mark}" in closed):
                closed.discard(f"`{mark}")
            elif directive == "eval-rst":
                skip_to = mark
                parts.append([])
                continue
            elif NOT_PROSE.fullmatch(directive) if directive else mark[0] != ":":
                skip_to = mark
            else:
                closed.add(f"`{mark}")
                title = word.partition("[")[2] + title if word else title
                parts[-1] += ["", "" if re.fullmatch(r"[\d\s]*", title) else title.strip(" ]")]
                after_directive = True
            parts[-1].append("")
        elif not (after_directive := after_directive and bool(_OPTION.fullmatch(line))):
            parts[-1].append(_plain_line(line, closed))
    return ["\n".join(lines) for lines in parts]


def _plain_line(line: str, closed: set[str]) -> str:
    def section(tag: re.Match[str]) -> str:  # prompts mark theirs as <rules> and </rules>
        if (tag[1] or tag[2]) not in closed:
            return tag[0]
        return f"\n## {tag[1].replace('_', ' ')}\n" if tag[1] else "\n"

    def shown(role: re.Match[str]) -> str:
        return f"[{role_text(role[2])}](#)" if role[1] in LINKING_ROLES else role_text(role[2])

    line = _ROLE.sub(shown, _APPARATUS.sub("", line))
    return _SECTION_TAG.sub(section, _TEMPLATE.sub("", _COMPONENT.sub("", line)))
