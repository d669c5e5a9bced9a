"""From examples and logs to a model."""

from collections.abc import Sequence

from offscope.data.checks import data_notes
from offscope.data.examples import Example
from offscope.data.training_set import TrainingSet
from offscope.decision.calibration import Calibration
from offscope.decision.decider import Decider, overrides_of
from offscope.decision.examples import KeptExamples
from offscope.decision.scale import Scale
from offscope.methods import method_named
from offscope.methods.protocol import Fit, Materials
from offscope.methods.settings import Settings
from offscope.reading.dependence import Dependence
from offscope.support.threads import one_blas_thread
from offscope.training.held_out import measure
from offscope.training.logs import mine_logs
from offscope.training.model import Model
from offscope.training.rows import build_training_set

_MOST_STRICTNESS = 1.3  # logs are unlabeled, so they may move the rate only a little


@one_blas_thread()
def train_model(examples: Sequence[Example], logs: Sequence[str], settings: Settings) -> Model:
    kind = method_named(settings.method)
    data = build_training_set(examples, logs, settings.seed)
    materials = Materials(data.clipped(), settings)
    log_notes, strictness = [], 1.0
    if data.logs and kind.abilities.logs == "mined":
        materials.mined, note, strictness = mine_logs(materials)
        log_notes.append(note)
    elif data.logs and kind.abilities.logs == "unused":
        log_notes.append(f"The method {settings.method} does not learn from logs.")
    fit = kind.fit(materials)
    return assemble(examples, data, fit, settings, log_notes, min(strictness, _MOST_STRICTNESS))


def assemble(
    examples: Sequence[Example],
    data: TrainingSet,
    fit: Fit,
    settings: Settings,
    log_notes: list[str],
    strictness: float = 1.0,
    measured: tuple[Scale, Calibration] | None = None,
) -> Model:
    """Build the stages around a fitted method. Unless `measured`, held-out rows calibrate it."""
    clipped = data.clipped()
    dependence = Dependence.fit(clipped, fit.method)
    if measured is None:
        scale, held_out, unrelated = measure(fit, data, dependence)
        measured = scale, Calibration(held_out, unrelated, settings.false_reject_rate, strictness)
    decider = Decider(data.intents, *measured, overrides_of(data))
    texts = clipped.texts + clipped.negatives
    vectors = fit.method.embed(texts) if fit.vectors is None else fit.vectors
    kept, notes = KeptExamples.build(examples, data, vectors), data_notes(examples) + fit.notes
    return Model(settings, fit.method, dependence, decider, kept, notes, log_notes)
