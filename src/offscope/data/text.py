"""One spelling for each message, so that case, width and spacing never change a verdict."""

import re
import string
import unicodedata
from collections.abc import Sequence
from functools import cache

from offscope.errors import DataError

MAX_MESSAGE_LENGTH = 100_000
MAX_PART_LENGTH = 400  # longer messages reach a method only in parts
BOUNDARY = "\0"  # in no normalised text
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"  # scripts

_OUTER_PUNCTUATION = " .!?,;:¿¡。、؟،।\"'"
_QUOTES = str.maketrans("’‘‚‹›“”„«»「」『』", "'" * 5 + '"' * 9)
_PUNCTUATION = r"!-/:-@\[-`{-~¡«»¿؟،।\u2010-\u205e\u3001-\u303f"
_PUNCTUATION_TO_SPACE = bytes.maketrans(string.punctuation.encode(), b" " * 32)
WORD = re.compile(rf"[{UNSPACED}]|[^\s{_PUNCTUATION}{UNSPACED}]+")
_NEEDLESS_SPACE = re.compile(f"(?<=[{UNSPACED}]) | (?=[{UNSPACED}])")
_LINE_BREAK = re.compile(r"(?<![\s.!?。])[ \t]*[\r\n\u2028\u2029]")
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def check_message(text: object) -> None:
    """Raise DataError unless `text` is a string within the length limit."""
    if not isinstance(text, str):
        raise DataError(f"A message must be text, not {type(text).__name__}.")
    if len(text) > MAX_MESSAGE_LENGTH:
        raise DataError(
            f"The message has {len(text):,} characters; the limit is {MAX_MESSAGE_LENGTH:,}."
        )


def normalize(text: str) -> str:
    """Lower case, NFKC, single spaces, and no punctuation or quotes at either end.

    A line break ends a sentence. A text with no word in it becomes empty.
    """
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_QUOTES)
    if not text.isprintable():
        text = _LINE_BREAK.sub(". ", _INVISIBLE.sub("", text))
        text = _UNPRINTABLE.sub(" ", text)
        text = " ".join(text.split())
    elif "  " in text:
        text = " ".join(text.split())
    if not text.isascii():
        text = _NEEDLESS_SPACE.sub("", text)
    text = text.lower().strip(_OUTER_PUNCTUATION)
    return text if text[:1].isalnum() or split_words(text) else ""


def fold(text: str) -> str:
    """A normalised text as it is typed without accents. It reads the same from any letter case."""
    return text if text.isascii() else text.translate(_plain_letters())


@cache
def _plain_letters() -> dict[int, str | None]:
    """Latin and Greek accents, and the optional marks of Arabic, Hebrew and Russian."""
    accented = [*range(0xC0, 0x250), *range(0x370, 0x400), *range(0x1E00, 0x2000)]
    table: dict[int, str | None] = {c: unicodedata.normalize("NFD", chr(c))[0] for c in accented}
    marks = *range(0x300, 0x370), *range(0x5B0, 0x5BE), *range(0x64B, 0x653), 0x640
    others = str.maketrans("ıłøđςёأإآ", "ilodσеااا") | {ord("ß"): "ss"}
    return table | dict.fromkeys(marks) | others  # type: ignore[return-value]


def clip(text: str) -> str:
    """As much of a text as a method reads at once."""
    return text[:MAX_PART_LENGTH]


def split_words(text: str) -> list[str]:
    """Words without punctuation. In scripts that use no spaces, each character stands for one."""
    if text.isascii():
        return text.encode().translate(_PUNCTUATION_TO_SPACE).decode().split()
    return WORD.findall(text)


def split_all(texts: Sequence[str]) -> list[str]:
    """The `split_words` of normalised texts end to end, each after a `BOUNDARY`, in one pass."""
    spaced = [text if text.isascii() else " ".join(split_words(text)) for text in texts]
    joined = f" {BOUNDARY} ".join(["", *spaced])
    return joined.encode().translate(_PUNCTUATION_TO_SPACE).decode().split()


def join_words(words: Sequence[str]) -> str:
    """The reverse of `split_words`, less the punctuation."""
    return _NEEDLESS_SPACE.sub("", " ".join(words))
