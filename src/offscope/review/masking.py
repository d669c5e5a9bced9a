"""An answered line becomes an example, which a model keeps as text. So details are masked first."""

import re

from offscope.data.cells import encodable

_LONG = 5  # digits; fewer are amounts, years and "the card ending in 1234"
_ADDRESS = re.compile(r"(?<![\w.%+'-])[\w.%+'-]+[@＠][\w-]+(?:\.[\w-]+)+")
_LATIN_ADDRESS = re.compile(
    _ADDRESS.pattern, re.ASCII
)  # in a script without spaces, it ends sooner
_NUMBER = re.compile(r"\d(?:[\s().,/_\u2010-\u2015\u2212－-]{0,2}\d)+")
_CODE = re.compile(r"[0-9A-Za-z_-]{6,}")  # such as an IBAN, or a key
_DIGIT = re.compile(r"\d")
_STAND_IN = "name@example.com"


def mask(text: str) -> str:
    """With a stand-in for each e-mail address, and zeros for the digits of each long number."""
    if "@" in text or "＠" in text:
        text = (_ADDRESS if " " in text else _LATIN_ADDRESS).sub(_STAND_IN, text)
    return encodable(_CODE.sub(_zeros, _NUMBER.sub(_zeros, text)))


def _zeros(match: re.Match[str]) -> str:
    zeroed, digits = _DIGIT.subn("0", match[0])
    return zeroed if digits >= _LONG else match[0]
