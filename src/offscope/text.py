"""One spelling for each message, so that case, width and spacing never change a verdict."""

import re
import unicodedata

from offscope.errors import DataError

MAX_MESSAGE_LENGTH = 100_000

_OUTER_PUNCTUATION = " .!?,;:¿¡。、؟।"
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
    """Lower case, NFKC, single spaces, and no punctuation at either end."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("’", "'")
    if not text.isprintable():
        text = _UNPRINTABLE.sub(" ", _INVISIBLE.sub("", text))
        text = " ".join(text.split())
    elif "  " in text:
        text = " ".join(text.split())
    return text.lower().strip(_OUTER_PUNCTUATION)
