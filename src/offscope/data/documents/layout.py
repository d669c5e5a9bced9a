"""Paragraphs, headings, questions and code, where only the look of the lines shows them."""

import re
from collections.abc import Iterator

from offscope.data.documents.records import LOWEST, Block
from offscope.data.documents.sentences import ends_sentence, size

_BULLET = re.compile(r"([-*•●▪◦‣·\uf0b7]|\d{1,2}[.)])\s+")
_LABEL = re.compile(r"\w{1,12}: ")
_ASKS = re.compile(r"(q|question|pregunta|frage) ?\d*[:.] *|\d{1,3}[.)] +", re.IGNORECASE)
_ANSWERS = re.compile(r"^(A|Answer|Respuesta|Antwort) ?\d*: *")
_CODE_SIGN = re.compile(r"[{}=_\\|;<>$\[\]]|(?<!\S)--?[a-z]|\w\(|\": ")
_HEADING_WORDS = 10
_QUESTION_WORDS = range(3, 40)  # not "What's next?", nor a paragraph that happens to end in one


def unwrapped(block: Block, wrap: int = 60) -> Iterator[Block]:
    """The lines of a block, joined where they were broken only to fit `wrap` or more bytes."""
    lines: list[str] = []
    role = block.role
    for line in filter(None, map(str.strip, block.text.splitlines())):
        bullet = _BULLET.match(line) if role != "heading" else None
        if lines:
            full = len(lines[-1].encode(errors="replace")) >= wrap and not ends_sentence(lines[-1])
            if bullet or _LABEL.match(line.lower()) or not (full or line[0].islower()):
                yield Block("\n".join(lines), role, block.level)
                lines, role = [], block.role
        if bullet:
            line, role = line[bullet.end() :], "item"
        lines.append(line)
    if lines:
        yield Block("\n".join(lines), role, block.level)


def with_guessed_layout(blocks: list[Block], wrap: int = 60) -> list[Block]:
    blocks = [part for block in blocks for part in unwrapped(block, wrap)]
    declared = any(block.level for block in blocks)
    for at, block in enumerate(blocks):
        text = block.text
        # Prose has a sign or two in a paragraph; commands and JSON, one in every few words.
        if not ends_sentence(text) and len(_CODE_SIGN.findall(text)) > max(1, size(text) / 4):
            blocks[at] = block._replace(role="code")
        elif not declared and block.role == "text" and _stands_as_heading(blocks, at):
            blocks[at] = Block(text, "heading", 2 if at else 1)
    return blocks


def _stands_as_heading(blocks: list[Block], at: int) -> bool:
    text, before = blocks[at].text, blocks[at - 1]
    if size(text) > _HEADING_WORDS or not text[-1].isalnum() or text[0].islower() or ": " in text:
        return False
    if not at:
        return len(blocks) > 1
    set_off = before.role != "text" or (ends_sentence(before.text) and before.text[-1] != ":")
    return set_off and any(
        after.role == "item" or ends_sentence(after.text) or size(after.text) > _HEADING_WORDS
        for after in blocks[at + 1 : at + 2]
    )


def with_questions(blocks: list[Block]) -> Iterator[Block]:
    """Each question that stands by itself over an answer, as a heading and as a question."""
    parts = [part for b in blocks for part in (unwrapped(b) if "?\n" in b.text else [b])]
    for block, after in zip(parts, [*parts[1:], None], strict=False):
        label = _ASKS.match(block.text)
        text = block.text[label.end() :] if label else block.text
        asks = text.endswith(("?", "？", "؟")) and size(text) in _QUESTION_WORDS
        answered = after and after.role == "text" and not after.text.endswith("?")
        if (asks and (block.level or answered)) or (label and label[1] and text):
            yield Block(text, "heading", block.level or LOWEST)
            yield Block(text, "question")
        else:
            yield block._replace(text=_ANSWERS.sub("", block.text))
