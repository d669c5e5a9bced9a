"""Measure how in-scope messages score when a model has not seen them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from offscope.data.samples import sample_phrases
from offscope.data.text import clip
from offscope.data.training_set import TrainingSet
from offscope.decision.calibration import UNKNOWN, Calibration, Sample, floor_for, weak_end
from offscope.decision.confidence import Confidence
from offscope.decision.scale import Scale
from offscope.methods.protocol import Fit, Method, Scorer, Scores
from offscope.methods.settings import DEFAULT_FALSE_REJECT_RATE
from offscope.reading.reader import Familiarity, Reader
from offscope.support.arrays import Floats
from offscope.support.progress import track

_UNRELATED = 130  # sample phrases of each kind
# With nothing held out, the scale is set on examples that the model has seen. It is then about this
# much wider, as three small bots showed with one example an intent.
_SEEN_OVER_UNSEEN = 2


def measure(
    fit: Fit, data: TrainingSet, bot: Familiarity, rate: float
) -> tuple[Scale, Calibration]:
    """From the held-out examples as they are read, and from unrelated phrases."""
    method, rows, folds = fit.method, [], []
    # The threshold is for messages that stand alone; answers get their level from history.
    stands_alone = ~data.follow_up & ~bot.habits.gives_values[data.labels]
    for held, score in track(fit.held_out, "Calibrating"):
        if openers := held[stands_alone[held]].tolist():
            texts = [data.texts[row] for row in openers]
            folds.append((texts, _remembering(method, score)))
            rows += openers
    samples = sample_phrases("general", "nouns", "noise", most=_UNRELATED)
    unrelated = method.score_samples(samples).scope
    sharpness = method.abilities.sharpness
    if fit.expected is not None:
        scale = Scale(0.0, 1.0)
    elif folds:
        raw = np.concatenate([score(list(map(clip, texts))).scope for texts, score in folds])
        typical = float(np.median(raw))
        if method.abilities.floored:
            scale = Scale.fit(np.maximum(raw, floor_for(len(raw), unrelated, typical)))
        else:
            weak = weak_end(raw, unrelated, DEFAULT_FALSE_REJECT_RATE)
            scale = Scale(weak, max(typical - weak, 0.2 * abs(typical), 1e-6))
    else:
        typical = float(np.median(method.score(data.clipped().texts).scope))
        floor = floor_for(0, unrelated, typical)
        scale = Scale(floor, max(typical - floor, 1e-6))
        sharpness *= _SEEN_OVER_UNSEEN
    read = [Reader(scale.applied_to(method, score), bot, {}).read(texts) for texts, score in folds]
    levels = np.array([level for readings in read for level in readings.levels])
    labelled = ~data.unlabelled[rows]
    held_out = Sample(levels, np.where(labelled, data.labels[rows], UNKNOWN), np.array(rows, int))
    confidence = Confidence(sharpness)
    if read:
        gaps = np.vstack([r.gaps for r in read])
        confidence = confidence.fitted_to(gaps[labelled], held_out.intents[labelled])
    expected = np.zeros(0) if fit.expected is None else fit.expected
    found = Calibration(held_out, scale.levels(unrelated), rate, None, confidence, expected)
    return scale, replace(found, floored=method.abilities.floored)


def _remembering(method: Method, score: Scorer) -> Scorer:
    """`score`, which scores no text twice, with the vectors that forms were learned on."""
    known: dict[str, tuple[Floats, ...]] = {}

    def remembering(texts: Sequence[str]) -> Scores:
        if new := [text for text in texts if text not in known]:
            found = score(new)
            if not method.abilities.fixed_vectors:
                found = found._replace(vectors=method.embed(new))
            known.update(zip(new, zip(*found, strict=True), strict=True))
        return Scores(*map(np.array, zip(*(known[text] for text in texts), strict=True)))

    return remembering
