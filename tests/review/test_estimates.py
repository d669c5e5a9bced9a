"""The threshold and the errors, on made-up traffic whose labels are known."""

import numpy as np
import pytest

from offscope.decision.calibration import UNKNOWN, Sample
from offscope.review.estimates import calibration_sample, chances_in_scope, errors_of


def sample(levels):
    return Sample(levels, *np.full((2, len(levels)), UNKNOWN))


@pytest.mark.parametrize("slips", [0, 0.1])
def test_answers_on_hard_lines_alone_give_the_rate_and_honest_ranges(slips):
    rates, held = [], []
    for seed in range(10):
        random = np.random.default_rng(seed)
        in_scope = random.random(800) < 0.75
        # Real traffic scores lower than the examples, whose threshold would reject a fifth of it.
        levels = np.where(in_scope, random.normal(0.5, 0.6, 800), random.normal(-1.5, 0.9, 800))
        examples = sample(random.normal(1, 0.6, 300))
        asked = np.argsort(np.abs(levels + 0.5) + random.exponential(1, 800))[:100]
        chances = chances_in_scope(levels, asked, in_scope[asked] ^ (random.random(100) < slips))
        found = calibration_sample(sample(levels), chances.mean(axis=0), 100, examples, False)
        accepted = levels >= np.quantile(found.levels, 0.05)
        missed = errors_of(accepted, chances, np.ones(800)).missed
        rates.append(np.mean(~accepted[in_scope]))
        held.append(missed.low <= accepted[~in_scope].mean() <= missed.high)
    assert np.mean(rates) == pytest.approx(0.05, abs=0.015)
    assert np.mean(held) >= 0.8
