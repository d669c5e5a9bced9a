"""From examples to the parts of a detector."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from offscope.data.checks import data_notes
from offscope.data.examples import Example
from offscope.data.text import MAX_PART_LENGTH
from offscope.data.training_set import TrainingSet
from offscope.decision.calibration import Calibration, Scale, floor_for
from offscope.decision.examples import Memory
from offscope.methods import method_named
from offscope.methods.protocol import Fit, Scorer, Scores
from offscope.methods.settings import Settings
from offscope.reading.dependence import Dependence
from offscope.reading.forms import sample_phrases
from offscope.reading.parts import Reader
from offscope.support.arrays import Floats
from offscope.support.progress import track
from offscope.support.threads import in_chunks
from offscope.training.model import Model

_MOST_STRICTNESS = 1.3  # logs are unlabeled, so they may move the rate only a little


def train_model(
    examples: Sequence[Example],
    logs: Sequence[str],
    settings: Settings,
    fit_method: Callable[[TrainingSet, Settings], Fit] | None = None,
) -> Model:
    fit_method = fit_method or method_named(settings.method).fit
    data = TrainingSet.build(examples, logs, settings.seed)
    fit = fit_method(data, settings)

    def embed(texts: Sequence[str]) -> Floats:
        parts = [text[:MAX_PART_LENGTH] for text in texts]
        return np.vstack(
            in_chunks(lambda chunk: fit.method.score(chunk).vectors, parts, "Encoding")
        )

    dependence = Dependence.fit(data, embed)
    scale, levels, unrelated = _held_out_levels(fit, data, dependence)
    strictness = min(fit.strictness, _MOST_STRICTNESS)
    calibration = Calibration(levels, unrelated, settings.false_reject_rate, strictness)
    vectors = embed(data.texts + data.negatives) if fit.vectors is None else fit.vectors
    memory = Memory.build(examples, data, vectors)
    notes = data_notes(examples) + fit.notes
    return Model(settings, data.intents, fit.method, scale, calibration, dependence, memory, notes)


def _held_out_levels(
    fit: Fit, data: TrainingSet, dependence: Dependence
) -> tuple[Scale, Floats, Floats]:
    """The scale, and the levels of held-out examples and of unrelated phrases."""
    folds = []
    for rows, score in track(fit.held_out, "Calibrating"):
        # The threshold is for messages that stand alone; follow-ups get their level from history.
        if texts := [data.texts[row] for row in rows if not data.follow_up[row]]:
            folds.append((texts, score, score([text[:MAX_PART_LENGTH] for text in texts]).scope))
    raw = np.concatenate([scope for _, _, scope in folds] or [np.zeros(0)])
    own = raw if len(raw) else fit.method.score([t[:MAX_PART_LENGTH] for t in data.texts]).scope
    typical = float(np.median(own))
    unrelated = fit.method.score(sample_phrases("requests", "nouns", "noise")).scope
    floor = floor_for(len(raw), unrelated, typical)
    scale = (
        Scale.fit(np.maximum(raw, floor)) if len(raw) else Scale(floor, max(typical - floor, 1e-6))
    )
    reader = Reader(fit.method.score, scale, dependence)
    levels = [
        level
        for texts, score, _ in folds
        for level in replace(reader, score=_with_vectors_of(fit, score)).read(texts).levels
    ]
    return scale, np.array(levels), (unrelated - scale.zero) / scale.unit


def _with_vectors_of(fit: Fit, score: Scorer) -> Scorer:
    """`score`, with the final method's vectors, which are the ones that forms were learned on."""
    if fit.vectors is not None:  # these methods share one encoder across their folds
        return score

    def mixed(texts: Sequence[str]) -> Scores:
        return score(texts)._replace(vectors=fit.method.score(texts).vectors)

    return mixed
