"""One spelling for each message, so that case, width and spacing never change a verdict."""

import re
import unicodedata

from offscope.errors import DataError

MAX_MESSAGE_LENGTH = 100_000
MAX_PART_LENGTH = 400  # longer messages reach a method only in parts

_OUTER_PUNCTUATION = " .!?,;:¿¡。、؟।"
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_PUNCTUATION = r"!-/:-@\[-`{-~¡«»¿؟،।\u2010-\u205e\u3001-\u303f"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\s{_PUNCTUATION}{_UNSPACED}]+")
_LINE_BREAK = re.compile(r"(?<![\s.!?,;:。、])[ \t]*[\r\n\u2028\u2029]")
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

    A line break ends a sentence.
    """
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("’", "'")
    if not text.isprintable():
        text = _LINE_BREAK.sub(". ", _INVISIBLE.sub("", text))
        text = _UNPRINTABLE.sub(" ", text)
        text = " ".join(text.split())
    elif "  " in text:
        text = " ".join(text.split())
    return text.lower().strip(_OUTER_PUNCTUATION)


def split_words(text: str) -> list[str]:
    """Words without punctuation. In scripts that use no spaces, each character stands for one."""
    return _WORD.findall(text)
