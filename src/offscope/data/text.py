"""One spelling for each message, so that case, width and spacing never change a verdict."""

import re
import string
import unicodedata
from collections.abc import Sequence

from offscope.errors import DataError

MAX_MESSAGE_LENGTH = 100_000
MAX_PART_LENGTH = 400  # longer messages reach a method only in parts
BOUNDARY = "\0"  # in no normalised text

_OUTER_PUNCTUATION = " .!?,;:¿¡。、؟।"
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_PUNCTUATION = r"!-/:-@\[-`{-~¡«»¿؟،।\u2010-\u205e\u3001-\u303f"
_PUNCTUATION_TO_SPACE = bytes.maketrans(string.punctuation.encode(), b" " * 32)
_WORD = re.compile(rf"[{_UNSPACED}]|[^\s{_PUNCTUATION}{_UNSPACED}]+")
_NEEDLESS_SPACE = re.compile(f"(?<=[{_UNSPACED}]) (?=[{_UNSPACED}])")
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
    """Lower case, NFKC, single spaces, and no punctuation at either end.

    A line break ends a sentence. A text with no word in it becomes empty.
    """
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("’", "'")
    if not text.isprintable():
        text = _LINE_BREAK.sub(". ", _INVISIBLE.sub("", text))
        text = _UNPRINTABLE.sub(" ", text)
        text = " ".join(text.split())
    elif "  " in text:
        text = " ".join(text.split())
    text = text.lower().strip(_OUTER_PUNCTUATION)
    return text if text[:1].isalnum() or split_words(text) else ""


def clip(text: str) -> str:
    """As much of a text as a method reads at once."""
    return text[:MAX_PART_LENGTH]


def split_words(text: str) -> list[str]:
    """Words without punctuation. In scripts that use no spaces, each character stands for one."""
    if text.isascii():
        return text.encode().translate(_PUNCTUATION_TO_SPACE).decode().split()
    return _WORD.findall(text)


def split_all(texts: Sequence[str]) -> list[str]:
    """The `split_words` of normalised texts end to end, each after a `BOUNDARY`, in one pass."""
    spaced = [text if text.isascii() else " ".join(split_words(text)) for text in texts]
    joined = f" {BOUNDARY} ".join(["", *spaced])
    return joined.encode().translate(_PUNCTUATION_TO_SPACE).decode().split()


def join_words(words: Sequence[str]) -> str:
    """The reverse of `split_words`, less the punctuation."""
    return _NEEDLESS_SPACE.sub("", " ".join(words))
