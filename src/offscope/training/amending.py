"""Take a few rows in a moment.

Most of training's time goes into holding out examples for the threshold, and into reading them.
A few rows change little of either, so both are kept until such rows have added up.
"""

from dataclasses import fields, replace

import numpy as np

from offscope.data.training_set import TrainingSet
from offscope.decision.calibration import UNKNOWN, Calibration, Sample
from offscope.methods.protocol import Fit
from offscope.reading.habits import Habits
from offscope.reading.reader import Familiarity
from offscope.reading.tagger import shipped_tagger
from offscope.support.arrays import Floats
from offscope.training.change import Change
from offscope.training.model import Model
from offscope.training.pipeline import assemble

# `benchmarks/teach.py` shows how the agreement with a full retraining falls as rows add up.
_FEW_ROWS, _SMALL_SHARE = 2, 0.03
_SAMPLE_OF_OTHERS = 5  # of each unchanged intent: habits are judged against the whole bot's


def is_small(change: Change) -> bool:
    limit = max(_FEW_ROWS, _SMALL_SHARE * len(change.data.texts))
    return change.cleans_alike and change.model.amended + change.size <= limit


def amended(change: Change, fit: Fit) -> Model:
    """The model around `fit`, whose scores are on the scale of the earlier one's."""
    model, data = change.model, change.data
    assert fit.vectors is not None
    bot = _familiarity(change, fit.vectors)
    measured = model.decider.scale, _calibration(change)
    new = assemble(change.examples, change.cleaner, data, fit, model.settings, measured, bot)
    return replace(new, log_notes=model.log_notes, amended=model.amended + change.size)


def _familiarity(change: Change, vectors: Floats) -> Familiarity:
    data, earlier = change.data.clipped(), change.model.familiarity
    sources = np.full(len(data.intents), UNKNOWN)
    stay = change.renumbered != UNKNOWN
    sources[change.renumbered[stay]] = np.flatnonzero(stay)
    changed = np.isin(data.intents, change.intents) | (sources == UNKNOWN)
    place_in_intent = np.arange(len(data.labels)) - np.searchsorted(data.labels, data.labels)
    rows = np.flatnonzero(changed[data.labels] | (place_in_intent < _SAMPLE_OF_OTHERS))
    habits = Habits.fit(_only(data, rows), vectors[rows], earlier.forms, shipped_tagger())
    for name in (field.name for field in fields(Habits)):
        getattr(habits, name)[~changed] = getattr(earlier.habits, name)[sources[~changed]]
    return replace(earlier, cleaner=change.cleaner, habits=habits)


def _only(data: TrainingSet, rows: np.ndarray) -> TrainingSet:
    texts, originals = [data.texts[row] for row in rows], [data.originals[row] for row in rows]
    arrays = {name: getattr(data, name)[rows] for name in ("labels", "follow_up", "folds")}
    return replace(data, texts=texts, originals=originals, **arrays)


def _calibration(change: Change) -> Calibration:
    """The earlier held-out examples, and the new ones as the earlier model reads them."""
    data, model = change.data, change.model
    earlier = model.decider.calibration
    levels, _, rows = earlier.held_out
    rows = np.append(change.moved, UNKNOWN)[rows]
    stay = (rows != UNKNOWN) | (earlier.held_out.rows == UNKNOWN)
    intents = np.append(change.renumbered, UNKNOWN)[earlier.held_out.intents]
    held_out = Sample(levels[stay], intents[stay], rows[stay])
    old_intents = np.isin(data.labels, change.renumbered) & ~data.follow_up
    new = [row for row in change.new_examples if old_intents[row]]
    if new := [row for row in new if data.texts[row] not in model.decider.overrides]:
        found = model.reader.read([data.texts[row] for row in new]).levels
        added = Sample(np.array(found), data.labels[new], np.array(new))
        held_out = Sample._make(map(np.concatenate, zip(held_out, added, strict=True)))
    return replace(earlier, held_out=held_out).informed_by(earlier, change.renumbered)
