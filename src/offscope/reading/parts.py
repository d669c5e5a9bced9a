"""A message of several clauses: which of them make up its request, and whether one is another.

Asides are left out, and the rest is read as one text. No clause counts against a message merely
for not looking in scope: it must look like a request of its own.
"""

from collections.abc import Sequence
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from offscope.data.text import MAX_PART_LENGTH, normalize
from offscope.reading.evidence import Evidence
from offscope.reading.forms import Forms
from offscope.reading.grammar import is_negated, is_quoted
from offscope.reading.judges import Judge, ceiling
from offscope.reading.levels import squash, squash_all
from offscope.reading.openings import asks_outright
from offscope.reading.roles import REQUESTS, ROLE_COLUMNS, Role
from offscope.reading.small_talk import is_courteous
from offscope.reading.tagger import FULL_STOP, Clause
from offscope.support.arrays import Floats, Ints, softmax

KEEP, DROP, VETO = range(3)  # the columns of `Judges.parts`

_MANY = 12  # clauses; more make any one of them no less likely to be another request
_PLAINLY_MEANT = 0.3  # a level. At 0, one in 70 of BANKING77's negated messages loses its intent
_SURELY = 2 / 3  # as a chance


class Parts(NamedTuple):
    """A message's clauses, with the evidence on each.

    `whole` is their level as one text, if a method can read so much. It falls with an aside or
    another request, and rises where a cut was wrong.
    """

    clauses: list[Clause]
    found: Evidence
    whole: float | None


class Weighed(NamedTuple):
    """Attributes:
    kept: The clauses that make up the request.
    request: Those as one text, or None if a method could not read so much.
    weakest: The clause that is most like another request.
    ceiling: The highest level that it leaves the message.
    """

    kept: Ints
    request: str | None
    weakest: int
    ceiling: float


def without_acknowledgements(clauses: list[Clause]) -> list[Clause]:
    """A yes, a no or a thank-you is not the request of a message that says anything else.

    That holds on a bot with intents for them too, where they would score well.
    """
    roles = softmax(np.array([clause.logits[ROLE_COLUMNS] for clause in clauses]))
    says_more = roles[:, [Role.COURTESY, Role.YES, Role.NO]].sum(axis=1) < _SURELY
    # The tagger can take an opening that it does not know for a greeting.
    says_more |= [not is_courteous(clause.text) for clause in clauses]
    return list(compress(clauses, says_more)) or clauses


def weigh(text: str, parts: Parts, forms: Forms, judge: Judge, by_score: bool = True) -> Weighed:
    """Unless `by_score`, a clause is another request only if it is plainly one for a chatbot."""
    clauses, found, _ = parts
    if len(clauses) == 1:
        return Weighed(np.zeros(1, int), clauses[0].text, 0, np.inf)
    logits = judge.logits(part_evidence(text, parts, forms))
    to_keep = np.logaddexp(logits[:, KEEP], logits[:, VETO]) - logits[:, DROP]
    kept = np.flatnonzero(to_keep >= min(0, to_keep.max()))
    meant = kept[found.roles[kept, Role.DENIALS] < _SURELY]
    if (found.roles[meant][:, REQUESTS].sum(axis=1) > 0.5).any():
        kept = meant
    to_veto = logits[:, VETO] - np.logaddexp(logits[:, KEEP], logits[:, DROP])
    ceilings = np.maximum(found.levels, ceiling(-to_veto))
    if not by_score:
        ceilings[found.roles[:, Role.GENERAL] < _SURELY] = np.inf
    weakest = int(kept[ceilings[kept].argmin()])
    return Weighed(kept, as_one(text, clauses, kept.tolist()), weakest, float(ceilings[weakest]))


def correction(parts: Parts, kept: Ints, intent: int) -> int | None:
    """The clause that says what is meant, if `intent` comes from a negated one before it."""
    clauses, found, _ = parts
    named = [number for number in kept.tolist() if found.best[number] == intent]
    if not named or not all(is_negated(clauses[number].text) for number in named):
        return None
    later = [n for n in kept.tolist() if n > named[-1] and found.levels[n] > _PLAINLY_MEANT]
    return max(later, key=found.levels.__getitem__, default=None)


def part_evidence(text: str, parts: Parts, forms: Forms) -> Floats:
    """Each clause's own evidence, its place, and how it compares with the best of the others."""
    clauses, found, whole = parts
    count, levels, asks = (
        len(clauses),
        squash_all(found.levels),
        found.roles[:, REQUESTS].sum(axis=1),
    )
    second, first = np.argsort(levels + asks, kind="stable")[-2:]
    other = np.where(np.arange(count) == first, second, first)
    cuts = np.array([*(clause.cut for clause in clauses), FULL_STOP]) / FULL_STOP
    joined = np.array([*(clause.joined for clause in clauses), False])
    negated = np.array([is_negated(clause.text) for clause in clauses])
    # A story or a signature runs on for several clauses.
    told = np.pad(found.roles[:, [Role.BACKGROUND, Role.BOILERPLATE]], ((1, 1), (0, 0)))
    return np.column_stack(
        [
            found.columns,
            levels,
            [asks_outright(clause.text) for clause in clauses],
            [is_quoted(text, (clause.start + clause.end) // 2) for clause in clauses],
            negated,
            negated[other],
            told[:-2],
            told[2:],
            levels[other],
            asks[other],
            np.full(count, 0 if whole is None else squash(whole) - levels.max()),
            np.full(count, whole is None),
            found.roles[other, Role.DENIALS],
            forms.relatedness(np.vecdot(found.vectors, found.vectors[other])),
            found.best == found.best[other],
            np.log([len(clause.text) for clause in clauses]) / 3 - 1,
            np.arange(count) == 0,
            np.arange(count) == count - 1,
            np.minimum(cuts[:-1], 1),
            np.minimum(cuts[1:], 1),
            joined[:-1],
            joined[1:],
            np.full(count, np.log(min(count, _MANY) / 2) / 2),
        ]
    )


def as_one(text: str, clauses: list[Clause], kept: Sequence[int]) -> str | None:
    """Neighbours stay joined as they were typed."""
    joined = text[clauses[kept[0]].start : clauses[kept[0]].end]
    for before, clause in pairwise(clauses[number] for number in kept):
        follows = clause.number == before.number + 1
        joined += text[before.end : clause.end] if follows else f". {clause.text}"
    return normalize(joined) if len(joined) <= MAX_PART_LENGTH else None
