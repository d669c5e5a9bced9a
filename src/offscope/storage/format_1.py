"""Open a model of format 1, by fitting today's parts to what it holds.

`kernel` and `tuned` are fitted again from their encoder, their examples and the crowds of log
lines among their centres. The other methods keep their weights.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper
from scipy import sparse

from offscope.data.examples import Example, Turn
from offscope.data.text import clip, normalize
from offscope.data.training_set import TrainingSet
from offscope.decision.calibration import UNKNOWN, Calibration, Sample
from offscope.decision.scale import Scale
from offscope.encoders.sentence import RememberingEncoder, SentenceEncoder
from offscope.encoders.words import WordFeatures
from offscope.methods import method_named
from offscope.methods.kernel.crowds import Crowds
from offscope.methods.protocol import Fit, Materials
from offscope.methods.settings import Settings
from offscope.methods.tuned.method import Tuned, rows_to_keep_unseen
from offscope.support.arrays import Floats, Ints, unit_rows
from offscope.support.state import State
from offscope.training.model import Model
from offscope.training.pipeline import assemble
from offscope.training.rows import build_training_set
from offscope.training.teaching import with_calibration

_NOISE_ROWS = 35  # sample phrases, which follow the known negatives among the centres
_NEGATIVE_WEIGHTS_BY_TRUST = 0.7, 1.2
_PROJECTIONS = 20
_FAINT = 0.005  # a term of one line in nine has twice this weight


def migrate(state: State) -> Model:
    values, method, old = state.values, state.parts["method"], state.parts["calibration"]
    settings = Settings(**values["settings"], false_reject_rate=old.values["rate"])
    examples = [
        Example(text, intent, tuple(Turn(*earlier) for earlier in history), dialogue, turn)
        for text, intent, history, dialogue, turn in state.parts["memory"].values["examples"]
    ]
    data = build_training_set(examples, seed=settings.seed)
    log_notes = [note for note in values["notes"] if " log lines, " in note]
    levels, strictness = old.arrays["levels"], old.values["strictness"]
    sample = Sample(levels, *np.full((2, len(levels)), UNKNOWN))
    from_examples = strictness > 1 or _is_held_out(levels, data)

    if settings.method not in ("kernel", "tuned"):
        fit = Fit(method_named(settings.method).restore(_renamed(method, settings)), [])
        calibration = Calibration(sample, old.arrays["unrelated"], old.values["rate"], strictness)
        if not from_examples:
            calibration = replace(calibration, traffic=sample)
        measured = Scale(*values["scale"]), calibration
        return assemble(examples, data, fit, settings, log_notes, measured=measured)

    fit = _refit(state, Materials(data.clipped(), settings), bool(log_notes))
    model = assemble(examples, data, fit, settings, log_notes, strictness)
    if from_examples:
        return model
    return with_calibration(model, replace(model.decider.calibration, traffic=sample))


def _is_held_out(levels: Floats, data: TrainingSet) -> bool:
    """Whether `levels` are the examples', and not those of traffic that `calibrate` was given.

    Format 1 does not say. But it held out whole folds, and put their weak end near 0.
    """
    counts = np.cumsum([np.sum(~data.follow_up[held]) for _, held in data.splits()])
    return not len(levels) or bool(len(levels) in counts and abs(np.quantile(levels, 0.05)) < 0.15)


def _renamed(method: State, settings: Settings) -> State:
    if settings.method == "fast":
        return replace(method, values={"encoder": settings.encoder})
    if settings.method == "gan":
        vectors = method.parts["vectors"]
        vectors.parts = {name: _with_wide_weights(part) for name, part in vectors.parts.items()}
        return State({"generated": []}, parts={"network": method})
    return method


def _refit(state: State, materials: Materials, has_logs: bool) -> Fit:
    method, settings = state.parts["method"], materials.settings
    encoder = SentenceEncoder.restore(_with_wide_weights(method.parts["encoder"]))
    crowds = _crowds(state, materials.data) if has_logs else None
    untuned = any(note.startswith("The encoder was not tuned") for note in state.values["notes"])
    if settings.method == "tuned" and not untuned:
        return Tuned.fit_tuned(encoder, materials, crowds, rows_to_keep_unseen(materials.data))
    kind: Any = method_named(settings.method)
    return kind.fit_on(RememberingEncoder(encoder), materials, crowds)


def _with_wide_weights(encoder: State) -> State:
    return replace(encoder, values=encoder.values | {"wide_weights": True})


def _centres(graph: bytes) -> Ints:
    """(centres, d), from the one int8 product in the head's graph."""
    found = onnx.load_from_string(graph).graph
    [product] = [node for node in found.node if node.op_type == "MatMulIntegerToFloat"]
    [columns] = [constant for constant in found.initializer if constant.name == product.input[1]]
    return numpy_helper.to_array(columns).T


def _crowds(state: State, data: TrainingSet) -> Crowds | None:
    """The centres that are neither the owner's rows nor noise."""
    method = state.parts["method"]
    head, old_words = method.parts["head"], WordFeatures.restore(method.parts["words"])
    whole = _centres(head.files["centres.onnx"])
    # The examples' vectors were rounded in the same way, so equal bytes mean the same row.
    quoted = state.parts["memory"].values["quoted"]
    pairs = zip(state.parts["memory"].arrays["vectors"], quoted, strict=True)
    texts = {vector.tobytes(): text for vector, (text, _) in pairs}
    own = [texts.get(vector.tobytes()) for vector in whole]
    labels = np.searchsorted(head.arrays["label_rows"], np.arange(len(whole)), "right") - 1
    other = np.flatnonzero([text is None for text in own])
    noise = other[labels[other] == len(data.intents)][:_NOISE_ROWS]
    rows = np.setdiff1d(other, noise)
    if not len(rows):
        return None

    vectors = unit_rows(whole.astype(np.float32))
    terms = WordFeatures(old_words.vocabulary, weight=1)
    words = terms.adopt(_crowd_words(head, old_words, own, rows), old_words)
    names = [*state.values["intents"], None]
    trust = np.interp(head.values["negative_weight"], _NEGATIVE_WEIGHTS_BY_TRUST, [0, 1])
    return Crowds(vectors[rows], words, terms, [names[n] for n in labels[rows]], float(trust))


def _crowd_words(
    head: State, features: WordFeatures, own: list[str | None], rows: Ints
) -> sparse.csr_array:
    """The crowds' word features, as far as the head's word weights give them away.

    Those weights are `dual @ words`. Less the share of the owner's rows, that leaves fewer
    equations than crowds, so this takes the smallest solution that has no negative value.
    """
    arrays = head.arrays
    shape = arrays["word_weights"].shape[1], len(own)
    dual = sparse.csr_array((arrays["dual"], arrays["dual_columns"], arrays["dual_ends"]), shape)
    known = features.encode([clip(normalize(text or "")) for text in own])
    rest = arrays["word_weights"].T.astype(np.float32) - (dual @ known).toarray()
    mixing = dual[:, rows].toarray()
    used = np.flatnonzero(np.abs(rest).max(axis=0) > _FAINT * _FAINT)
    solver = np.linalg.pinv(mixing, rcond=1e-2)
    found = np.zeros((len(rows), len(used)), np.float32)
    for _ in range(_PROJECTIONS):
        found = np.maximum(found + solver @ (rest[:, used] - mixing @ found), 0)
    crowd, column = np.nonzero(found > _FAINT)
    shape = len(rows), rest.shape[1]
    return sparse.csr_array((found[crowd, column], (crowd, used[column])), shape=shape)
