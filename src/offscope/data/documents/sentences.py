"""Prose in sentences, and sentences in runs of about a given length."""

import re
from collections.abc import Iterable, Iterator

from offscope.data.text import MAX_PART_LENGTH, UNSPACED

_UNSPACED = re.compile(f"[{UNSPACED}]")
_WIDE = f"[{UNSPACED}\u3001-\u303f\uff01-\uff5e]"
_BROKEN_LINE = re.compile(f"(?<={_WIDE})\n(?={_WIDE})")
_NO_TEXT = re.compile(
    r"(?<!\w)<?https?://[^\s<>]*[^\s<>.,;)]>?|[\x00-\x08\x0e-\x1f\x7f¶\u200b\xad]"
)
_END = re.compile(r"[.!?؟।][\"'”’)]? |[。！？][」』”）]?")
_ABBREVIATION = re.compile(r"(?<!\w)(\w|Mrs?|Ms|Dr|Sra?|St|No|vs)\. $")
_CLOSED = re.compile(r"[.!?:…؟।。！？：][\"'”’)」』）]*$")
_PAUSES = (re.compile(r".*([,;:] |[、，；])"), re.compile(".* "))


def tidy(text: str) -> str:
    """One line of words, without web addresses."""
    text = _BROKEN_LINE.sub("", text.encode(errors="replace").decode())
    return " ".join(_NO_TEXT.sub("", text).split())


def size(text: str) -> float:
    """In words. In scripts without spaces, a word has about two characters."""
    return len(text.split()) + (0 if text.isascii() else len(_UNSPACED.findall(text)) / 2)


def ends_sentence(text: str) -> bool:
    return bool(_CLOSED.search(text[-5:]))


def sentences(text: str) -> Iterator[str]:
    """The sentences of a tidy text."""
    start = 0
    for match in _END.finditer(text):
        end = match.end()
        if not text[end : end + 1].islower() and not _ABBREVIATION.search(text, end - 6, end):
            yield text[start:end].strip()
            start = end
    if start < len(text):
        yield text[start:].strip()


def pack(paragraphs: Iterable[str], words: int) -> list[str]:
    """Runs of whole sentences. One ends early with its paragraph, if it has most of its words."""
    runs: list[str] = []
    count, is_open = 0.0, False
    for paragraph in paragraphs:
        for sentence in sentences(paragraph):
            for piece in _within_limit(sentence):
                more = size(piece)
                joined = _join(runs[-1], piece) if is_open else ""
                if joined and count + more / 2 <= words and len(joined) <= MAX_PART_LENGTH:
                    runs[-1], count = joined, count + more
                else:
                    runs.append(piece)
                    count, is_open = more, True
        is_open = is_open and count < words * 2 / 3
    # A few words on their own would resemble any short message.
    if len(runs) > 1 and count < words / 3 and len(_join(*runs[-2:])) <= MAX_PART_LENGTH:
        runs[-2:] = [_join(*runs[-2:])]
    return runs


def _join(first: str, second: str) -> str:
    if first[-1] in "。！？、，；：":
        return first + second
    return (
        f"{first} {second}" if ends_sentence(first) or first[-1] in ",;" else f"{first}; {second}"
    )


def _within_limit(sentence: str) -> Iterator[str]:
    """A sentence that is too long is cut at a pause, else at a space, else anywhere."""
    start = 0
    while len(sentence) - start > MAX_PART_LENGTH:
        reach = start + MAX_PART_LENGTH // 2, start + MAX_PART_LENGTH
        pause = next(filter(None, (mark.match(sentence, *reach) for mark in _PAUSES)), None)
        end = pause.end() if pause else reach[1]
        yield sentence[start:end].strip()
        start = end
    if rest := sentence[start:].strip():
        yield rest
