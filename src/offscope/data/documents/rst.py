"""reStructuredText, with whatever directives and roles Sphinx and its extensions add."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from docutils import nodes
from docutils.frontend import get_default_settings
from docutils.parsers.rst import Parser
from docutils.utils import new_document

from offscope.data.documents.html import is_mostly_links
from offscope.data.documents.records import Block, Role

# Any other directive is taken for a box around prose.
NOT_PROSE = re.compile(
    r".*(code|include|literal|test|output|ipython|jupyter|plot|graphviz|mermaid|uml).*|auto.*"
    r"|button-.*|(current)?module|toctree|contents|raw|image|math|meta|index|highlight|click"
    r"|argparse|(default-)?role|(rst-)?class|title|bibliography|tabularcolumns"
)
LINKING_ROLES = ("ref", "doc")
_DIRECTIVE = re.compile(r"( *(?:[*-] +)*)\.\. +([\w:.-]+) ?::(?: +(.*))?")
_UNTITLED = re.compile(r"figure|grid|container|only|.*table|version.*|deprecated")
_OPTION = re.compile(r" +:[\w-]+:( .*)?")
_ROLE = re.compile(r":([\w:.+-]{1,40}):`([^`]{1,300})`")
_UNREAD = (nodes.literal_block, nodes.doctest_block, nodes.Invisible, nodes.system_message)


def rst_blocks(text: str) -> list[Block]:
    document = new_document("", _settings())
    Parser().parse("\n".join(_without_directives(text)), document)
    return list(_blocks(document, 0, "text"))


def role_text(content: str) -> str:
    """What is shown of `a title <its-target>` or of `~package.module.name`."""
    if content.startswith("~"):
        return content.rpartition(".")[2]
    return content.rpartition("<")[0].strip() or content


@cache
def _settings() -> Any:
    settings = get_default_settings(Parser)
    settings.file_insertion_enabled = settings.raw_enabled = False
    settings.report_level = settings.halt_level = 5  # above every fault
    settings.line_length_limit = 1_000_000  # past it, docutils reads nothing of the file
    return settings


def _without_directives(text: str) -> Iterator[str]:
    """Directives as the quotes that their indented text makes, or gone with that text.

    docutils only learns of new ones through a registry that the whole process shares.
    """
    skip_below, after_directive = -1, False
    for line in text.expandtabs().split("\n"):
        if skip_below >= 0 and not line[: skip_below + 1].strip():
            continue
        if skip_below >= 0:
            skip_below = -1
            yield ""
        if directive := _DIRECTIVE.fullmatch(line.rstrip()):
            indent, name, title = directive.groups("")
            after_directive = True
            if NOT_PROSE.fullmatch(name):
                skip_below, title = len(indent), ""
            yield from ("", indent + ("" if _UNTITLED.fullmatch(name) else title), "")
        elif not (after_directive := after_directive and bool(_OPTION.fullmatch(line))):
            yield line


def _blocks(node: Any, level: int, role: Role) -> Iterator[Block]:
    if isinstance(node, nodes.system_message) and "table" in node.children[0].astext():
        for source in node.findall(nodes.literal_block):  # its columns are out of line
            yield Block(re.sub(r"[-=+|]{2,}|\|", " ", source.astext()))
    elif isinstance(node, nodes.row):
        cells = (" ".join(block.text for block in _blocks(cell, level, role)) for cell in node)
        yield Block("; ".join(filter(None, cells)))
    elif isinstance(node, _UNREAD):
        return
    elif isinstance(node, nodes.TextElement):
        text, linked = _inline(node)
        if isinstance(node, nodes.title):
            yield Block(text, "heading", level)
        else:
            yield Block(text, "links" if is_mostly_links(text, linked) else role)
    else:
        level += isinstance(node, nodes.section)
        for child in node.children:
            yield from _blocks(child, level, "item" if isinstance(node, nodes.list_item) else role)


def _inline(node: Any) -> tuple[str, str]:
    """The text, and as much of it as links elsewhere."""
    text = linked = ""
    for child in node.children:
        words = child.astext()
        if isinstance(child, nodes.problematic) and (role := _ROLE.fullmatch(words)):
            words = role_text(role[2])
            linked += words if role[1] in LINKING_ROLES else ""
        elif isinstance(child, nodes.title_reference):  # a role's text, where the role is implied
            words = role_text(words)
        elif isinstance(child, nodes.reference):
            linked += words
        elif isinstance(child, nodes.footnote_reference):
            continue
        text += words
    return text, linked
