"""Candidate intents: crowds of rejected messages, and crowds that hide among accepted ones."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from offscope.discovery.grouping import Grouping, group_rejected
from offscope.discovery.hidden import hidden_crowds
from offscope.discovery.phrases import count_phrases, key_phrases
from offscope.discovery.survey import Survey
from offscope.discovery.traffic import Message
from offscope.support.arrays import Ints

_TYPICAL = 5
_MOST_EXAMPLES = 20_000


@dataclass(frozen=True)
class Group:
    """A candidate intent. `size` counts lines, and `messages` has the most typical first.

    If they are `accepted`, that is as `nearest_intent`, whose examples they are unlike.
    """

    size: int
    phrases: list[str]
    typical: list[str]
    nearest_intent: str
    messages: list[Message]
    accepted: bool = False


class Crowds:
    """The rows of a survey that belong together, those of the most lines first."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._known, self._intents, self._examples = survey.examples(_MOST_EXAMPLES)

    @cached_property
    def rejected(self) -> Grouping:
        survey = self._survey
        alone = np.flatnonzero(survey.stands_alone)
        verdicts = [survey.verdicts[row] for row in alone]
        groups, near, left = group_rejected(survey.vectors[alone], survey.counts[alone], verdicts)
        return Grouping([alone[rows] for rows in groups], alone[near], alone[left])

    @cached_property
    def hidden(self) -> list[Ints]:
        survey, found = self._survey, []
        taken = np.array([verdict.intent if verdict else "" for verdict in survey.verdicts], object)
        taken[list(survey.labelled)] = ""
        intents = np.array(self._intents, object)
        for intent in survey.intents:
            rows = np.flatnonzero(taken == intent)
            crowds = hidden_crowds(survey.vectors[rows], self._examples[intents == intent])
            found += [rows[crowd] for crowd in crowds]
        return sorted(found, key=lambda rows: -survey.counts[rows].sum())

    def groups(self, crowds: list[Ints]) -> list[Group]:
        survey, total = self._survey, len(self._survey.texts + self._known)
        return [
            Group(
                int(survey.counts[rows].sum()),
                key_phrases([survey.texts[row] for row in rows], self._phrases, total),
                [survey.messages[row].text for row in rows[:_TYPICAL]],
                Counter(survey.verdicts[row].intent for row in rows).most_common(1)[0][0],
                [survey.messages[row] for row in rows],
                survey.verdicts[rows[0]].in_scope,
            )
            for rows in crowds
        ]

    @cached_property
    def _phrases(self) -> Counter[tuple[str, ...]]:
        return count_phrases(self._survey.texts + self._known)
