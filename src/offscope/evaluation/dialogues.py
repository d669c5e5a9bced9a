"""Judge whole dialogues by their first turns, as Lane and Kawahara do."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from offscope.data.examples import Example
from offscope.data.text import MAX_PART_LENGTH, normalize
from offscope.decision.calibration import Scale, to_score
from offscope.errors import DataError
from offscope.evaluation.metrics import equal_error_threshold
from offscope.evaluation.results import Evaluation, Outcome, check_rows, summarize
from offscope.methods.protocol import Method
from offscope.methods.topics import Topics
from offscope.support.arrays import Floats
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
        combine: How `topics` joins the turns; top by default. Other methods have one way.
    """
    if combine not in (None, *COMBINATIONS):
        raise DataError(f"There is no combination {combine!r}. Choose wrd, top or ver.")
    check_rows(examples)
    if isinstance(detector.method, Topics):
        score = partial(_by_topics, detector.method, combine or "top")
    elif combine in ("wrd", "top"):
        raise DataError(
            f"--combine {combine} belongs to the method topics, and this model is "
            f"{detector.settings.method}. Leave it out to use the model's own dialogue score."
        )
    else:
        score = partial(_as_it_grows, detector.method)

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


def _by_topics(method: Topics, combine: str, turns: list[str]) -> tuple[Floats, float]:
    confidences, verified = method.score_dialogue(turns, combine)
    return confidences, np.log(verified)


def _as_it_grows(method: Method, turns: list[str]) -> tuple[Floats, float]:
    """The mean scores of the dialogue so far, read as one text after each turn."""
    so_far = [" ".join(turns[:count])[-MAX_PART_LENGTH:] for count in range(1, len(turns) + 1)]
    found = method.score(so_far)
    return found.intents.mean(axis=0), float(found.scope.mean())
