"""The threshold and both errors, from answers that are no random sample.

Questions are the hard lines, so counting mistakes among them would mislead. But they do show how
the chance of being in scope rises with a line's level, and the whole traffic shows how many lines
lie at each level:

    P(in scope | level) = (1 - hidden) · logistic(steepness · (level - middle))

Each line then counts as in scope by its chance. Levels are those that lines get from a model that
has not seen them. The three unknowns, and the share of wrong answers, are weighed on a grid.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from offscope.decision.calibration import UNKNOWN, Sample
from offscope.support.arrays import Bools, Floats, Ints

FEWEST_ANSWERS = 10

# What is believed before any answer. With these, the false rejections on the small bots' traffic
# come out right after 25 answers and after 100, also when a tenth of them are wrong.
_LOG_STEEPNESS, _MIDDLE = (1.2, 0.5), (-0.8, 0.7)  # means and deviations
_HIDDEN = {0.002: 0.5, 0.01: 0.35, 0.04: 0.15}  # shares of the best lines that are out of scope
_SLIPS = 0.01, 0.05, 0.12
_WORTH_OF_EXAMPLES = 15  # answers: held-out examples are written in another style than traffic
_MESSAGES_AN_ANSWER = 4  # this many labelled at random place a threshold about as well
_DRAWS = 200
_RANGE = 0.05, 0.5, 0.95


@dataclass(frozen=True)
class Estimate:
    """A share, and a range that should hold the true one nine times in ten."""

    low: float
    value: float
    high: float


@dataclass(frozen=True)
class Errors:
    """The share of in-scope messages that is rejected, and of the others that is accepted."""

    false_rejects: Estimate
    missed: Estimate


def chances_in_scope(levels: Floats, answered: Ints, in_scope: Bools) -> Floats:
    """(draws, lines). Each draw is one curve that the answers allow."""
    grid = np.linspace(-0.6, 2.2, 15), np.linspace(-3.5, 1.5, 26), [*_HIDDEN], _SLIPS
    steepness, middle, hidden, slips = (axis.reshape(-1, 1) for axis in np.meshgrid(*grid))
    belief = np.log(np.vectorize(_HIDDEN.get)(hidden))
    for values, (mean, deviation) in (steepness, _LOG_STEEPNESS), (middle, _MIDDLE):
        belief -= ((values - mean) / deviation) ** 2 / 2

    def curves(points: Ints | slice, at: Floats) -> Floats:
        return (1 - hidden[points]) * expit(np.exp(steepness[points]) * (at - middle[points]))

    if_in_scope = np.where(in_scope, 1 - slips, slips)  # the chance of each answer
    own = curves(slice(None), levels[answered])
    likelihoods = own * if_in_scope + (1 - own) * (1 - if_in_scope)
    belief = belief[:, 0] + np.log(likelihoods).sum(axis=1)
    points = _evenly(np.exp(belief - belief.max()), (np.arange(_DRAWS) + 0.5) / _DRAWS)
    chances = curves(points, levels)
    chances[:, answered] = (own * if_in_scope / likelihoods)[points]
    return chances


def calibration_sample(
    traffic: Sample, weights: Floats, answers: int, earlier: Sample, real: bool
) -> Sample:
    """As if in-scope messages were drawn from `traffic`, by its `weights`, and from `earlier` ones.

    Those are `real` labelled messages, or else held-out examples. They count less as answers come.
    """
    count = len(earlier.levels)
    worth = count / _MESSAGES_AN_ANSWER if real else min(count, _WORTH_OF_EXAMPLES)
    share = worth / (worth + answers)
    size = max(round(np.minimum(weights, 1).sum() + share * count), 1)
    weights = np.append(
        (1 - share) * weights / weights.sum(), np.full(count, share / max(count, 1))
    )
    levels, intents, _ = Sample._make(map(np.concatenate, zip(traffic, earlier, strict=True)))
    order = np.argsort(levels, kind="stable")
    rows = order[_evenly(weights[order], np.arange(1, size + 1) / (size + 1))]
    return Sample(levels[rows], intents[rows], np.full(size, UNKNOWN))


def errors_of(accepted: Bools, chances: Floats, weights: Floats) -> Errors:
    """The ranges allow for the curve, for each line's label, and for the traffic being a sample."""
    random = np.random.default_rng(0)
    in_scope = random.random(chances.shape) < chances
    weights = weights * random.exponential(size=chances.shape)

    def share(wrong: Bools, among: Bools) -> Estimate:
        # Half a line on each side (Jeffreys' prior), so that few lines give a wide range.
        counts = [(weights * among) @ lines for lines in (wrong, ~wrong)]
        bad, good = counts + random.gamma(0.5, size=(2, len(chances)))
        return Estimate(*np.quantile(bad / (bad + good), _RANGE).tolist())

    return Errors(share(~accepted, in_scope), share(accepted, ~in_scope))


def _evenly(weights: Floats, places: Floats) -> Ints:
    """The rows at these `places` between 0 and 1, when each row is as wide as its weight."""
    ends = np.cumsum(weights)
    return np.searchsorted(ends, places * ends[-1])
