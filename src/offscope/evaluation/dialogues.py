"""Judge whole dialogues by their first turns, as Lane and Kawahara do."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from offscope.data.examples import Example, Turn
from offscope.errors import DataError
from offscope.evaluation.metrics import equal_error_threshold
from offscope.evaluation.results import Evaluation, Outcome, check_rows, judge, summarize
from offscope.text import normalize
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
        combine: How `topics` joins the turns; top by default. Other methods take the mean of
            the turns' scores, each judged with the turns before it.
    """
    if combine not in (None, *COMBINATIONS):
        raise DataError(f"There is no combination {combine!r}. Choose wrd, top or ver.")
    check_rows(examples)
    dialogues = first_turns(examples, turns)
    if detector.settings.method == "topics":
        verdicts = _by_topics(detector, dialogues, combine or "top")
    elif combine in ("wrd", "top"):
        raise DataError(
            f"--combine {combine} belongs to the method topics, and this model is "
            f"{detector.settings.method}. Leave it out to use the model's conversation score."
        )
    else:
        verdicts = _by_conversation(detector, dialogues)

    in_scope = [rows[0].intent is not None for rows in dialogues]
    if len(set(in_scope)) < 2:
        raise DataError(
            "An equal error rate needs dialogues both in and out of scope. "
            "Name the topic that the model lacks with --oos-label."
        )
    threshold = equal_error_threshold([verdict.score for verdict in verdicts], in_scope)
    outcomes = [
        Outcome(
            replace(rows[0], text=" / ".join(row.text for row in rows)),
            replace(verdict, in_scope=verdict.score >= threshold),
        )
        for rows, verdict in zip(dialogues, verdicts, strict=True)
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


def _by_topics(detector: "Detector", dialogues: list[list[Example]], combine: str) -> list[Verdict]:
    from offscope.methods.topics import Topics

    assert isinstance(detector.method, Topics)
    found = [
        detector.method.score_dialogue([normalize(row.text) for row in rows], combine)
        for rows in dialogues
    ]
    typical = np.median([verified for _, verified in found])
    return [  # V has no upper bound; this maps it into [0, 1] and keeps its order
        Verdict(True, detector.intents[topics.argmax()], float(v / (v + typical)), False)
        for topics, v in found
    ]


def _by_conversation(detector: "Detector", dialogues: list[list[Example]]) -> list[Verdict]:
    outcomes = iter(judge(detector, [row for rows in dialogues for row in _with_history(rows)]))
    verdicts = []
    for rows in dialogues:
        turns = [next(outcomes).verdict for _ in rows]
        surest = max(turns, key=lambda verdict: verdict.score)
        verdicts.append(replace(surest, score=float(np.mean([turn.score for turn in turns]))))
    return verdicts


def _with_history(rows: list[Example]) -> list[Example]:
    said = tuple(Turn("user", row.text) for row in rows)
    return [replace(row, history=row.history or said[:at]) for at, row in enumerate(rows)]
