"""The lookup table, taught from documents."""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from offscope.data.examples import Example
from offscope.data.samples import sample_phrases
from offscope.data.text import join_words, normalize, split_words
from offscope.data.training_set import TrainingSet
from offscope.encoders.sentence import RememberingEncoder, SentenceEncoder
from offscope.methods.documents import Documented
from offscope.methods.documents.library import as_read
from offscope.methods.fast.lexicon import Lexicon
from offscope.methods.fast.method import Fast, Teacher, students_of
from offscope.methods.protocol import Fit, HeldOut, Materials, Scorer, Scores
from offscope.support.arrays import Ints
from offscope.support.state import State

# The student learns scores like `kernel`'s, where the weak end and the middle lie about so.
_WEAK_END, _PER_LEVEL = 0.55, 0.25
_QUESTIONS_A_PASSAGE, _FEWEST_QUESTIONS, _MOST_QUESTIONS = 3, 2000, 30_000
_UNRELATED = 2000


class FastDocumented(Fast):
    """`_documented` is the teacher's state, less its encoder: `refit` starts from it."""

    variant = "documents"
    _documented: State

    @classmethod
    def fit(cls, materials: Materials) -> Fit:
        return cls._taught_by(Documented.fit(materials), materials)

    def refit(self, materials: Materials) -> Fit:
        assert self._teacher.encoder
        encoder = SentenceEncoder.named(self._teacher.encoder)
        teacher = Documented.restore(self._documented, encoder)
        # The model's own vectors are the table's, which mean nothing to the teacher.
        return self._taught_by(teacher.refit(replace(materials, vectors={})), materials)

    @classmethod
    def _taught_by(cls, fit: Fit, materials: Materials) -> Fit:
        from offscope.methods.fast.teaching import Course

        teacher, data, seed = fit.method, materials.data, materials.settings.seed
        assert isinstance(teacher, Documented)
        assert data.documents
        assert fit.labels is not None
        encoder = RememberingEncoder(teacher.encoder)
        written = replace(data, texts=[*data.texts, *map(as_read, data.documents.passages)])
        lexicon = Lexicon.fit(written, encoder.whole_words())
        course = Course(
            _with_questions(replace(data, labels=fit.labels), seed), lexicon, encoder, seed
        )

        def student(score: Scorer, without: Ints | tuple[()] = ()) -> Fast:
            table = course.teach(lambda texts: _like_kernel(score(texts)), without)
            made = cls(lexicon, Teacher(encoder.name, None), *table)
            made._documented = teacher.state_without_encoder()
            return made

        method, texts = student(teacher.score), data.texts + data.negatives
        folds = (HeldOut(rows, student(blind, rows).score) for rows, blind in fit.held_out)
        vectors = method.score([*texts, "?"]).vectors[:-1]  # there may be no texts
        return replace(fit, method=method, held_out=students_of(folds), vectors=vectors)

    def score(self, texts: Sequence[str]) -> Scores:
        intents, scope, vectors = super().score(texts)
        return Scores((intents - _WEAK_END) / _PER_LEVEL, (scope - _WEAK_END) / _PER_LEVEL, vectors)

    def state(self) -> State:
        state = super().state()
        return replace(state, parts={**state.parts, "documented": self._documented})

    @classmethod
    def restore(cls, state: State) -> Self:
        method = super().restore(state)
        method._documented = state.parts["documented"]
        return method


def _like_kernel(scores: Scores) -> Scores:
    intents = _WEAK_END + _PER_LEVEL * scores.intents
    return Scores(intents, intents.max(axis=1), scores.vectors)


def _with_questions(data: TrainingSet, seed: int) -> TrainingSet:
    """With made-up questions: a few words of a passage, often after the start of a sample request.

    Sample requests stand as they are among the log lines, which only the teacher labels.
    """
    assert data.documents
    passages, chance = data.documents.passages, random.Random(seed)
    numbers = {intent: number for number, intent in enumerate(data.intents)}
    requests = sample_phrases("general", "service", most=_UNRELATED // 2)
    count = np.clip(_QUESTIONS_A_PASSAGE * len(passages), _FEWEST_QUESTIONS, _MOST_QUESTIONS)
    texts, labels = [], []
    for passage in (passages[number * len(passages) // count] for number in range(count)):
        words = split_words(normalize(passage.heading if chance.random() < 0.1 else passage.text))
        size = chance.randint(2, 12)
        start = chance.randint(0, max(len(words) - size, 0))
        opening = split_words(chance.choice(requests))[: chance.choice((0, 2, 3, 4))]
        texts.append(normalize(join_words(opening + words[start : start + size])) or "?")
        labels.append(numbers[passage.topic])
    return replace(
        data,
        texts=data.texts + texts,
        labels=np.append(data.labels, labels),
        follow_up=np.pad(data.follow_up, (0, len(texts))),
        folds=np.pad(data.folds, (0, len(texts)), constant_values=-1),
        originals=data.originals + [Example(text, None) for text in texts],
        logs=data.logs + requests,
    )
