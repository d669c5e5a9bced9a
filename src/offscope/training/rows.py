"""From the owner's examples to the training set."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from offscope.data.documents.records import Documents
from offscope.data.examples import UNLABELLED, Example
from offscope.data.text import clip, normalize
from offscope.data.training_set import FOLDS, TrainingSet, follow_ups
from offscope.encoders.language import is_english
from offscope.errors import DataError
from offscope.reading.cleaning import Cleaner
from offscope.reading.spelling import Speller
from offscope.training.folds import assign_folds
from offscope.training.privacy import one_line_a_person


def cleaner_for(examples: Sequence[Example], documents: Documents | None = None) -> Cleaner:
    cleaner = Cleaner.fit([example.text for example in examples])
    if not documents:
        return cleaner
    texts = [normalize(p.text) for p in documents.passages] + [normalize(e.text) for e in examples]
    headings = sorted({normalize(passage.heading) for passage in documents.passages})
    return replace(cleaner, speller=Speller.fit(texts + headings, is_english(sorted(set(texts)))))


def build_training_set(
    examples: Sequence[Example],
    logs: Sequence[str] = (),
    seed: int = 0,
    cleaner: Cleaner | None = None,
    folded: bool = True,
    documents: Documents | None = None,
) -> TrainingSet:
    """Unless `folded`, rows are dealt into folds with no care for twins: hold none out."""
    clean = (cleaner or cleaner_for(examples, documents)).clean
    rows: dict[tuple[str, str], tuple[bool, Example]] = {}
    negatives = set()
    marked = zip(follow_ups(examples), examples, strict=True)
    for follows, example in sorted(marked, key=lambda m: (m[0], m[1].text, m[1].dialogue or "")):
        if not (text := clean(example.text)):
            continue
        if example.intent is not None:
            rows.setdefault((example.intent, text), (follows, example))
        elif not follows:  # "yes" in an off-topic dialogue is not itself off topic
            negatives.add(text)
    # A negative overrules an example: adding one is how an owner mends a mistake.
    rows = {key: row for key, row in rows.items() if key[1] not in negatives} or (
        {} if documents else rows
    )
    if not (rows or documents):
        raise DataError("There are no in-scope examples to learn from.")

    keys = sorted(rows)
    texts = [text for _, text in keys]
    intents = sorted({intent for intent, _ in keys})
    groups = np.searchsorted(np.array(intents, object), [intent for intent, _ in keys])
    if documents:  # the method finds the topic of each unlabelled text
        intents = sorted(set(intents) - {UNLABELLED} | {*documents.topics})
    index = {intent: number for number, intent in enumerate(intents)}
    labels = np.array([index.get(intent, 0) for intent, _ in keys], int)
    originals = [rows[key][1] for key in keys]
    return TrainingSet(
        texts=texts,
        labels=labels,
        intents=intents,
        follow_up=np.array([rows[key][0] for key in keys], bool),
        folds=assign_folds(texts, groups, [e.dialogue for e in originals], FOLDS, seed)
        if folded
        else np.arange(len(texts)) % FOLDS,
        originals=originals,
        negatives=sorted(negatives),
        logs=one_line_a_person(sorted({clip(clean(line)) for line in logs} - {""}), texts)
        if logs
        else [],
        documents=documents,
    )
