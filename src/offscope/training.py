"""From examples to the parts of a detector."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from offscope.arrays import Floats
from offscope.calibration import Calibration, Scale
from offscope.context.dependence import Dependence
from offscope.context.forms import sample_phrases
from offscope.context.parts import Reader
from offscope.data.checks import data_notes
from offscope.data.examples import Example, Logs
from offscope.data.training_set import TrainingSet
from offscope.memory import Memory
from offscope.methods import method_named
from offscope.methods.protocol import Fit, Scorer, Scores
from offscope.model import Model
from offscope.parallel import in_chunks
from offscope.progress import track
from offscope.settings import Settings
from offscope.text import MAX_PART_LENGTH

_FEW_HELD_OUT = 100
_MOST_STRICTNESS = 1.3  # logs are unlabeled, so they may move the rate only a little


def train_model(
    examples: Sequence[Example],
    logs: Logs | None,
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
    scale, levels = _held_out_levels(fit, data, dependence)
    strictness = min(fit.strictness, _MOST_STRICTNESS)
    calibration = Calibration(levels, settings.false_reject_rate, strictness)
    vectors = embed(data.texts + data.negatives) if fit.vectors is None else fit.vectors
    memory = Memory.build(examples, data, vectors)
    notes = data_notes(examples) + fit.notes
    return Model(settings, data.intents, fit.method, scale, calibration, dependence, memory, notes)


def _held_out_levels(fit: Fit, data: TrainingSet, dependence: Dependence) -> tuple[Scale, Floats]:
    """The scale, and the levels of held-out examples as the detector would judge them."""
    folds = []
    for rows, score in track(fit.held_out, "Calibrating"):
        # The threshold is for messages that stand alone; follow-ups get their level from history.
        if texts := [data.texts[row] for row in rows if not data.follow_up[row]]:
            folds.append((texts, score, score([text[:MAX_PART_LENGTH] for text in texts]).scope))
    raw = np.concatenate([scope for _, _, scope in folds] or [np.zeros(0)])
    floor = -np.inf
    if len(raw) < _FEW_HELD_OUT:
        # One odd example among so few could set a threshold that lets everything through.
        unrelated = fit.method.score(sample_phrases("requests") + sample_phrases("topics")).scope
        typical = np.median(fit.method.score([t[:MAX_PART_LENGTH] for t in data.texts[:200]]).scope)
        need = float(np.interp(len(raw), [_FEW_HELD_OUT / 3, _FEW_HELD_OUT], [1, 0]))
        floor = float(np.quantile(unrelated, 0.5 + 0.4 * need))
        floor += 0.1 * need * max(float(typical) - floor, 0)
        if not len(raw):
            return Scale(floor, max(float(typical) - floor, 1e-6)), raw
    scale = Scale.fit(np.maximum(raw, floor))
    reader = Reader(fit.method.score, scale, dependence)
    levels = [
        level
        for texts, score, _ in folds
        for level in replace(reader, score=_with_vectors_of(fit, score)).read(texts).levels
    ]
    return scale, np.maximum(levels, (floor - scale.zero) / scale.unit)


def _with_vectors_of(fit: Fit, score: Scorer) -> Scorer:
    """`score`, with the final method's vectors, which are the ones that forms were learned on."""
    if fit.vectors is not None:  # these methods share one encoder across their folds
        return score

    def mixed(texts: Sequence[str]) -> Scores:
        return score(texts)._replace(vectors=fit.method.score(texts).vectors)

    return mixed
