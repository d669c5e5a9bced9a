"""Open a model of format 1. Every method keeps its weights, in today's terms, and its calibration.

The reader is fitted anew, from the examples that the model holds.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from offscope.data.examples import Example, Turn
from offscope.data.training_set import TrainingSet
from offscope.decision.calibration import UNKNOWN, Calibration, Sample
from offscope.decision.confidence import Confidence
from offscope.decision.scale import Scale
from offscope.methods import method_named
from offscope.methods.protocol import Fit
from offscope.methods.settings import Settings
from offscope.methods.tuned.method import rows_to_keep_unseen
from offscope.storage.format_1_kernel import kernel_state, with_wide_weights
from offscope.support.arrays import Floats, unit_rows
from offscope.support.state import State
from offscope.training.model import OUTDATED, Model
from offscope.training.pipeline import assemble
from offscope.training.rows import build_training_set, cleaner_for


def migrate(state: State) -> Model:
    values, memory, old = state.values, state.parts["memory"], state.parts["calibration"]
    settings = Settings(**values["settings"], false_reject_rate=old.values["rate"])
    examples = [
        Example(text, intent, tuple(Turn(*earlier) for earlier in history), dialogue, turn)
        for text, intent, history, dialogue, turn in memory.values["examples"]
    ]
    cleaner = cleaner_for(examples)
    data = build_training_set(examples, [], settings.seed, cleaner)
    data = _with_intents(data, values["intents"])
    method = method_named(settings.method).restore(_method_state(state, data, cleaner.clean))
    rows = {cleaner.clean(text): row for row, (text, _) in enumerate(memory.values["quoted"])}
    vectors = memory.arrays["vectors"][[rows.get(text, 0) for text in data.texts + data.negatives]]
    fit = Fit(method, [], vectors=unit_rows(vectors.astype(np.float32)))
    confidence = Confidence(method.abilities.sharpness)
    measured = Scale(*values["scale"]), replace(_calibration(old, data), confidence=confidence)
    model = assemble(examples, cleaner, data, fit, settings, measured)
    log_notes = [note for note in values["notes"] if " log lines, " in note]
    return replace(model, log_notes=log_notes, amended=OUTDATED)


def _with_intents(data: TrainingSet, intents: list[str]) -> TrainingSet:
    """Cleaning can make an intent's only example equal a negative; the weights still have it."""
    numbers = np.array([intents.index(intent) for intent in data.intents])
    return replace(data, intents=intents, labels=numbers[data.labels])


def _method_state(state: State, data: TrainingSet, clean: Callable[[str], str]) -> State:
    method, settings = state.parts["method"], state.values["settings"]
    if settings["method"] == "fast":
        return replace(method, values={"encoder": settings["encoder"]})
    if settings["method"] == "gan":
        vectors = method.parts["vectors"]
        vectors.parts = {name: with_wide_weights(part) for name, part in vectors.parts.items()}
        return State({"generated": []}, parts={"network": method})
    if settings["method"] == "topics":
        return method
    kernel = kernel_state(state, data, clean)
    if settings["method"] == "tuned":
        tuned = not any("encoder was not tuned" in note for note in state.values["notes"])
        unseen = [data.texts[row] for row in rows_to_keep_unseen(data)]
        kernel.values["unseen"] = unseen if tuned else None
    return kernel


def _calibration(old: State, data: TrainingSet) -> Calibration:
    levels, rate, strictness = old.arrays["levels"], old.values["rate"], old.values["strictness"]
    from_examples = strictness > 1 or _is_held_out(levels, data)
    if len(levels):  # logs could show that traffic is rejected more; lower levels say the same
        levels = levels - np.subtract(
            *np.quantile(levels, [rate, rate / strictness], method="weibull")
        )
    sample = Sample(levels, *np.full((2, len(levels)), UNKNOWN))
    return Calibration(sample, old.arrays["unrelated"], rate, None if from_examples else sample)


def _is_held_out(levels: Floats, data: TrainingSet) -> bool:
    """Whether `levels` are the examples', and not those of traffic that `calibrate` was given.

    Format 1 does not say. But it held out whole folds, and put their weak end near 0.
    """
    counts = np.cumsum([np.sum(~data.follow_up[held]) for _, held in data.splits()])
    return not len(levels) or bool(len(levels) in counts and abs(np.quantile(levels, 0.05)) < 0.15)
