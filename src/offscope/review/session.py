"""One review: its traffic, its answers, and the model that they make."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from offscope.data.names import known_as
from offscope.data.notes import Notes
from offscope.detector import Detector
from offscope.discovery.groups import Crowds, Group
from offscope.discovery.survey import Survey
from offscope.errors import DataError
from offscope.review.answers import Answer, Answers, question_id
from offscope.review.estimates import FEWEST_ANSWERS
from offscope.review.learning import Learning
from offscope.review.lines import Lines
from offscope.review.outcome import Change, Outcome, changes_among
from offscope.review.questions import Question, Questioner
from offscope.review.settling import settle
from offscope.support.files import PathLike, refuse_overwriting
from offscope.support.threads import one_blas_thread


class Review:
    """Asks the owner about the lines of `traffic` that would teach `detector` the most.

    Starting learns the traffic, which takes about as long as training with it as logs. Questions
    then follow each answer at once. `detector` and `outcome` are worked out when they are read,
    which another thread may do while answers go on.

    Args:
        traffic: Unlabeled messages, as a path, a table or an iterable.
        answers: A .csv or .jsonl file that gets each answer as it is given. If it has any, the
            review goes on from them.

    Example:
        >>> review = Review(detector, "traffic.txt", answers="answers.csv")
        >>> for question in review.next(10):
        ...     review.answer(question.text, input(question.text))
        >>> review.detector.save("better")
    """

    @one_blas_thread()
    def __init__(self, detector: Detector, traffic: Any, answers: PathLike | None = None) -> None:
        if answers and isinstance(traffic, str | Path):
            refuse_overwriting(Path(answers), [Path(traffic)])
        self._original, self._answers = detector, Answers(Path(answers) if answers else None)
        self._undone: list[tuple[list[str], list[Answer]]] = []
        self._answering, self._learning_now = threading.RLock(), threading.Lock()
        notes = Notes()
        self._lines = Lines.read(traffic, notes)
        self._learning = Learning(detector.model, self._lines)
        self._before = Survey(
            self._learning.remembering(detector.model), self._lines.messages, notes
        )
        self._unaided = self._learning.learn([])
        self._questioner = Questioner(
            self._lines, self._before, np.nan_to_num(self._unaided.levels)
        )
        self._latest: tuple[list[Answer], Outcome] | None = None
        self.notes: list[str] = []
        notes.tell(self.notes)
        self.next()  # so that the first question does not wait for lazy set-up

    @one_blas_thread()
    def next(self, count: int = 1) -> list[Question]:
        """The most useful questions now, best first. There are fewer once the traffic runs out."""
        if not isinstance(count, Integral) or count < 0:
            raise DataError(f"The count of questions is a whole number; got {count!r:.80}.")
        return self._questioner.next(count, self._given())

    def answer(self, text: str, intent: str | None, *, edited: str | None = None) -> None:
        """Say that the line `text` is of `intent`, old or new, or is "oos".

        It becomes an example, as `edited` if that is given, and with long numbers and e-mail
        addresses masked. A second answer to a line replaces the first.
        """
        self._record([Answer.of(text, intent, edited)])

    def answer_all(self, texts: Iterable[str], intent: str | None) -> None:
        """`answer` for each of `texts`, as one step for `undo`."""
        self._record([Answer.of(text, intent) for text in texts])

    def skip(self, text: str) -> None:
        """Ask no more about this line. Nothing of it is written down."""
        self._record([Answer("", "", Answer.of(text, None).question)])

    def undo(self) -> list[Question]:
        """Take back the last step, also one of an earlier run, and give its questions again."""
        with self._answering:
            last = [self.last.question] if self.last else []
            questions, earlier = self._undone[-1] if self._undone else (last, [])
            taken = self._answers.change(questions, earlier) if questions else []
            del self._undone[-1:]
        rows, _ = self._questioner.placed(taken)
        return self._questioner.about(rows.tolist(), self._given())

    @property
    def can_undo(self) -> bool:
        return bool(self._undone or self.last)

    @property
    def answers(self) -> list[tuple[str, str]]:
        """Each answer's example and intent, in the order given."""
        return [(answer.text, answer.intent) for answer in self._given() if answer.intent]

    @property
    def last(self) -> Answer | None:
        """The latest answer or skip, as it was kept."""
        with self._answering:
            return self._answers.last()

    def answers_to(self, texts: Iterable[str]) -> list[str | None]:
        given = {answer.question: answer.intent for answer in self._given()}
        return [given.get(question_id(text)) or None for text in texts]

    @property
    def intents(self) -> list[str]:
        """The detector's, and those that answers have named."""
        named = (answer.intent for answer in self._given() if answer.intent and answer.in_scope)
        return sorted({*self._original.intents, *named})

    @cached_property
    def groups(self) -> list[Group]:
        """Crowds of lines that may be intents which the bot lacks, rejected or accepted."""
        with one_blas_thread():
            crowds = Crowds(self._before)
            members = crowds.rejected.groups + crowds.hidden
        sizes = (round(self._lines.weights[rows].sum()) for rows in members)
        groups = map(lambda group, size: replace(group, size=size), crowds.groups(members), sizes)
        return sorted(groups, key=lambda group: -group.size)

    @property
    @one_blas_thread()
    def settled(self) -> bool:
        """Whether more answers have stopped paying: the last ones changed almost no other line."""
        return self._questioner.has_settled(self._given())

    @property
    def detector(self) -> Detector:
        """The detector that has learned the traffic and every answer."""
        return self.outcome.detector

    @property
    @one_blas_thread()
    def outcome(self) -> Outcome:
        """That detector, what it changes, and estimates of its errors."""
        with self._learning_now:
            answers = [answer for answer in self._given() if answer.intent]
            if not self._latest or self._latest[0] != answers:
                self._latest = answers, self._outcome_of(answers)
            return self._latest[1]

    def _outcome_of(self, answers: list[Answer]) -> Outcome:
        learned = self._learning.learn(answers) if answers else self._unaided
        model, lines, survey = learned.model, self._lines, self._before
        rows, given = self._questioner.placed(answers)
        before = now = None
        if len(rows) >= FEWEST_ANSWERS:
            model, before, now = settle(learned, self._unaided.levels, lines, survey, rows, given)

        def changes() -> dict[str, Change]:
            verdicts = Detector(self._learning.remembering(model)).check_many(lines.texts)
            return changes_among(lines, survey.verdicts, verdicts)

        return Outcome(Detector(model), len(answers), before, now, changes)

    def _given(self) -> list[Answer]:
        with self._answering:
            return self._answers.all()

    def _record(self, answers: Sequence[Answer]) -> None:
        intents = self.intents
        distinct = {a.question: a._replace(intent=known_as(a.intent, intents)) for a in answers}
        with self._answering:
            self._undone.append(([*distinct], self._answers.change(distinct, distinct.values())))
