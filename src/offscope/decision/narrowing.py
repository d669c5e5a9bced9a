"""Hold verdicts to the intents that the caller says apply now."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np

from offscope.errors import DataError
from offscope.reading.levels import Readings
from offscope.support.arrays import Bools, Floats, Ints

# A gap is what a message loses in the method's own output. The other signs of closeness, such as
# the nearest example, fall about as far again. On the small bots' traffic, one gap let in a third
# of the messages of other intents, two gaps 2%, and three hardly fewer.
_GAPS_LOST = 2.0

Applying = Sequence[Bools | None]  # for each message, the intents that apply; None for all as usual


def mask_of(names: Any, numbers: Mapping[str, int]) -> Bools | None:
    """Which of the intents, as `numbers` has them, one name or several stand for."""
    if names is None:
        return None
    if isinstance(names, str | bytes) or not isinstance(names, Iterable):
        names = [names]
    mask = np.zeros(len(numbers), bool)
    for name in names:
        if not isinstance(name, str):
            raise DataError(f"`intents` holds the names of intents, not {type(name).__name__}.")
        mask[number_of(name, numbers)] = True
    if not mask.any():
        raise DataError("`intents` names no intent. Leave it out to let them all apply.")
    return mask


def masks_of(names: Any, numbers: Mapping[str, int], count: int) -> Applying | None:
    """For `count` messages, from one list of names for all, or a list or None for each."""
    if names is None:
        return None
    rows = [names] if isinstance(names, str) or not isinstance(names, Iterable) else list(names)
    if not count and not rows:
        return None
    if all(isinstance(row, str) for row in rows):
        return [mask_of(rows, numbers)] * count
    if len(rows) != count or any(isinstance(row, str) for row in rows):
        raise DataError(
            f"`intents` is one list of names, or a list or None for each of the {count:,} messages."
        )
    return [mask_of(row, numbers) for row in rows]


def number_of(name: str, numbers: Mapping[str, int]) -> int:
    if name not in numbers:
        quoted = name[:80]
        close = get_close_matches(quoted, numbers, n=1)
        raise DataError(
            f"The model has no intent {quoted!r}."
            + (f" Did you mean {close[0]!r}?" if close else "")
        )
    return numbers[name]


def narrow(readings: Readings, rows: Ints, allowed: Bools, values: Bools) -> tuple[Floats, Ints]:
    """The levels and the intents, with each of `rows` held to its row of `allowed`.

    A message whose intent applies keeps its verdict. Any other is judged by itself, against the
    likeliest intent that applies. `values` are the intents that only give a value.
    """
    levels, best = np.array(readings.levels), np.array(readings.best)
    alone = levels.copy()
    for row, (level, _) in readings.alone.items():
        alone[row] = level
    kept = np.ones(len(best), bool)
    kept[rows] = allowed[rows, best[rows]]
    gaps = np.where(allowed, readings.gaps, np.inf)
    levels = np.where(kept, levels, alone - _GAPS_LOST * gaps.min(axis=1))
    best = np.where(kept, best, gaps.argmin(axis=1))

    if readings.answers is None:
        return levels, best

    # To list an intent that only answers the bot is to say that the bot has asked.
    answers = np.where(allowed, readings.answers, -np.inf)
    for row in readings.follow_ups:
        if not kept[row] and answers[row].max() < 0:  # whatever else it says, it is a value
            answers[row, allowed[row] & values] = readings.levels[row]
    answer = np.where(kept & (levels >= 0), best, answers.argmax(axis=1))[rows]
    answered = answers[rows, answer] > levels[rows]
    rows, answer = rows[answered], answer[answered]
    levels[rows], best[rows] = answers[rows, answer], answer
    return levels, best
