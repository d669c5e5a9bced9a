"""The name and meaning of every figure, and the limits that `--require` puts on them."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from offscope.errors import DataError

Metrics = Mapping[str, float | None]


class Figure(NamedTuple):
    label: str
    meaning: str
    is_error_rate: bool = False


FIGURES = {
    "false_reject_rate": Figure("False rejections", "In-scope messages turned away", True),
    "oos_recall": Figure("Out-of-scope recall", "Out-of-scope messages caught"),
    "accuracy": Figure("Accuracy", "In-scope messages whose best guess is the right intent"),
    "f1": Figure("F1", "Mean F1 over the intents and out-of-scope"),
    "mcc": Figure("MCC", "Matthews correlation over the intents and out-of-scope"),
    "f1_binary": Figure("F1, binary", "F1 of catching out-of-scope messages"),
    "mcc_binary": Figure("MCC, binary", "Matthews correlation of accept or reject"),
    "auroc": Figure("AUROC", "Chance that in scope outscores out of scope"),
    "aupr": Figure("AUPR", "Average precision, with in scope as positive"),
    "fpr95": Figure("FPR95", "Out of scope let in when 95% of in scope is kept", True),
    "fpr90": Figure("FPR90", "Out of scope let in when 90% of in scope is kept", True),
    "fpr95_oos": Figure(
        "FPR95, reversed", "In scope lost when 95% of out of scope is caught", True
    ),
    "eer": Figure("EER", "Error rate where both kinds of error are equal", True),
    "unsure": Figure("Unsure", "Messages marked unsure", True),
    "errors_unsure": Figure("Errors marked", "Wrong accepts and rejects that are marked unsure"),
    "calibration_error": Figure(
        "Calibration error", "How far confidence lies from the share of right intents", True
    ),
    "alternatives": Figure("Alternatives", "Accepted messages with alternatives", True),
    "alternatives_right": Figure(
        "Alternatives right", "Wrong intents whose alternatives hold the right one"
    ),
}


def format_figure(name: str, value: float | None) -> str:
    """Rates as percentages; correlations, which may be negative, as they are."""
    if value is None:
        return "n/a"
    return f"{value:.3f}" if name.startswith(("mcc", "f1")) else f"{value:.1%}"


def read_share(text: str) -> float | None:
    """`0.07` or `7%`; None if it is neither."""
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return None


def read_requirement(text: str, names: Collection[str]) -> tuple[str, str]:
    """The name, which is one of `names`, and the limit as it was typed."""
    name, _, number = (part.strip() for part in text.partition("="))
    name = name.lower().replace("-", "_")
    if name not in names:
        raise DataError(f"--require {text}: write NAME=LIMIT, with a NAME from {', '.join(names)}.")
    return name, number


class Requirement(NamedTuple):
    """A minimum for a figure, or a maximum if the figure is an error rate."""

    name: str
    limit: float

    @classmethod
    def parse(cls, text: str) -> "Requirement":
        """Read `auroc=0.95` or `false_reject_rate=7%`."""
        name, number = read_requirement(text, FIGURES)
        limit = read_share(number)
        if limit is None or not 0 <= limit <= 1:
            raise DataError(f"--require {text}: give a limit from 0 to 1, such as 0.95 or 95%.")
        return cls(name, limit)

    def failure(self, metrics: Metrics) -> str | None:
        """Why the requirement is unmet, or None if it is met."""
        value = metrics[self.name]
        if value is None:
            return f"{self.name} cannot be measured on these rows"
        if FIGURES[self.name].is_error_rate:
            unmet, side = value > self.limit, "above the maximum"
        else:
            unmet, side = value < self.limit, "below the minimum"
        return f"{self.name} is {value:.6g}, {side} of {self.limit:g}" if unmet else None
