"""What a message would be if the bot had just asked for a yes, a no or a value."""

import numpy as np

from offscope.reading.evidence import Evidence
from offscope.reading.habits import Habits
from offscope.reading.levels import Readings
from offscope.reading.roles import REFUSALS, Role

_TIE_BREAK = 1e-3


def mark_answers(readings: Readings, found: Evidence, habits: Habits) -> None:
    """Fill in `readings.answers`, before any history is weighed. `found` has the same rows.

    A few examples cannot show every date or every way to agree, so the tagger's word counts too:
    even odds on the role that an intent takes are level 0, and certainty is level 1.
    """
    takes = np.zeros((len(Role), len(habits.answers)), np.float32)
    takes[[Role.VALUES, Role.NOUNS]] = habits.gives_values
    takes[Role.YES] = habits.says_yes_or_no & (habits.roles[:, Role.YES] > 0.5)
    says_no = habits.says_yes_or_no & (habits.roles[:, Role.NO] > 0.5)
    takes[REFUSALS] = says_no
    levels = 2 * found.roles @ takes - 1 - _TIE_BREAK * readings.gaps

    rows = np.flatnonzero(found.roles[:, [Role.GENERAL, Role.NOISE]].sum(axis=1) < 0.5)
    likeliest = rows, found.answer[rows]
    levels[likeliest] = np.maximum(levels[likeliest], found.answer_levels[rows])
    levels[:, ~habits.answers] = levels[list(readings.weak_parts)] = -np.inf
    for row in np.flatnonzero(found.roles[:, REFUSALS].sum(axis=1) > 0.5):
        gaps, best = readings.gaps[row], readings.best[row]
        if best == habits.refusal and gaps[best] > 0:
            # "Don't send it" is most like what it calls off, which it must never be taken for.
            gaps[gaps < gaps[best]], gaps[best] = gaps.max(), 0
            levels[row, ~says_no] = -np.inf
    readings.answers = levels
