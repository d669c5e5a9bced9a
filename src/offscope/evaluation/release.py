"""The limits that `offscope diff --require` puts on a new model."""

from typing import NamedTuple

from offscope.errors import DataError
from offscope.evaluation.diff import KINDS, Diff
from offscope.evaluation.figures import FIGURES, Requirement, read_requirement, read_share

_COUNTS = "changed", *KINDS
_ROUNDING = 1e-9  # so that a change of exactly the limit meets it


class CountLimit(NamedTuple):
    """`broken=0`, or as a share of the messages, `changed=2%`. Only for `fixed` it is a minimum."""

    name: str
    limit: float
    is_share: bool

    def failure(self, found: Diff) -> str | None:
        if (rows := found.counts[self.name]) is None:
            return f"{self.name} cannot be counted on messages without labels"
        value = rows / found.messages if self.is_share else rows
        if self.name == "fixed":
            unmet, side = value < self.limit, "below the minimum"
        else:
            unmet, side = value > self.limit, "above the maximum"
        if self.is_share:
            said = f"{rows:,} ({value:.2%}), {side} of {100 * self.limit:g}%"
        else:
            said = f"{rows:,}, {side} of {self.limit:,.0f}"
        return f"{self.name} is {said}" if unmet else None


class FigureLimit(NamedTuple):
    """`auroc=0.95` limits the new model's figure, and with a sign, `auroc=-1%` its change."""

    requirement: Requirement
    is_change: bool

    def failure(self, found: Diff) -> str | None:
        name, limit = self.requirement
        if not self.is_change or name not in found.figures():
            measured = found.new.metrics if found.new and not self.is_change else {name: None}
            return self.requirement.failure(measured)
        old, new = found.figures()[name]
        worse = 1 if FIGURES[name].is_error_rate else -1
        if worse * (new - old - limit) <= _ROUNDING:
            return None
        return f"{name} went from {old:.6g} to {new:.6g}, past the limit of {limit:+g}"


def parse_limit(text: str) -> CountLimit | FigureLimit:
    name, number = read_requirement(text, (*_COUNTS, *FIGURES))
    limit = read_share(number)
    if name in _COUNTS:
        if number.isascii() and number.isdigit():
            return CountLimit(name, int(number), is_share=False)
        if limit is None or not 0 <= limit <= 1:
            raise DataError(f"--require {text}: give a count or a share, such as 3 or 2%.")
        return CountLimit(name, limit, is_share=True)
    if not number.startswith(("+", "-")):
        return FigureLimit(Requirement.parse(text), is_change=False)
    if limit is None or not abs(limit) <= 1:
        raise DataError(f"--require {text}: give a change from -1 to +1, such as -0.01 or -1%.")
    return FigureLimit(Requirement(name, limit), is_change=True)
