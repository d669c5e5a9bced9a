"""Two signs that a clause may be no request of its writer's: a negation, and quotation marks."""

import re

from offscope.data.text import fold

# The words for "not" and "instead of" in the languages of the sample phrases, without accents.
_NEGATION = re.compile(
    r"n't\b|\b(?:not|never|no|(?:do|does|did|is|was|has|have|ca|wo)nt|cannot|rather than|instead of"
    r"|nunca|nao|nicht|kein\w{0,2}|pas|jamais|non|niet|geen|nie|degil|tidak|bukan|khong|nahi"
    r"|не|нет|لا|لم|ليس)\b|[不没]|ない|ません|않|아니|ไม่"
)
_OPENING_MARK = re.compile(r'(?<![^ :=(])"(?=\S)')


def is_negated(clause: str) -> bool:
    return bool(_NEGATION.search(fold(clause)))


def is_quoted(text: str, place: int) -> bool:
    """Whether `place` lies in a quotation. A cleaned text has lost the marks at its very ends."""
    before, after = text.rfind('"', 0, place), text.find('"', place)
    if before >= 0:
        return bool(_OPENING_MARK.match(text, before))
    return after >= 0 and not _OPENING_MARK.match(text, after)
