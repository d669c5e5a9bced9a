"""Which lines to ask about, and what to show with each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.special import expit

from offscope.data.examples import Turn
from offscope.discovery.survey import Survey
from offscope.review.answers import Answer
from offscope.review.beliefs import Beliefs, Prior
from offscope.review.likeness import kernel_beyond
from offscope.review.lines import Lines
from offscope.review.masking import mask
from offscope.support.arrays import Bools, Floats, Ints

_SUGGESTED, _SIMILAR_SHOWN = 5, 3
_ALIKE = 0.25  # the correlation from which one line's answer says something of another's
_TWIN = 0.6  # and from which it is the same question: whoever skips one would skip both
_MOST_EXAMPLES = 1500
_RIDGE = 0.1
# Answers have stopped paying once this many have changed the belief about less than this share of
# the lines. Each changes its own line half the time, so on 600 lines that is about the share.
_LATELY, _WORTHWHILE = 20, 0.015


@dataclass(frozen=True)
class Question:
    """Attributes:
    text: The line, as it was given.
    masked: What it would be kept as.
    history: The last turns before it, where the traffic has them.
    count: How often it was sent.
    stands_for: That, and about how many unanswered lines are so like it that its answer moves them.
    similar: A few of those.
    suggestions: The likeliest intents if it is in scope, best first.
    """

    text: str
    masked: str
    history: tuple[Turn, ...]
    count: int
    stands_for: int
    similar: list[str]
    suggestions: list[str]


class Questioner:
    """Holds no answers: what it asks follows from those that it is given."""

    def __init__(self, lines: Lines, survey: Survey, levels: Floats) -> None:
        """`levels` are those that the lines would have as new messages."""
        self._lines, self._survey = lines, survey
        self._rows = {key: row for row, key in enumerate(lines.ids)}
        texts, _, vectors = survey.examples(_MOST_EXAMPLES)
        vectors = np.vstack([vectors, survey.vectors])
        self._kernel = kernel_beyond(texts + survey.texts, vectors, len(texts))
        self._prior = Prior(levels, self._kernel)

    def placed(self, answers: Sequence[Answer]) -> tuple[Ints, list[Answer]]:
        """Those of `answers` that are to lines of the sample, after their rows."""
        found = [answer for answer in answers if answer.question in self._rows]
        return np.array([self._rows[answer.question] for answer in found], int), found

    def beliefs(self, answers: Sequence[Answer]) -> Beliefs:
        """A line that the model was trained on counts as answered."""
        rows, given = self.placed([answer for answer in answers if answer.intent])
        beliefs = self._prior.given(rows, np.array([answer.in_scope for answer in given], bool))
        for row, in_scope in self._survey.labelled.items():
            beliefs.chances[row] = beliefs.chances[row] if row in rows else in_scope
        return beliefs

    def unasked(self, answers: Sequence[Answer]) -> Bools:
        found = self._survey.stands_alone.copy()
        found[self.placed(answers)[0]] = found[list(self._survey.labelled)] = False
        return found

    def _like_skipped(self, answers: Sequence[Answer]) -> Bools:
        rows, _ = self.placed([answer for answer in answers if not answer.intent])
        return self._likeness(rows).max(axis=0, initial=0) >= _TWIN

    def _likeness(self, rows: Sequence[int] | Ints) -> Floats:
        """(rows, lines), as correlations."""
        deviations = np.sqrt(np.maximum(self._kernel.diagonal(), 1e-6))
        return self._kernel[rows] / deviations / deviations[rows, None]

    def next(self, count: int, answers: Sequence[Answer]) -> list[Question]:
        weights = self._lines.weights * self._survey.stands_alone
        askable = self.unasked(answers) & ~self._like_skipped(answers)
        rows = self.beliefs(answers).most_telling(count, askable, weights)
        return self.about(rows, answers)

    def has_settled(self, answers: Sequence[Answer]) -> bool:
        given = [answer for answer in answers if answer.intent]
        if len(given) < 2 * _LATELY:
            return False
        earlier, now = (self.beliefs(some).chances >= 0.5 for some in (given[:-_LATELY], given))
        weights = self._lines.weights * self._survey.stands_alone
        return bool(weights @ (earlier != now) < _WORTHWHILE * weights.sum())

    def about(self, rows: Sequence[int], answers: Sequence[Answer]) -> list[Question]:
        lines, unasked = self._lines, self.unasked(answers)
        questions = []
        for row, suggestions in zip(rows, self._suggestions(rows, answers), strict=True):
            likeness = self._likeness([row])[0] * unasked
            likeness[row] = 0
            alike = np.argsort(-likeness, kind="stable")[: np.sum(likeness >= _ALIKE)]
            text, count = lines.messages[row].text, lines.messages[row].count
            similar = [lines.messages[other].text for other in alike[:_SIMILAR_SHOWN]]
            stands_for = count + round(lines.weights[alike].sum())
            history = lines.histories[row]
            questions.append(
                Question(text, mask(text), history, count, stands_for, similar, suggestions)
            )
        return questions

    def _suggestions(self, rows: Sequence[int], answers: Sequence[Answer]) -> list[list[str]]:
        """The model's own ranking, and a regression on where the answers have differed from it."""
        survey = self._survey
        answered, given = self.placed([a for a in answers if a.intent and a.in_scope])
        intents = list(dict.fromkeys([*survey.intents, *(answer.intent for answer in given)]))

        def guesses(of: Sequence[int] | Ints) -> Floats:
            shares = expit(survey.levels[of, None]) * np.exp(-2 * survey.gaps[of])
            return np.pad(shares, ((0, 0), (0, len(intents) - len(survey.intents))))

        scores = guesses(rows)
        if given:
            truths = np.array([[answer.intent == name for name in intents] for answer in given])
            among = self._kernel[np.ix_(answered, answered)] + _RIDGE * np.eye(len(given))
            dual = linalg.solve(among, truths - guesses(answered), assume_a="pos")
            scores += self._kernel[list(rows)][:, answered] @ dual
        ranked = np.argsort(-scores, axis=1, kind="stable")[:, :_SUGGESTED]
        return [[intents[number] for number in numbers] for numbers in ranked]
