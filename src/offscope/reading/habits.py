"""What each intent's examples are like, so that a message is judged by its own bot's standards.

A bot that tells jokes may be asked for one. An intent of bare values only answers the bot.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from offscope.data.training_set import TrainingSet
from offscope.reading.forms import Forms
from offscope.reading.roles import REQUESTS, ROLE_COLUMNS, TASK_COLUMNS, Role
from offscope.reading.tagger import Tagger
from offscope.support.arrays import Bools, Floats, Ints, softmax, unit_rows, within
from offscope.support.state import State

_STRAY_REQUESTS = 0.2  # the share of true answers that the tagger may take for requests
_FEWEST_EXAMPLES = 5  # fewer bare words may just be an intent that was jotted down
_EXAMPLES_READ = 60  # of each intent
_PLAINLY_NO_TASK = -3.0  # a logit that ordinary requests stay under
# On the small bots, by level: `closeness` is about this at 0, and 1 at 1. Its other two are usual.
_CLOSE_AT_WEAK_END, _USUAL_TIGHTNESS, _USUAL_NARROWNESS = 0.75, 0.6, 0.4
_TOO_LOOSE = 0.3  # half the usual tightness: such a mean says little of its own examples
_LOOSEST = 0.1  # keeps a ratio finite


@dataclass(frozen=True)
class Habits:
    """By intent.

    Attributes:
        roles, forms: The mean over its examples of the tagger's and of the `Forms`' shares.
        tasks: For each task, twice what its examples' logit rises above that of plain requests,
            which also covers new messages that ask for it more plainly.
        gives_values: Whether it only answers the bot with a value, as Rasa's `inform` does.
        says_yes_or_no: Whether it only answers with a yes, a no or a "don't know".
        centres: The direction of its examples' mean vector. 0 for a topic of documents.
        tightness: How close each example is to the mean of the others: 0 by chance, 1 if equal.
    """

    roles: Floats
    forms: Floats
    tasks: Floats
    gives_values: Bools
    says_yes_or_no: Bools
    centres: Floats
    tightness: Floats

    @classmethod
    def fit(cls, data: TrainingSet, vectors: Floats, forms: Forms, tagger: Tagger) -> Self:
        """`vectors` begin with those of `data.texts`."""
        roles, shares, tasks, marked, centres, tightness = [], [], [], [], [], []
        for label in range(len(data.intents)):
            rows = np.flatnonzero(data.labels == label)
            if not len(rows):  # a converted model may have an intent that has lost its examples
                rows = np.arange(len(data.labels))
            if not data.follow_up[rows].all():
                rows = rows[~data.follow_up[rows]]
            marked.append(np.mean([data.originals[row].answers for row in rows]))
            centres.append(total := vectors[rows].sum(axis=0))
            alike = np.vecdot(vectors[rows], unit_rows(total - vectors[rows])).mean()
            tightness.append(forms.above_chance(alike) if len(rows) > 1 else _USUAL_TIGHTNESS)
            rows = rows[:: 1 + len(rows) // _EXAMPLES_READ]
            logits, _ = tagger.tag([data.texts[row] for row in rows])
            roles.append(softmax(logits[:, ROLE_COLUMNS]).mean(axis=0))
            shares.append(forms.shares(vectors[rows]).mean(axis=0))
            tasks.append(likeliest_task(logits))
        # A task is in use if many of the intent's examples ask for it, or some of all the bot's.
        in_use = np.maximum(
            [np.quantile(own, 0.85, axis=0) for own in tasks],
            np.quantile(np.vstack(tasks), 0.97, axis=0),
        )
        return cls(
            np.array(roles),
            np.array(shares),
            allowance(in_use),
            *_answer_intents(
                np.array(roles), np.array(marked), np.bincount(data.labels, minlength=len(roles))
            ),
            unit_rows(np.array(centres, np.float32)),
            np.maximum(np.array(tightness, np.float32), _LOOSEST),
        )

    @cached_property
    def summary(self) -> Floats:
        """(intents, evidence): how like a general request, a bare noun or an answer each one is."""
        roles = self.roles[
            :, [Role.GENERAL, Role.SERVICE, Role.BACKGROUND, Role.NOUNS, Role.NOISE, Role.VALUES]
        ]
        return np.hstack([roles, self.forms[:, [0, 1, -1]]]).astype(np.float32)

    @cached_property
    def answers(self) -> Bools:
        return self.gives_values | self.says_yes_or_no

    @cached_property
    def takes_answers(self) -> bool:
        return bool(self.answers.any())

    @cached_property
    def refusal(self) -> int | None:
        """The intent that means no, if there is one."""
        lean = np.where(self.says_yes_or_no, self.roles[:, Role.NO] - self.roles[:, Role.YES], 0)
        return int(lean.argmax()) if lean.max() > 0 else None

    def task_excess(self, logits: Floats, intents: Ints) -> Floats:
        """The logit that each text asks for a task which its intent's examples do not."""
        return np.maximum.reduce(likeliest_task(logits) - self.tasks.take(intents, axis=0), axis=1)

    def closeness(self, vectors: Floats, intents: Ints, levels: Floats, forms: Forms) -> Floats:
        """(n, 4): to each text's intent and to the whole bot, with 1 as usual; and their sizes.

        A shared word can make a text score well, but hardly moves it towards these means. Where the
        vectors or the examples show no subject, the level stands in.
        """
        found = np.empty((len(vectors), 4), np.float32)
        if forms.knows_subjects and self._whole:
            centre, narrowness = self._whole
            found[:, 0], found[:, 1] = np.vecdot(vectors, self.centres[intents]), vectors @ centre
            found[:, 2], found[:, 3] = self.tightness[intents], narrowness
            found[:, :2] = forms.above_chance(found[:, :2]) / found[:, 2:]
        else:
            found[:, :2] = 1 + (1 - _CLOSE_AT_WEAK_END) * (within(levels[:, None], -2, 1.5) - 1)
            found[:, 2:] = _USUAL_TIGHTNESS, _USUAL_NARROWNESS
        return 2 * within(found, -0.5, 1.5) - 1

    @cached_property
    def has_topics(self) -> bool:
        return not self.centres.any(axis=1).all()

    @cached_property
    def _whole(self) -> tuple[Floats, float] | None:
        """The direction of all intents together, and about how close an example is to it."""
        if self.has_topics or np.median(self.tightness) < _TOO_LOOSE:
            return None
        centre = unit_rows(self.centres.sum(axis=0))
        return centre, max(float(np.mean(self.centres @ centre * self.tightness)), _LOOSEST)

    def notes(self, intents: list[str]) -> list[str]:
        if not (names := [intents[number] for number in np.flatnonzero(self.answers)]):
            return []
        return [
            f"These intents only answer the bot: {', '.join(names)}. They are named when they "
            "apply, but put no other message in scope. --skip-intent leaves one out."
        ]

    def state(self) -> State:
        return State(arrays={field.name: getattr(self, field.name) for field in fields(self)})

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(**state.arrays)


def likeliest_task(logits: Floats) -> Floats:
    """The tasks' logits, all but the highest put low. A request for a poem raises them all."""
    tasks = logits[:, TASK_COLUMNS]
    highest = np.maximum.reduce(tasks, axis=1, keepdims=True)
    return np.where(tasks == highest, tasks, 3 * _PLAINLY_NO_TASK)


def allowance(in_use: Floats) -> Floats:
    """`Habits.tasks`, from the logits that the tasks have where they are asked for."""
    return 2 * np.maximum(in_use - _PLAINLY_NO_TASK, 0).astype(np.float32)


def _answer_intents(roles: Floats, marked: Floats, sizes: Ints) -> tuple[Bools, Bools]:
    """Those that give values and those that say yes or no, each by most of its examples.

    `marked` is the share that the export calls answers. A bare noun may be a value or a request,
    so it counts half. If most intents look like answers, this is just how the bot is spoken to.
    """
    closed = roles[:, [Role.YES, Role.NO]].sum(axis=1)
    values = roles[:, Role.VALUES] + roles[:, Role.NOUNS] / 2
    # Unless the export says so, an intent with several requests among its examples is asked for.
    unasked = roles[:, REQUESTS].sum(axis=1) < _STRAY_REQUESTS
    unasked &= (sizes >= _FEWEST_EXAMPLES) | (closed > values)
    answers = (marked > 0.5) | (unasked & (marked + (1 - marked) * (closed + values) > 0.5))
    if answers.mean() > 0.5:
        answers &= closed > 0.5
    answers &= not answers.all()
    return answers & (closed <= values), answers & (closed > values)
