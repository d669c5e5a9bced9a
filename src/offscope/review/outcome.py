"""What a review has come to: the detector, what it changes, and its errors."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress

import numpy as np

from offscope.detector import Detector
from offscope.review.estimates import Errors
from offscope.review.lines import Lines
from offscope.verdict import Verdict


@dataclass(frozen=True)
class Change:
    """About how many `lines` of the traffic changed, and their messages, the commonest first."""

    lines: int
    messages: list[str]


@dataclass(frozen=True)
class Outcome:
    """Attributes:
    answers: How many `detector` has learned.
    before, now: The errors of the original detector and of this one, on new messages like the
        traffic. None while there are too few answers to tell.
    """

    detector: Detector
    answers: int
    before: Errors | None
    now: Errors | None
    _find_changes: Callable[[], dict[str, Change]] = field(repr=False)

    @cached_property
    def changes(self) -> dict[str, Change]:
        """The lines that are now "rejected", "accepted", and "rerouted" to another intent."""
        return self._find_changes()


def changes_among(lines: Lines, before: list[Verdict], now: list[Verdict]) -> dict[str, Change]:
    old, new = (np.array([v.in_scope for v in verdicts]) for verdicts in (before, now))
    moved = np.array([one.intent != other.intent for one, other in zip(before, now, strict=True)])
    kinds = {"rejected": old & ~new, "accepted": new & ~old, "rerouted": old & new & moved}
    return {
        kind: Change(
            round(lines.weights[rows].sum()),
            [m.text for m in sorted(compress(lines.messages, rows), key=lambda m: -m.count)],
        )
        for kind, rows in kinds.items()
    }
