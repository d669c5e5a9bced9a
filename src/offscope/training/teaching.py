"""Change a trained model, and keep what logs and calibration taught it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from offscope.data.examples import UNLABELLED, Example
from offscope.data.text import normalize
from offscope.data.training_set import follow_ups
from offscope.decision.calibration import NO_INTENT, Calibration, Sample
from offscope.errors import DataError
from offscope.methods.protocol import Materials
from offscope.reading.small_talk import is_small_talk
from offscope.support.threads import in_chunks
from offscope.training.model import Model


def retrain_model(model: Model, examples: Sequence[Example]) -> Model:
    """`model`, with `examples` in place of its own."""
    from offscope.training.pipeline import assemble
    from offscope.training.rows import build_training_set

    data = build_training_set(examples, seed=model.settings.seed)
    known = {(normalize(example.text), example.intent) for example in model.examples.all}
    intents = [data.intents[label] for label in data.labels] + [None] * len(data.negatives)
    rows = zip(data.texts + data.negatives, intents, strict=True)
    new_rows = [number for number, row in enumerate(rows) if row not in known]
    fit = model.method.refit(Materials(data.clipped(), model.settings, new_rows=new_rows))
    new = assemble(examples, data, fit, model.settings, model.log_notes)
    renumbered = _numbers(model.decider.intents, among=data.intents)
    calibration = new.decider.calibration.informed_by(model.decider.calibration, renumbered)
    return with_calibration(new, calibration)


def calibrate_model(model: Model, labelled: Sequence[Example] | None, rate: float | None) -> Model:
    calibration = model.decider.calibration
    if labelled is not None:
        calibration = replace(calibration, traffic=_traffic(model, labelled))
    return with_calibration(model, calibration if rate is None else calibration.at_rate(rate))


def with_calibration(model: Model, calibration: Calibration) -> Model:
    settings = replace(model.settings, false_reject_rate=calibration.rate)
    return replace(
        model, settings=settings, decider=replace(model.decider, calibration=calibration)
    )


def _traffic(model: Model, rows: Sequence[Example]) -> Sample:
    """The distinct messages that a threshold may be set on.

    Training rows, follow-ups, small talk and intents that the model lacks would drag it down.
    """
    decider = model.decider
    labels = {e.intent for e in rows if e.intent is not None}
    if decider.intents != [UNLABELLED]:
        labels &= {UNLABELLED, *decider.intents}
    marked = zip(rows, follow_ups(rows), strict=True)
    intents = {normalize(e.text): e.intent for e, late in marked if e.intent in labels and not late}
    new = intents.keys() - {""} - decider.overrides.keys()
    texts = sorted(text for text in new if not is_small_talk(text))
    if not texts:
        raise DataError(
            "Calibrating takes messages of the model's intents that it was not trained on."
        )
    levels = in_chunks(lambda chunk: model.reader.read(chunk).levels, texts, "Calibrating")
    return Sample(np.concatenate(levels), _numbers([intents[t] for t in texts], decider.intents))


def _numbers(names: Sequence[str | None], among: list[str]) -> np.ndarray:
    numbers: dict[str | None, int] = {name: number for number, name in enumerate(among)}
    return np.array([numbers.get(name, NO_INTENT) for name in names])
