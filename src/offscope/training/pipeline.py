"""From examples and logs to a model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from offscope.data.checks import data_notes
from offscope.data.documents.records import Documents
from offscope.data.examples import Example
from offscope.data.training_set import TrainingSet
from offscope.decision.alternatives import Alternatives
from offscope.decision.calibration import Calibration
from offscope.decision.decider import Decider, overrides_of, second_labels_of
from offscope.decision.examples import KeptExamples
from offscope.decision.passages import KeptPassages
from offscope.decision.scale import Scale
from offscope.methods import method_named
from offscope.methods.documents.questions import Questions, are_few_questions
from offscope.methods.protocol import Fit, Materials
from offscope.methods.settings import Settings
from offscope.reading.cleaning import Cleaner
from offscope.reading.forms import Forms
from offscope.reading.habits import Habits
from offscope.reading.invited import habits_with_documents
from offscope.reading.reader import Familiarity
from offscope.reading.tagger import shipped_tagger
from offscope.support.threads import one_blas_thread
from offscope.training.held_out import measure
from offscope.training.logs import note_on, requests_among
from offscope.training.model import Model
from offscope.training.rows import build_training_set, cleaner_for


@one_blas_thread()
def train_model(
    examples: Sequence[Example],
    logs: Sequence[str],
    settings: Settings,
    documents: Documents | None = None,
) -> Model:
    kind = method_named(settings.method, "documents" if documents else "")
    cleaner = cleaner_for(examples, documents)
    data = build_training_set(examples, logs, settings.seed, cleaner, documents=documents)
    use = kind.abilities.logs if data.logs else "all"
    if use != "all":
        data = replace(data, logs=requests_among(data) if use == "requests" else [])
    if settings.method == "kernel" and not documents and are_few_questions(data):
        kind = Questions
    model = assemble(
        examples, cleaner, data, kind.fit(Materials(data.clipped(), settings)), settings
    )
    if use == "unused":
        return replace(model, log_notes=[f"The method {settings.method} does not learn from logs."])
    return replace(model, log_notes=[note_on(data.logs, model)]) if use == "requests" else model


def assemble(
    examples: Sequence[Example],
    cleaner: Cleaner,
    data: TrainingSet,
    fit: Fit,
    settings: Settings,
    measured: tuple[Scale, Calibration] | None = None,
    bot: Familiarity | None = None,
) -> Model:
    """Build the stages around a fitted method. Unless `measured`, held-out rows calibrate it."""
    if fit.labels is not None:
        data = replace(data, labels=fit.labels)
    clipped, method, documents = data.clipped(), fit.method, data.documents
    vectors = (
        method.embed(clipped.texts + clipped.negatives) if fit.vectors is None else fit.vectors
    )
    if bot is None:
        follow_ups = sorted({clipped.texts[row] for row in np.flatnonzero(data.follow_up)})
        forms = Forms.fit(method, cleaner.speller.english, follow_ups)
        fit_habits = habits_with_documents if documents else Habits.fit
        habits = fit_habits(clipped, vectors, forms, shipped_tagger())
        bot = Familiarity(cleaner, forms, habits)
    if measured is None:
        measured = measure(fit, data, bot, settings.false_reject_rate)
    value_intents = np.flatnonzero(bot.habits.gives_values).tolist()
    has_opinion = method.abilities.knows_subjects and not bot.habits.has_topics
    alternatives = Alternatives(bot.habits.centres if has_opinion else None)
    decider = Decider(
        data.intents,
        *measured,
        overrides_of(data),
        value_intents,
        second_labels_of(data),
        alternatives,
    )
    notes = data_notes(examples, documents) + bot.habits.notes(data.intents) + fit.notes
    kept = KeptExamples.build(examples, data, vectors)
    passages = (
        KeptPassages.build(documents, method.embed_documents(documents)) if documents else None
    )
    return Model(settings, method, bot, decider, kept, notes, [], passages=passages)
