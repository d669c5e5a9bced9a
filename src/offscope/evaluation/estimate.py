"""Figures for an owner with no test file, from the model's own examples.

Each round trains the model afresh without one fold of rows and without a few whole intents. The
rows stand in for new in-scope messages, and the intents for out-of-scope ones.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from offscope.data.examples import UNLABELLED, Example
from offscope.data.training_set import FOLDS, TrainingSet
from offscope.decision.calibration import UNKNOWN
from offscope.errors import DataError
from offscope.evaluation.mistakes import worst_mistakes
from offscope.evaluation.results import Evaluation, Outcome, judge
from offscope.support.progress import track
from offscope.training.pipeline import train_model
from offscope.training.rows import build_training_set
from offscope.training.teaching import retrain_model, with_calibration

if TYPE_CHECKING:
    from offscope.detector import Detector

_ROUNDS = 5
_ROW_BUDGET = 30_000  # rows trained on over all rounds; there is always one round
_HIDE_ONE_IN = 8  # of the intents, each round
_PER_HIDDEN_INTENT = 200
_TOO_FEW = "The model has too few examples to hold some out. Give a test file."


def estimate(detector: "Detector") -> Evaluation:
    """Estimate what `evaluate` would find. The same model always gives the same estimate."""
    if detector.passages:
        raise DataError(
            "Documents hold no messages to judge. Give a test file: real questions labelled "
            f"{UNLABELLED}, and others labelled oos."
        )
    seed = detector.settings.seed
    data = build_training_set(detector.examples, seed=seed)
    negatives = [example for example in detector.examples if example.intent is None]
    if len(data.texts) < 2 * _ROUNDS or (data.folds < 0).all():
        raise DataError(_TOO_FEW)
    rounds = int(np.clip(_ROW_BUDGET // len(data.texts), 1, _ROUNDS))

    outcomes, nearest = [], {}
    for kept, held in track(_splits(data, negatives, rounds, seed), "Retraining", rounds):
        stand_in = _trained_on(kept, detector)
        found = Evaluation(judge(stand_in, held), stand_in.threshold)
        for mistakes in worst_mistakes(found, stand_in).values():
            for outcome, examples in mistakes.worst:
                nearest[outcome.example] = examples
        for example, verdict in found.outcomes:
            score = _rescale(verdict.score, stand_in.threshold, detector.threshold)
            outcomes.append(Outcome(example, replace(verdict, score=score)))

    if not outcomes:
        raise DataError(_TOO_FEW)
    evaluation = Evaluation(
        outcomes,
        detector.threshold,
        estimated=True,
        nearest=nearest,
        intent_rates=detector.intent_rates,
    )
    evaluation.notes.append(
        "This is an estimate from the model's own examples, judged by models retrained without "
        "them. A test file of real messages is better evidence."
    )
    if evaluation.in_scope.all():
        evaluation.notes.append(
            "With one intent and no negatives, nothing can stand in for out-of-scope messages."
        )
    elif len(data.intents) > 1:
        evaluation.notes.append(
            "Whole intents were hidden to stand in for out-of-scope messages. They lie close to "
            "the other intents, so unrelated messages are usually caught more often than shown."
        )
    return evaluation


def _trained_on(examples: list[Example], like: "Detector") -> "Detector":
    """A detector that knows nothing of the rows left out, with its threshold set on examples."""
    if like.method.abilities.absorbs_examples:
        model = train_model(examples, [], like.settings)
    else:
        model = retrain_model(like.model, examples)
    numbers = np.array([model.decider.numbers.get(name, UNKNOWN) for name in like.intents])
    calibration = model.decider.calibration.informed_by(like.model.decider.calibration, numbers)
    return type(like)(with_calibration(model, replace(calibration, traffic=None)))


def _splits(
    data: TrainingSet, negatives: list[Example], rounds: int, seed: int
) -> Iterator[tuple[list[Example], list[Example]]]:
    """Yield (examples to train on, examples to judge). No example is judged twice in one role."""
    random = np.random.default_rng(seed)
    intents = random.permutation(len(data.intents))
    hidden_count = -(-len(intents) // _HIDE_ONE_IN) if len(intents) > 1 else 0
    negative_folds = random.permutation(len(negatives)) % _ROUNDS
    # A turn from the middle of a dialogue means little without the turns before it.
    judgeable = ~data.follow_up
    folds = data.folds // (FOLDS // _ROUNDS)
    for fold in range(rounds):
        hidden = intents[fold * hidden_count : (fold + 1) * hidden_count]
        known = ~np.isin(data.labels, hidden)
        spared = folds == fold
        for label in np.setdiff1d(data.labels[known], data.labels[~spared]):
            spared[data.labels == label] = False
        kept = [data.originals[row] for row in np.flatnonzero(known & ~spared)]
        held = [data.originals[row] for row in np.flatnonzero(known & spared & judgeable)]
        for label in hidden:
            rows = random.permutation(np.flatnonzero((data.labels == label) & judgeable))
            held += [replace(data.originals[row], intent=None) for row in rows[:_PER_HIDDEN_INTENT]]
        for negative, its_fold in zip(negatives, negative_folds, strict=True):
            (held if its_fold == fold else kept).append(negative)
        yield kept, held


def _rescale(score: float, its_threshold: float, threshold: float) -> float:
    """Move a stand-in's score to the model's scale, on the same side of the threshold."""
    return float(np.interp(score, [0, its_threshold, 1], [0, threshold, 1]))
