"""What was read from the owner's files, and what is likely wrong with it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from offscope.data.checks import conflicts, describe_conflict, thin_intents
from offscope.data.examples import Example
from offscope.data.text import clip, normalize
from offscope.methods.settings import Settings
from offscope.support.progress import track

_WRONG_BY = 0.4  # how far another intent's held-out score must beat the label's
_LOOKS_IN_SCOPE = 0.25  # the share of held-out examples that a suspect negative outscores
_OVERLAPS = 10


@dataclass(frozen=True)
class Suspect:
    """A row whose label the other rows do not bear out."""

    text: str
    source: str
    label: str | None
    looks_like: str


@dataclass(frozen=True)
class Overlap:
    """`distance` is relative to that of a typical pair of intents, which is 1."""

    first: str
    second: str
    distance: float


@dataclass(frozen=True)
class Inspection:
    """`examples` leaves out the negatives, which `out_of_scope` counts."""

    examples: int
    intents: int
    out_of_scope: int
    repeats: int
    by_intent: dict[str, int]
    thin_intents: list[str]
    conflicts: list[str]
    encoder: str | None = None
    wrong_labels: list[Suspect] = field(default_factory=list)
    negatives_in_scope: list[Suspect] = field(default_factory=list)
    overlaps: list[Overlap] = field(default_factory=list)
    topic_tree: str = ""


def count_examples(examples: Sequence[Example]) -> Inspection:
    """The part of `inspect_examples` that needs no model."""
    by_intent = Counter(e.intent for e in examples if e.intent is not None)
    return Inspection(
        examples=by_intent.total(),
        intents=len(by_intent),
        out_of_scope=len(examples) - by_intent.total(),
        repeats=len(examples) - len({(normalize(e.text), e.intent) for e in examples}),
        by_intent=dict(sorted(by_intent.items())),
        thin_intents=thin_intents(examples),
        conflicts=list(map(describe_conflict, conflicts(examples))),
    )


def inspect_examples(examples: Sequence[Example], encoder: str | None = None) -> Inspection:
    """Counts, and the rows and intents that a model trained on the rest finds odd."""
    from offscope.methods import METHODS, method_named
    from offscope.methods.protocol import Materials
    from offscope.training.rows import build_training_set

    data = build_training_set([e for e in examples if e.intent is not None]).clipped()
    materials = Materials(replace(data, enough=len(data.texts)), Settings(encoder=encoder))
    fit = method_named(materials.settings.method).fit(materials)

    wrong, held_out_scope = [], []
    for rows, score in track(fit.held_out, "Checking the labels"):
        scores = score([data.texts[row] for row in rows])
        held_out_scope += scores.scope.tolist()
        for row, intents in zip(rows, scores.intents, strict=True):
            margin = intents.max() - intents[data.labels[row]]
            if margin > _WRONG_BY and not data.follow_up[row]:
                wrong.append((-margin, row, data.intents[intents.argmax()]))
    wrong_labels = [_suspect(data.originals[row], intent) for _, row, intent in sorted(wrong)]

    suspects = []
    negatives = [e for e in examples if e.intent is None]
    if negatives and held_out_scope:
        scores = fit.method.score([clip(normalize(e.text)) for e in negatives])
        bar = np.quantile(held_out_scope, _LOOKS_IN_SCOPE)
        suspects = [
            _suspect(negatives[row], data.intents[scores.intents[row].argmax()])
            for row in np.argsort(-scores.scope)
            if scores.scope[row] > bar
        ]

    relating = (kind for kind in map(method_named, METHODS) if kind.abilities.relates_intents)
    tree = next(relating).intent_tree(data)
    return replace(
        count_examples(examples),
        encoder=materials.encoder.name,
        wrong_labels=wrong_labels,
        negatives_in_scope=suspects,
        overlaps=[Overlap(*pair) for pair in tree.closest_pairs(_OVERLAPS)],
        topic_tree=tree.draw(),
    )


def _suspect(example: Example, looks_like: str) -> Suspect:
    return Suspect(example.text, example.source, example.intent, looks_like)
