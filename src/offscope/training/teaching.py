"""Change a trained model, and keep what logs and calibration taught it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from offscope.data.examples import UNLABELLED, Example
from offscope.data.training_set import follow_ups
from offscope.decision.calibration import UNKNOWN, Calibration, Sample
from offscope.errors import DataError
from offscope.methods.protocol import Materials
from offscope.reading.small_talk import is_small_talk
from offscope.support.threads import in_chunks, one_blas_thread
from offscope.training.model import Model


@one_blas_thread()
def retrain_model(model: Model, examples: Sequence[Example]) -> Model:
    """`model`, with `examples` in place of its own."""
    from offscope.training.pipeline import assemble
    from offscope.training.rows import build_training_set, cleaner_for

    cleaner = cleaner_for(examples)
    data = build_training_set(examples, [], model.settings.seed, cleaner)
    known = {(cleaner.clean(example.text), example.intent) for example in model.examples.all}
    intents = [data.intents[label] for label in data.labels] + [None] * len(data.negatives)
    rows = zip(data.texts + data.negatives, intents, strict=True)
    new_rows = [number for number, row in enumerate(rows) if row not in known]
    fit = model.method.refit(Materials(data.clipped(), model.settings, new_rows=new_rows))
    new = assemble(examples, cleaner, data, fit, model.settings)
    renumbered = _numbers(model.decider.intents, among=data.intents)
    calibration = new.decider.calibration.informed_by(model.decider.calibration, renumbered)
    return with_calibration(replace(new, log_notes=model.log_notes), calibration)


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

    Follow-ups, small talk and intents that the model lacks would drag it down.
    """
    if bare := next((row for row in rows if not row.labelled), None):
        raise DataError(
            f"Calibrating takes labelled messages, and {bare.source} has no label. Out-of-scope "
            "messages in unlabeled traffic would open the gate, so give that to `offscope train "
            "--logs`, or label some of it with `offscope discover`. If every message is in scope, "
            f"give each the intent {UNLABELLED}."
        )
    decider, clean = model.decider, model.familiarity.cleaner.clean
    labels = {e.intent for e in rows if e.intent is not None}
    if decider.intents != [UNLABELLED]:
        labels &= {UNLABELLED, *compress(decider.intents, ~model.familiarity.habits.gives_values)}
    marked = zip(rows, follow_ups(rows), strict=True)
    intents = {clean(e.text): e.intent for e, late in marked if e.intent in labels and not late}
    texts = sorted(text for text in intents if text and not is_small_talk(text))
    new = [text for text in texts if text not in decider.overrides]
    taught = [text for text in texts if decider.overrides.get(text) is not None]
    if not new:
        raise DataError(
            "Calibrating takes messages of the model's intents that it was not trained on."
        )
    levels = in_chunks(lambda chunk: model.reader.read(chunk).levels, new, "Calibrating")
    levels.append(_when_held_out(model, taught))
    numbers = _numbers([intents[text] for text in new + taught], decider.intents)
    return Sample(np.concatenate(levels), numbers, np.full(len(numbers), UNKNOWN))


def _when_held_out(model: Model, taught: list[str]) -> list[float]:
    """The levels that training rows would have as new messages.

    An owner labels the hardest messages first, so traffic without them would look too easy.
    Rows that were never held out take the levels of those that were.
    """
    held = model.decider.calibration.held_out
    if not taught or not len(held.levels):
        return [0.0] * len(taught)
    clean = model.familiarity.cleaner.clean
    pairs = zip(held.rows.tolist(), held.levels.tolist(), strict=True)
    known = {clean(model.examples.text_at(row)): level for row, level in pairs if row >= 0}
    others = [known[text] for text in taught if text in known] or held.levels
    missing = sum(text not in known for text in taught)
    spread = iter(np.quantile(others, (np.arange(missing) + 0.5) / max(missing, 1)).tolist())
    return [known[text] if text in known else next(spread) for text in taught]


def _numbers(names: Sequence[str | None], among: list[str]) -> np.ndarray:
    numbers: dict[str | None, int] = {name: number for number, name in enumerate(among)}
    return np.array([numbers.get(name, UNKNOWN) for name in names])
