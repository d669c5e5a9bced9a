"""From the owner's examples to the training set."""

from collections.abc import Sequence

import numpy as np

from offscope.data.examples import Example
from offscope.data.text import clip
from offscope.data.training_set import FOLDS, TrainingSet, follow_ups
from offscope.errors import DataError
from offscope.reading.cleaning import Cleaner
from offscope.training.folds import assign_folds
from offscope.training.privacy import one_line_a_person


def cleaner_for(examples: Sequence[Example]) -> Cleaner:
    return Cleaner.fit([example.text for example in examples])


def build_training_set(
    examples: Sequence[Example],
    logs: Sequence[str] = (),
    seed: int = 0,
    cleaner: Cleaner | None = None,
    folded: bool = True,
) -> TrainingSet:
    """Unless `folded`, rows are dealt into folds with no care for twins: hold none out."""
    clean = (cleaner or cleaner_for(examples)).clean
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
    rows = {key: row for key, row in rows.items() if key[1] not in negatives} or rows
    if not rows:
        raise DataError("There are no in-scope examples to learn from.")

    keys = sorted(rows)
    texts = [text for _, text in keys]
    intents = sorted({intent for intent, _ in keys})
    index = {intent: number for number, intent in enumerate(intents)}
    labels = np.array([index[intent] for intent, _ in keys])
    originals = [rows[key][1] for key in keys]
    return TrainingSet(
        texts=texts,
        labels=labels,
        intents=intents,
        follow_up=np.array([rows[key][0] for key in keys]),
        folds=assign_folds(texts, labels, [e.dialogue for e in originals], FOLDS, seed)
        if folded
        else np.arange(len(texts)) % FOLDS,
        originals=originals,
        negatives=sorted(negatives),
        logs=one_line_a_person(sorted({clip(clean(line)) for line in logs} - {""}), texts)
        if logs
        else [],
    )
