"""What each intent's examples are like, so that a message is judged by its own bot's standards.

A bot that tells jokes may be asked for one. An intent of bare values only answers the bot.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from offscope.data.training_set import TrainingSet
from offscope.reading.roles import REQUESTS, ROLE_COLUMNS, TASK_COLUMNS, Role
from offscope.reading.tagger import Tagger
from offscope.support.arrays import Bools, Floats, Ints, softmax
from offscope.support.state import State

_STRAY_REQUESTS = 0.2  # the share of true answers that the tagger may take for requests
_FEWEST_EXAMPLES = 5  # fewer bare words may just be an intent that was jotted down
_EXAMPLES_READ = 60  # of each intent
_PLAINLY_NO_TASK = -3.0  # a logit that ordinary requests stay under


@dataclass(frozen=True)
class Habits:
    """By intent.

    Attributes:
        roles, forms: The mean over its examples of the tagger's and of the `Forms`' shares.
        tasks: For each task, twice what its examples' logit rises above that of plain requests,
            which also covers new messages that ask for it more plainly.
        gives_values: Whether it only answers the bot with a value, as Rasa's `inform` does.
        says_yes_or_no: Whether it only answers with a yes, a no or a "don't know".
    """

    roles: Floats
    forms: Floats
    tasks: Floats
    gives_values: Bools
    says_yes_or_no: Bools

    @classmethod
    def fit(cls, data: TrainingSet, shares: Floats, tagger: Tagger) -> Self:
        """`shares` are the forms of `data.texts`."""
        roles, forms, tasks, marked = [], [], [], []
        for label in range(len(data.intents)):
            rows = np.flatnonzero(data.labels == label)
            if not len(rows):  # a converted model may have an intent that has lost its examples
                rows = np.arange(len(data.labels))
            if not data.follow_up[rows].all():
                rows = rows[~data.follow_up[rows]]
            marked.append(np.mean([data.originals[row].answers for row in rows]))
            rows = rows[:: 1 + len(rows) // _EXAMPLES_READ]
            logits, _ = tagger.tag([data.texts[row] for row in rows])
            roles.append(softmax(logits[:, ROLE_COLUMNS]).mean(axis=0))
            forms.append(shares[rows].mean(axis=0))
            tasks.append(likeliest_task(logits))
        # A task is in use if many of the intent's examples ask for it, or some of all the bot's.
        in_use = np.maximum(
            [np.quantile(own, 0.85, axis=0) for own in tasks],
            np.quantile(np.vstack(tasks), 0.97, axis=0),
        )
        return cls(
            np.array(roles),
            np.array(forms),
            allowance(in_use),
            *_answer_intents(
                np.array(roles), np.array(marked), np.bincount(data.labels, minlength=len(roles))
            ),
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
    def refusal(self) -> int | None:
        """The intent that means no, if there is one."""
        lean = np.where(self.says_yes_or_no, self.roles[:, Role.NO] - self.roles[:, Role.YES], 0)
        return int(lean.argmax()) if lean.max() > 0 else None

    def task_excess(self, logits: Floats, intents: Ints) -> Floats:
        """The logit that each text asks for a task which its intent's examples do not."""
        return (likeliest_task(logits) - self.tasks[intents]).max(axis=1)

    def notes(self, intents: list[str]) -> list[str]:
        if not (names := [intents[number] for number in np.flatnonzero(self.answers)]):
            return []
        return [
            f"These intents only answer the bot: {', '.join(names)}. They are named when they "
            "apply, but put no other message in scope. --skip-intent leaves one out."
        ]

    def state(self) -> State:
        names = "roles", "forms", "tasks", "gives_values", "says_yes_or_no"
        return State(arrays={name: getattr(self, name) for name in names})

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(**state.arrays)


def likeliest_task(logits: Floats) -> Floats:
    """The tasks' logits, all but the highest put low. A request for a poem raises them all."""
    tasks = logits[:, TASK_COLUMNS]
    return np.where(tasks == tasks.max(axis=1, keepdims=True), tasks, 3 * _PLAINLY_NO_TASK)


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
