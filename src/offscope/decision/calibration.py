"""A threshold with a stated error rate."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from offscope.decision.confidence import Confidence
from offscope.decision.fairness import intent_thresholds
from offscope.methods.settings import check_rate
from offscope.support.arrays import Floats, Ints
from offscope.support.state import State

UNKNOWN = -1

_FEW_MESSAGES = 100
# Most errors are near misses that score just over the threshold, so doubt reaches further up than
# down: over a share of the in-scope messages, which on a usual bot spans about 0.4 in level. On
# the small bots' traffic, these hold the most errors in under a fifth of the messages.
_DOUBT_BELOW, _DOUBTED_SHARE, _USUAL_DOUBT_ABOVE = 0.07, 0.10, 0.4


def floor_for(count: int, unrelated: Floats, typical: float) -> float:
    """The lowest threshold that `count` in-scope messages may set, given `unrelated` phrases.

    Among few messages, one odd one could otherwise let everything through.
    """
    if count >= _FEW_MESSAGES:
        return -math.inf
    need = float(np.interp(count, [_FEW_MESSAGES / 3, _FEW_MESSAGES], [1, 0]))
    floor = float(np.quantile(unrelated, 0.5 + 0.4 * need))
    return floor + 0.1 * need * max(typical - floor, 0)


def weak_end(scores: Floats, unrelated: Floats, rate: float) -> float:
    """The quantile `rate` of `scores`, reaching below the lowest where they are too few for it.

    The rate 0 lies at the middle of `unrelated` phrases. For ten questions and 5%, that is nearly
    halfway there, which keeps nine draws in ten under 12% (`benchmarks/llm_apps.py ten`).
    """
    places = np.arange(len(scores) + 1) / (len(scores) + 1)
    lowest = np.median(unrelated)  # nor does one odd question open the gate any wider
    return float(np.interp(rate, places, [lowest, *np.sort(np.maximum(scores, lowest))]))


class Sample(NamedTuple):
    """In-scope messages that the model had not seen: their levels, and their intents' indexes.

    `rows` are their places in the training set. What is not known is `UNKNOWN`.
    """

    levels: Floats
    intents: Ints
    rows: Ints


@dataclass(frozen=True)
class Calibration:
    """Attributes:
    held_out: The model's own examples, each read by a model that was fitted without it.
    unrelated: The levels of sample phrases on other subjects.
    rate: The share of in-scope messages to reject.
    traffic: Labelled real messages. If there are any, they alone set the threshold.
    confidence: How to read the gaps between intents.
    expected: With documents, the levels of real questions on other apps. They count as held out.
    intent_rates: By index, the intents that have a rate of their own.
    even: Whether `rate` holds for each of the other intents, and not only for all together.
    floored: As in `Abilities`.
    """

    held_out: Sample
    unrelated: Floats
    rate: float
    traffic: Sample | None = None
    confidence: Confidence = field(default_factory=Confidence)
    expected: Floats = field(default_factory=lambda: np.zeros(0))
    intent_rates: dict[int, float] = field(default_factory=dict)
    even: bool = False
    floored: bool = True

    @property
    def sample(self) -> Sample:
        """The in-scope messages that set the threshold."""
        unknown = np.full(len(self.expected), UNKNOWN)
        both = zip(self.held_out, (self.expected, unknown, unknown), strict=True)
        return self.traffic or Sample._make(map(np.concatenate, both))

    @property
    def samples(self) -> list[Sample]:
        return [self.traffic, self.held_out] if self.traffic else [self.sample]

    def threshold_level(self) -> float:
        """The split-conformal quantile, interpolated between the two nearest levels."""
        levels = self.sample.levels
        if not len(levels):
            return 0.0
        if not self.floored:
            return weak_end(levels, self.unrelated, self.rate)
        return max(float(np.quantile(levels, self.rate, method="weibull")), self._floor())

    def shifts(self, intents: int) -> Floats:
        """What each intent's messages gain in level, for the one threshold to give its rate."""
        rates = dict.fromkeys(range(intents * self.even), self.rate) | self.intent_rates
        shifts, samples = np.zeros(intents), [(s.levels, s.intents) for s in self.samples]
        for rate in set(rates.values()) if len(self.sample.levels) else ():
            own = [intent for intent in rates if rates[intent] == rate]
            thresholds = intent_thresholds(samples, intents, rate)[own]
            shifts[own] = self.threshold_level() - np.maximum(thresholds, self._floor())
        return shifts

    def _floor(self) -> float:
        levels = self.sample.levels
        if not self.floored:
            return float(np.median(self.unrelated))
        return floor_for(len(levels), self.unrelated, float(np.median(levels)))

    def doubtful_levels(self) -> tuple[float, float]:
        """The stretch around the threshold in which a verdict is unsure."""
        levels, threshold = self.sample.levels, self.threshold_level()
        above = _USUAL_DOUBT_ABOVE
        if len(levels):
            share = min(max(self.rate, float(np.mean(levels < threshold))) + _DOUBTED_SHARE, 1)
            measured = max(float(np.quantile(levels, share)) - threshold, _DOUBT_BELOW)
            above += (measured - above) * len(levels) / (len(levels) + _FEW_MESSAGES / 3)
        return threshold - _DOUBT_BELOW, threshold + above

    def notes(self) -> list[str]:
        return self._on_support() + self._on_other_apps()

    def _on_other_apps(self) -> list[str]:
        own = len(self.held_out.levels)
        if self.traffic or own >= 3 * len(self.expected):
            return []
        borrowed = len(self.expected) / (own + len(self.expected))
        basis = f"for {borrowed:.0%} on other apps, and for the rest on your examples"
        return [
            f"The threshold rests {basis if own else 'on other apps, not on your users'}. Large "
            "documents usually keep to the rate; a few pages can reject several times as many. "
            "Sample questions sharpen it, and `offscope calibrate` sets it on real ones."
        ]

    def _on_support(self) -> list[str]:
        count = len(self.sample.levels)
        lowest_rate = 1 / (count + 1)  # at which a new message falls below them all
        if self.rate >= lowest_rate:
            return []
        if not count:
            return [
                "No example could be held out, so the threshold is a guess and supports no "
                "false-reject rate. Give each intent several examples."
            ]
        return [
            f"{count} held-out messages support a false-reject rate of "
            f"{lowest_rate:.1%} at best, not {100 * self.rate:g}%. That takes "
            f"{math.ceil(1 / self.rate) - 1} or more."
        ]

    def intent_notes(self, intents: Sequence[str]) -> list[str]:
        known = np.concatenate([sample.intents for sample in self.samples])
        return [
            f"{intents[intent]} has {count:,} measured messages and examples, too few to show a "
            f"false-reject rate of {100 * rate:g}%. Its threshold is estimated with those of the "
            "other intents."
            for intent, rate in sorted(self.intent_rates.items())
            if rate < 1 / ((count := int(np.sum(known == intent))) + 1)
        ]

    def at_rate(self, rate: float) -> Self:
        check_rate(rate)
        return replace(self, rate=rate)

    def informed_by(self, earlier: "Calibration", intents: Ints) -> Self:
        """With an `earlier` model's traffic and rates for intents, which are now `intents`.

        The traffic's texts are gone, but its levels still hold: they say where real messages lie
        between the weak end and the middle of the examples, whichever model reads them.
        """
        traffic = earlier.traffic
        if traffic:
            traffic = traffic._replace(intents=np.append(intents, UNKNOWN)[traffic.intents])
        rates = {int(intents[old]): rate for old, rate in earlier.intent_rates.items()}
        rates.pop(UNKNOWN, None)
        return replace(self, traffic=traffic, intent_rates=rates, even=earlier.even)

    def state(self) -> State:
        samples = {"held_out": self.held_out, "traffic": self.traffic}
        return State(
            {
                "rate": self.rate,
                "confidence": list(astuple(self.confidence)),
                "intent_rates": sorted(self.intent_rates.items()),
                "even": self.even,
                "floored": self.floored,
            },
            {"unrelated": self.unrelated, "expected": self.expected},
            parts={name: State(arrays=s._asdict()) for name, s in samples.items() if s},
        )

    @classmethod
    def restore(cls, state: State) -> Self:
        samples = {name: Sample(**part.arrays) for name, part in state.parts.items()}
        values = state.values
        return cls(
            samples["held_out"],
            state.arrays["unrelated"],
            values["rate"],
            samples.get("traffic"),
            Confidence(*values.get("confidence", ())),
            state.arrays.get("expected", np.zeros(0)),
            dict(values.get("intent_rates", ())),
            values.get("even", False),
            values.get("floored", True),
        )
