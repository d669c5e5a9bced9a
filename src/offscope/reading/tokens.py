"""Text as the tagger reads it: a number for each word and each mark of punctuation."""

import re
from collections.abc import Sequence
from functools import cached_property

from offscope.data.text import WORD, fold

TOKEN = re.compile(rf"{WORD.pattern}|\S")
# What stands for a token that the vocabulary lacks.
STAND_INS = ["<none>", "<word>", "<number>", "<noise>", "<other script>", "<sign>"]
_WORD, _NUMBER, _NOISE, _OTHER_SCRIPT, _SIGN = range(1, 6)


class Vocabulary:
    """`tokens` start with `STAND_INS`, and have no accents."""

    def __init__(self, tokens: Sequence[str]) -> None:
        self._ids = {token: number for number, token in enumerate(tokens)}

    def ids(self, text: str) -> list[int]:
        """One for each match of `TOKEN` in a normalised text."""
        find = self._ids.get
        return [find(token) or self._other(token) for token in TOKEN.findall(text)]

    def _other(self, token: str) -> int:
        token = fold(token)
        if token in self._ids:
            return self._ids[token]
        if any(map(str.isdigit, token)):
            return _NUMBER
        if not token.isascii():
            return _OTHER_SCRIPT if token[0].isalpha() else _SIGN
        runs = _letter_runs(token)
        return _NOISE if 3 * sum(run not in self._known_runs for run in runs) > len(runs) else _WORD

    @cached_property
    def _known_runs(self) -> set[str]:
        """Names and typos are mostly made of these; what is mashed on a keyboard is not."""
        return {run for token in self._ids if len(token) > 3 for run in _letter_runs(token)}


def _letter_runs(word: str) -> list[str]:
    padded = f"<{word}>"
    return [padded[start : start + 3] for start in range(len(word))]
