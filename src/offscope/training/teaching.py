"""Change a trained model, and keep what logs and calibration taught it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from offscope.data.examples import UNLABELLED, Example
from offscope.data.names import known_as
from offscope.data.notes import counted, some
from offscope.data.training_set import follow_ups
from offscope.decision.calibration import UNKNOWN, Calibration, Sample
from offscope.errors import DataError
from offscope.methods.protocol import Unseen
from offscope.reading.small_talk import is_small_talk
from offscope.support.arrays import Floats
from offscope.support.threads import in_chunks, one_blas_thread
from offscope.training.amending import amended, is_small
from offscope.training.change import Change, numbers_of
from offscope.training.edits import Edits
from offscope.training.model import Model
from offscope.training.pipeline import assemble
from offscope.training.rows import build_training_set, cleaner_for


@one_blas_thread()
def retrain_model(model: Model, examples: Sequence[Example]) -> Model:
    """`model`, with `examples` in place of its own."""
    return refitted(_change(model, examples, Edits(), folded=True), {})[0]


@one_blas_thread()
def teach_model(model: Model, edits: Edits) -> Model:
    """`model` after `edits`: in a moment if they are few and its method can, or else retrained."""
    change = change_of(model, edits, folded=False)
    vectors = change.kept_vectors()
    fit = is_small(change) and model.method.amend(change.materials(vectors), change.renumbered)
    return amended(change, fit) if fit else refitted(change_of(model, edits), vectors)[0]


def refitted(change: Change, vectors: dict[str, Floats]) -> tuple[Model, Sequence[Unseen]]:
    """`vectors` are as in `Materials`, and what comes with the model as in `Fit`."""
    model = change.model
    fit = model.method.refit(change.materials(vectors))
    new = assemble(change.examples, change.cleaner, change.data, fit, model.settings)
    calibration = new.decider.calibration.informed_by(model.decider.calibration, change.renumbered)
    return with_calibration(replace(new, log_notes=model.log_notes), calibration), fit.unseen


def change_of(model: Model, edits: Edits, folded: bool = True) -> Change:
    clean = model.familiarity.cleaner.clean
    intents = model.decider.intents + [UNLABELLED] * bool(model.documents)
    examples = edits.applied_to(model.examples.all, intents, clean)
    return _change(model, examples, edits, folded)


def _change(model: Model, examples: Sequence[Example], edits: Edits, folded: bool) -> Change:
    documents = model.documents and edits.applied_to_topics(model.documents)
    cleaner = cleaner_for(examples, documents)
    data = build_training_set(examples, [], model.settings.seed, cleaner, folded, documents)
    return Change(model, examples, cleaner, data, edits.name_of)


def calibrate_model(model: Model, labelled: Sequence[Example] | None, rate: float | None) -> Model:
    calibration = model.decider.calibration
    if labelled is not None:
        calibration = replace(calibration, traffic=_traffic(model, labelled))
    return with_calibration(model, calibration if rate is None else calibration.at_rate(rate))


def with_known_intents(rows: list[Example], intents: list[str], notes: list[str]) -> list[Example]:
    """`rows` with the model's spelling of their intents. `notes` is told of those that it lacks."""
    names = {name: name and known_as(name, intents) for name in {row.intent for row in rows}}
    rows = [replace(row, intent=names[row.intent]) for row in rows]
    known = {UNLABELLED, *intents}
    unknown = [row.intent for row in rows if row.intent and row.intent not in known]
    if unknown and intents != [UNLABELLED]:
        notes.append(
            f"Calibrating left out {counted(len(unknown), 'row')} of intents that the model lacks: "
            f"{some(sorted(set(unknown)))}."
        )
    return rows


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
            "--logs`, or label some of it with `offscope review`. If every message is in scope, "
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
    numbers = numbers_of([intents[text] for text in new + taught], decider.intents)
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
