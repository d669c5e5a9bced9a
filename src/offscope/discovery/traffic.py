"""The distinct messages of logs, and how often each was sent."""

import random
from dataclasses import dataclass
from typing import Any

import numpy as np

from offscope.data.examples import Turn
from offscope.data.logs import MAX_LOG_MESSAGES, user_messages
from offscope.data.notes import Notes
from offscope.data.text import normalize
from offscope.reading.small_talk import is_small_talk

_THINNING = 0.8  # what is kept of a sample that has grown too large


@dataclass(frozen=True)
class Message:
    """`text` is as one user typed it; `count` includes the other spellings."""

    text: str
    count: int


def count_messages(
    logs: Any,
    notes: Notes,
    most: int = MAX_LOG_MESSAGES,
    histories: dict[str, tuple[Turn, ...]] | None = None,
) -> dict[str, Message]:
    """The user messages of `logs`, less small talk, by their normalised texts in order.

    Past `most` distinct ones, every line has the same chance to be counted. A sample of distinct
    messages would miss the most frequent one as readily as any other. `histories` is given
    the turns that came before a message on one occasion, by the same keys.
    """
    draw, thin, share = random.Random(0).random, np.random.default_rng(0).binomial, 1.0
    found: dict[str, tuple[str, int]] = {}
    before: dict[str, tuple[Turn, ...]] = {}
    for text, _, history in user_messages(logs, notes, recall=histories is not None):
        if draw() >= share or not (plain := normalize(text)) or is_small_talk(plain):
            continue
        typed, count = found.get(plain, (text, 0))
        found[plain] = min(typed, text), count + 1
        if history and not count:
            before[plain] = history
        if len(found) > most:
            share *= _THINNING
            kept = {key: (typed, thin(count, _THINNING)) for key, (typed, count) in found.items()}
            found = {key: entry for key, entry in kept.items() if entry[1]}
            before = {key: turns for key, turns in before.items() if key in found}
    if histories is not None:
        histories.update(before)
    if share < 1:
        notes.add(f"The logs are large, so counts are of a random {100 * share:.2g}% of the lines.")
    return {plain: Message(*found[plain]) for plain in sorted(found)}
