"""The habits of an app that has documents. Its passages are no requests, but they invite some.

People ask about a page as they would ask a business or a chatbot. Tools make it more of a business,
and a programmer's manual more of a chatbot. A task, such as a poem or a program, is invited only
where the app says that it does such things, or its examples ask for them.
"""

import re

import numpy as np

from offscope.data.documents.records import Documents
from offscope.data.documents.sentences import sentences
from offscope.data.text import normalize
from offscope.data.training_set import TrainingSet
from offscope.reading.forms import FORMS, Forms
from offscope.reading.habits import Habits, allowance, likeliest_task
from offscope.reading.roles import TASKS, Role
from offscope.reading.tagger import Tagger
from offscope.support.arrays import Floats

# The share of an app's questions that are put as to a general chatbot. On the validation rows of
# Ray, a half cost 4 points of false rejections; on the airline's, 2 points of catches.
_GENERAL_WITH_TOOLS, _GENERAL, _GENERAL_FOR_PROGRAMS = 0.25, 0.5, 0.75
_TEXTS_READ = 300
_SURE_TASK = 6.0  # a logit
_PROGRAMMERS_TASKS = [TASKS.index("code"), TASKS.index("homework")]  # an error reads like a sum
_IDENTIFIER = re.compile(r"[a-z]_[a-z]|\w\(\)|\b[a-z]+[A-Z][a-z]+[A-Z(]| --[a-z]|\b(API|CLI|SDK)")
_TECHNICAL = 0.05  # of the passages. Ray's have 0.36, IBM Cloud's 0.12, and other apps' up to 0.01


def habits_with_documents(
    data: TrainingSet, vectors: Floats, forms: Forms, tagger: Tagger
) -> Habits:
    """As `Habits.fit`, which the owner's own intents keep."""
    assert data.documents
    in_use, general = _tasks_in_use(data.documents, data, tagger), _GENERAL
    if _is_about_programs(data.documents):
        in_use[_PROGRAMMERS_TASKS], general = _SURE_TASK, _GENERAL_FOR_PROGRAMS
    elif any(passage.kind == "tool" for passage in data.documents.passages):
        general = _GENERAL_WITH_TOOLS
    count = len(data.intents)
    roles, shares = np.zeros((count, len(Role)), np.float32), np.zeros((count, len(FORMS)))
    roles[:, [Role.GENERAL, Role.SERVICE]] = shares[:, :2] = general, 1 - general
    tasks = np.tile(allowance(in_use), (count, 1))
    centres = np.zeros((count, len(forms.weights)), np.float32)
    gives_values, says_yes_or_no = np.zeros((2, count), bool)
    habits = Habits(
        roles, shares, tasks, gives_values, says_yes_or_no, centres, np.zeros(count, np.float32)
    )
    if len(own := data.own_intents):
        examples, rows = data.only(own)
        theirs = Habits.fit(examples, vectors[rows], forms, tagger)
        for name, array in theirs.state().arrays.items():
            getattr(habits, name)[own] = array
    return habits


def _tasks_in_use(documents: Documents, data: TrainingSet, tagger: Tagger) -> Floats:
    """The logit that each task has where it is asked for."""

    def highest(texts: list[str], share: float) -> Floats:
        if not texts:
            return np.full(len(TASKS), -_SURE_TASK)
        logits = tagger.tag(texts[:: 1 + len(texts) // _TEXTS_READ])[0]
        return np.quantile(likeliest_task(logits), share, axis=0)

    asked = [text for text, late in zip(data.texts, data.follow_up, strict=True) if not late]
    asked += [normalize(p.text) for p in documents.passages if p.kind == "question"]
    offers = [p.text for p in documents.passages if p.kind in ("prompt", "tool")]
    offered = highest([normalize(one) for text in offers for one in sentences(text)], 0.97)
    # The tagger knows requests. Of other text, only what it is sure of counts.
    return np.maximum(highest(asked, 0.97), np.where(offered > 1, offered, -_SURE_TASK))


def _is_about_programs(documents: Documents) -> bool:
    """A tool's description is full of identifiers too, but its users never see them."""
    prose = [passage.text for passage in documents.passages if passage.kind == "prose"]
    return sum(bool(_IDENTIFIER.search(text)) for text in prose) > _TECHNICAL * len(prose)
