"""The habits of an app that has documents. Its passages are no requests, but they invite some.

People ask about a page in any manner: as they would ask a business, a chatbot or a search box. A
task, such as a poem or a program, is invited where the documents themselves speak of it.
"""

import re

import numpy as np

from offscope.data.documents.records import Documents
from offscope.data.documents.sentences import sentences
from offscope.data.text import normalize
from offscope.data.training_set import TrainingSet
from offscope.reading.forms import FORMS
from offscope.reading.habits import Habits, allowance, likeliest_task
from offscope.reading.roles import TASKS, Role
from offscope.reading.tagger import Tagger
from offscope.support.arrays import Floats

_SENTENCES_READ = 300
_SURE_TASK = 6.0  # a logit
GENERAL = 0.5
_IDENTIFIER = re.compile(
    r"[a-z]_[a-z]|\w\(\)|\b[a-z]+[A-Z][a-z]+[A-Z(]| --[a-z]|\b(API|CLI|SDK)s?\b"
)
_TECHNICAL = (
    0.1  # of the passages. Ray's and IBM Cloud's have over twice that, the other apps' none
)


def habits_with_documents(data: TrainingSet, shares: Floats, tagger: Tagger) -> Habits:
    """As `Habits.fit`, which the owner's own intents keep."""
    assert data.documents
    count = len(data.intents)
    roles, forms = np.zeros((count, len(Role)), np.float32), np.zeros((count, len(FORMS)))
    roles[:, [Role.GENERAL, Role.SERVICE]] = forms[:, :2] = GENERAL, 1 - GENERAL
    asked = [text for text, late in zip(data.texts, data.follow_up, strict=True) if not late]
    tasks = np.tile(_invited(data.documents, asked, tagger), (count, 1))
    habits = Habits(roles, forms, tasks, np.zeros(count, bool), np.zeros(count, bool))
    if len(own := data.own_intents):
        examples, rows = data.only(own)
        theirs = Habits.fit(examples, shares[rows], tagger)
        for name, array in theirs.state().arrays.items():
            getattr(habits, name)[own] = array
    return habits


def _invited(documents: Documents, asked: list[str], tagger: Tagger) -> Floats:
    """`Habits.tasks`, from what says what the app does: its prompt, tools, FAQ and examples."""
    telling = [passage.text for passage in documents.passages if passage.kind != "prose"]
    said = [normalize(sentence) for text in telling for sentence in sentences(text)]
    in_use = np.full(len(TASKS), -_SURE_TASK, np.float32)
    for texts in filter(None, (said, asked)):
        logits = likeliest_task(tagger.tag(texts[:: 1 + len(texts) // _SENTENCES_READ])[0])
        in_use = np.maximum(in_use, np.quantile(logits, 0.97, axis=0))
    if _is_about_programs(documents):
        in_use[TASKS.index("code")] = _SURE_TASK
    return allowance(in_use)


def _is_about_programs(documents: Documents) -> bool:
    """A tool's description is full of identifiers too, but its users never see them."""
    prose = [passage.text for passage in documents.passages if passage.kind == "prose"]
    return sum(bool(_IDENTIFIER.search(text)) for text in prose) > _TECHNICAL * len(prose)
