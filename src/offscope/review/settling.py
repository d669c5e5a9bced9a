"""Set a learned model's threshold on the traffic, and compare its errors with the original's."""

from dataclasses import replace

import numpy as np

from offscope.decision.calibration import UNKNOWN, Sample
from offscope.decision.scale import to_score
from offscope.discovery.survey import Survey
from offscope.review.answers import Answer
from offscope.review.estimates import Errors, calibration_sample, chances_in_scope, errors_of
from offscope.review.learning import Learned
from offscope.review.lines import Lines
from offscope.support.arrays import Floats, Ints
from offscope.training.change import numbers_of
from offscope.training.model import Model
from offscope.training.teaching import with_calibration


def settle(
    learned: Learned, unaided: Floats, lines: Lines, survey: Survey, rows: Ints, given: list[Answer]
) -> tuple[Model, Errors, Errors]:
    """`given` are the answers to `rows`. `unaided` are the lines' levels before any answer."""
    model, decider = learned.model, learned.model.decider
    said = survey.labelled | {r: a.in_scope for r, a in zip(rows.tolist(), given, strict=True)}
    names = np.array([verdict.intent for verdict in survey.verdicts], object)
    names[rows] = [answer.intent for answer in given]
    intents = numbers_of(names.tolist(), decider.intents)
    # Where a taught line was not held out, the model that had no answers stands in. That one says
    # nothing of an intent that it lacked.
    new_intent = (intents != UNKNOWN) & ~np.isin(names, survey.intents)
    levels = np.where(np.isnan(learned.levels) & ~new_intent, unaided, learned.levels)
    known = ~np.isnan(levels)
    # As in `calibrate`, a message counts once, however often it was sent.
    weights = lines.weights / survey.counts * (survey.stands_alone & known)
    levels = np.nan_to_num(levels)
    answered = np.array([row for row in said if known[row]], int)
    chances = chances_in_scope(levels, answered, np.array([said[row] for row in answered], bool))

    calibration, in_scope = decider.calibration, weights * chances.mean(axis=0)
    if in_scope.sum() >= 1:
        traffic = Sample(levels, intents, np.full(len(levels), UNKNOWN))
        earlier = calibration.traffic or _own_examples(model, {answer.text for answer in given})
        sample = calibration_sample(
            traffic, in_scope, len(rows), earlier, bool(calibration.traffic)
        )
        model = with_calibration(model, replace(calibration, traffic=sample))
    before = np.array([verdict.in_scope for verdict in survey.verdicts])
    now = to_score(levels + np.append(model.decider.shifts, 0)[intents]) >= model.decider.threshold
    # The original knew its own rows by heart, which says nothing of new messages.
    fresh = ~np.isin(np.arange(len(levels)), list(survey.labelled))
    return model, errors_of(before, chances, weights * fresh), errors_of(now, chances, weights)


def _own_examples(model: Model, answers: set[str]) -> Sample:
    """The held-out examples, less the answers, which were chosen for being hard."""
    sample = model.decider.calibration.sample
    own = [row == UNKNOWN or model.examples.text_at(row) not in answers for row in sample.rows]
    return Sample._make(column[np.array(own, bool)] for column in sample)
