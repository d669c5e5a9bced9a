"""Judge whole dialogues by their first turns, as Lane and Kawahara do."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from offscope.data.examples import Example
from offscope.data.text import normalize
from offscope.decision.scale import Scale, to_score
from offscope.errors import DataError
from offscope.evaluation.metrics import equal_error_threshold
from offscope.evaluation.results import Evaluation, Outcome, check_rows, summarize
from offscope.support.progress import track
from offscope.verdict import Verdict

if TYPE_CHECKING:
    from offscope.detector import Detector

COMBINATIONS = ("wrd", "top", "ver")
MOST_TURNS = 100


def evaluate_dialogues(
    detector: "Detector", examples: Sequence[Example], turns: int, combine: str | None = None
) -> Evaluation:
    """One outcome for each dialogue, from its first `turns` rows.

    The model's threshold is for single messages, so dialogues are decided where the two kinds of
    error are equal.

    Args:
        combine: One of the method's `Abilities.combinations`; its first by default.
    """
    if combine not in (None, *COMBINATIONS):
        raise DataError(f"There is no combination {combine!r}. Choose wrd, top or ver.")
    check_rows(examples)
    method = detector.method
    if combine not in (None, *method.abilities.combinations):
        raise DataError(
            f"The method {detector.settings.method} cannot join turns by {combine}. "
            "Leave --combine out to use its own dialogue score."
        )
    score = partial(method.score_dialogue, combine=combine or method.abilities.combinations[0])

    dialogues = first_turns(examples, turns)
    in_scope = [rows[0].intent is not None for rows in dialogues]
    if len(set(in_scope)) < 2:
        raise DataError(
            "An equal error rate needs dialogues both in and out of scope. "
            "Name the topic that the model lacks with --oos-label."
        )
    found = [score([normalize(row.text) for row in rows]) for rows in track(dialogues, "Judging")]
    scale = Scale.fit(np.array([raw for _, raw in found])[in_scope])
    scores = [to_score(float(raw - scale.zero) / scale.unit) for _, raw in found]
    threshold = equal_error_threshold(scores, in_scope)
    outcomes = [
        Outcome(
            replace(rows[0], text=" / ".join(row.text for row in rows)),
            Verdict(value >= threshold, detector.intents[intents.argmax()], value, False),
        )
        for rows, (intents, _), value in zip(dialogues, found, scores, strict=True)
    ]
    evaluation = replace(summarize(detector, outcomes), threshold=threshold, turns=turns)
    evaluation.notes.append(
        "Dialogues are decided where both kinds of error are equal, not at the model's threshold."
    )
    return evaluation


def first_turns(examples: Sequence[Example], turns: int) -> list[list[Example]]:
    """The first `turns` rows of each dialogue, in order. Its first row gives its label."""
    if not 1 <= turns <= MOST_TURNS:
        raise DataError(f"The number of turns must be from 1 to {MOST_TURNS}; got {turns}.")
    dialogues: dict[str, list[Example]] = {}
    for example in examples:
        if example.dialogue is None or example.turn is None:
            raise DataError(
                f"{example.source or 'A test row'}: judging dialogues needs the columns "
                "`dialogue` and `turn`, filled in on every row."
            )
        dialogues.setdefault(example.dialogue, []).append(example)
    return [sorted(rows, key=lambda row: row.turn or 0)[:turns] for rows in dialogues.values()]
