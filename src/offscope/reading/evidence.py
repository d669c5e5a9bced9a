"""What is known of a text by itself: its level, its intent, and its role."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple, Self

import numpy as np

from offscope.methods.protocol import Scorer
from offscope.reading.forms import Forms
from offscope.reading.habits import Habits
from offscope.reading.judges import Judge, ceiling
from offscope.reading.levels import squash_all
from offscope.reading.roles import OPENS, REQUESTS, ROLE_COLUMNS, Role
from offscope.support.arrays import Bools, Floats, Ints, softmax, within

_NO_ANSWER = [Role.GENERAL, Role.SERVICE, Role.NOUNS, Role.NOISE]  # a statement can say yes
# Near 0 and 1, their chances say more as logarithms.
_TELLING = np.array(
    [Role.GENERAL, Role.SERVICE, Role.BACKGROUND, Role.BOILERPLATE, Role.FOLLOW_UPS]
)
_LOGIT_RANGE = 6.0
_TIE_BREAK = 1e-3


class Scoring(NamedTuple):
    """A method, on the scale of levels.

    Attributes:
        score: Gives levels for its scope scores.
        gaps: From its intent scores, how far each intent's level lies under the best one's.
        hurried: Whether it takes less time than the tagger.
        judges_clauses: As in `Abilities`.
    """

    score: Scorer
    gaps: Callable[[Floats], Floats]
    hurried: bool
    judges_clauses: bool = True


@dataclass(slots=True)
class Evidence:
    """Texts, by row.

    Attributes:
        levels, best: Of the likeliest intent that the text could open a conversation with.
        answer, answer_levels: Of the likeliest intent of all, which may only answer the bot.
        intents, vectors: As in `Scores`.
        roles: The chance of each `Role`.
        task_excess: As `Habits.task_excess` gives it.
        columns: All of this that the judges weigh.
    """

    levels: Floats
    best: Ints
    answer: Ints
    answer_levels: Floats
    intents: Floats
    vectors: Floats
    roles: Floats
    task_excess: Floats
    columns: Floats

    def __getitem__(self, rows: Ints | slice | list[int]) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def __setitem__(self, rows: Ints | list[int], other: Self) -> None:
        for field in fields(self):
            getattr(self, field.name)[rows] = getattr(other, field.name)


@dataclass(frozen=True)
class Witness:
    """Gathers evidence."""

    scoring: Scoring
    forms: Forms
    habits: Habits
    judge: Judge

    def best_of(self, intents: Floats, levels: Floats, barred: Bools) -> tuple[Ints, Floats]:
        """The likeliest intents that are not `barred`, and their levels."""
        gaps = np.where(barred, np.inf, self.scoring.gaps(intents))
        return gaps.argmin(axis=1), levels - gaps.min(axis=1)

    def examine(self, texts: Sequence[str], logits: Floats) -> Evidence:
        """`logits` are the tagger's for `texts`, which are no longer than a method reads."""
        intents, answer_levels, vectors = self.scoring.score(texts)
        roles, answer = softmax(logits[:, ROLE_COLUMNS]), intents.argmax(axis=1)
        levels, best = answer_levels, answer
        if self.habits.takes_answers and self.habits.answers[answer].any():
            # A yes or a no is in scope as itself, but lets nothing else in. A value never does.
            plain = roles[:, _NO_ANSWER].sum(axis=1, keepdims=True) < 0.5
            barred = self.habits.answers & ~(self.habits.says_yes_or_no & plain)
            best, levels = self.best_of(intents, answer_levels, barred)
        squashed, facts = squash_all(levels), np.empty((len(texts), 5))
        facts[:, 0], facts[:, 1] = self.habits.task_excess(logits, best), logits[:, OPENS]
        facts[:, 2], facts[:, 4] = self.forms.skill, squashed
        facts[:, 3] = [text.isascii() for text in texts]  # the tagger knows English best
        columns = np.concatenate(
            [
                roles,
                np.log(roles.take(_TELLING, axis=1) + 1e-3) / _LOGIT_RANGE,
                within(facts[:, :2] / _LOGIT_RANGE, -1, 1),
                self.forms.shares(vectors),
                self.habits.summary.take(best, axis=0),
                self.habits.closeness(vectors, best, levels, self.forms),
                facts[:, 2:],
            ],
            axis=1,
        )
        # The judge can find two texts equally doubtful. Their own levels then keep them in order.
        highest = ceiling(self.judge.logits(columns)[:, 0]) + _TIE_BREAK * squashed
        levels = np.minimum(levels, highest)
        if self.habits.takes_answers and (is_value := self.habits.gives_values[answer]).any():
            # What is most like a value opens another intent only if it is more likely a request.
            asks = roles[:, REQUESTS].sum(axis=1)
            levels = np.where(is_value & (asks < 0.5), np.minimum(levels, asks - 0.5), levels)
        return Evidence(
            levels, best, answer, answer_levels, intents, vectors, roles, facts[:, 0], columns
        )
