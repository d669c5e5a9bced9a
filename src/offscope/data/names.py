"""Intents' names, as owners type them."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

_A_SLIP = 0.85  # about one letter in seven


def known_as(name: str, intents: Sequence[str]) -> str:
    """The one of `intents` that differs from `name` only in case or separators, or else `name`."""
    if name in intents:
        return name
    same = [intent for intent in intents if _plain(intent) == _plain(name)]
    return same[0] if len(same) == 1 else name


def slip_notes(new: Sequence[str], intents: Sequence[str]) -> list[str]:
    """On those of the `new` intents that may be one of `intents`, mistyped."""
    return [
        f"The new intent {name} is spelled nearly like {near}. If they are one, merge them with "
        f"`offscope teach --rename {name}={near}`."
        for name in new
        for near in get_close_matches(name, intents, 1, _A_SLIP)
    ]


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name.casefold())
