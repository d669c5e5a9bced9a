"""Measure how in-scope messages score when a model has not seen them."""

from collections.abc import Sequence

import numpy as np

from offscope.data.samples import sample_phrases
from offscope.data.training_set import TrainingSet
from offscope.decision.calibration import Sample, floor_for
from offscope.decision.scale import Scale
from offscope.methods.protocol import Fit, Method, Scorer, Scores
from offscope.reading.dependence import Dependence
from offscope.reading.parts import Cut, cut_up, weigh
from offscope.support.arrays import Floats
from offscope.support.progress import track


def measure(fit: Fit, data: TrainingSet, dependence: Dependence) -> tuple[Scale, Sample, Floats]:
    """The scale, the held-out examples as they are read, and the levels of unrelated phrases."""
    method, rows = fit.method, []
    folds: list[tuple[Cut, Scores]] = []
    for held, score in track(fit.held_out, "Calibrating"):
        # The threshold is for messages that stand alone; follow-ups get their level from history.
        if openers := held[~data.follow_up[held]].tolist():
            cut = cut_up([data.texts[row] for row in openers])
            folds.append((cut, _with_vectors_of(method, score, cut.pieces)))
            rows += openers
    unrelated = method.score_samples(sample_phrases("requests", "nouns", "noise")).scope
    if folds:
        raw = np.concatenate([scores.scope[: len(cut.texts)] for cut, scores in folds])
        scale = Scale.fit(np.maximum(raw, floor_for(len(raw), unrelated, float(np.median(raw)))))
    else:
        typical = float(np.median(method.score(data.clipped().texts).scope))
        floor = floor_for(0, unrelated, typical)
        scale = Scale(floor, max(typical - floor, 1e-6))
    levels = [
        level
        for cut, scores in folds
        for level in weigh(
            cut, scores._replace(scope=scale.levels(scores.scope)), dependence
        ).levels
    ]
    return (
        scale,
        Sample(np.array(levels), data.labels[rows], np.array(rows, int)),
        scale.levels(unrelated),
    )


def _with_vectors_of(method: Method, score: Scorer, texts: Sequence[str]) -> Scores:
    """`score`, with the final method's vectors, which are the ones that forms were learned on."""
    scores = score(texts)
    return (
        scores if method.abilities.fixed_vectors else scores._replace(vectors=method.embed(texts))
    )
