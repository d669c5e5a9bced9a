"""Judge a turn in its conversation.

At each point a conversation has a subject: the last request that stood alone, or what the bot has
since asked about. A turn's level lies between its own and the subject's, as far as it leans on it.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from offscope.reading.forms import Forms
from offscope.reading.judges import Judge
from offscope.reading.levels import blend, squash_all
from offscope.reading.roles import ANSWERS, LEANING, BotRole, Role
from offscope.reading.turns import CLEAR_LEVEL, BotTurn, Seen, Standing, UserTurn
from offscope.support.arrays import Floats

_LOOK_BACK = 12  # turns
_TAKEN_UP_AGAIN = 0.15  # in relatedness: how much closer than the latest an older subject must be
# One near miss would cost every follow-up, so a subject near the line is lifted by up to this.
_DOUBT = 0.3


class Followed(NamedTuple):
    """Where a conversation's last turn stands, and whether it leans on an earlier one."""

    standing: Standing
    leans: bool


def follow(turns: Sequence[Seen], forms: Forms, judge: Judge) -> Followed:
    """The last of `turns` is the user's."""
    evidence, related = turn_evidence(turns, forms)
    chances = iter(zip(expit(judge.logits(evidence)[:, 0]).tolist(), related, strict=True))
    subject: Standing | None = None
    requests: dict[int, Standing] = {}  # by turn
    for now, turn in enumerate(turns):
        if isinstance(turn, BotTurn):
            subject = _after_the_bot(turn, subject, turns[now - 1] if now else None)
            continue
        share, closeness = next(chances)
        before = turns[now - 1] if now else None
        if subject is None and isinstance(before, BotTurn) and _replies(turn, before):
            subject = _opened_by(before)
        standing, leans = turn.alone, bool(subject and turn.may_lean and share > 0.5)
        if subject and subject.level < 0 and _names_its_own(turn, 0):
            leans = False  # someone who was turned away has come back to business
        elif subject and turn.may_lean:
            earlier = (
                subject
                if _is_question(turns[now - 1])
                else _leaned_on(turn, subject, requests, closeness)
            )
            intent = earlier.intent if leans and not _names_its_own(turn) else standing.intent
            standing = Standing(blend(standing.level, earlier.level, share), intent)
            if leans:  # a run of follow-ups must not wear its subject down
                own = turn.alone.level if _names_its_own(turn) else earlier.level
                subject = Standing(max(own, earlier.level), intent)
                standing = (
                    standing if turn.answer is None else Standing(standing.level, turn.answer)
                )
        if turn.has_subject and not leans and (turn.answer is None or subject is None):
            nearness = max(0, 1 - abs(standing.level + _DOUBT / 2) / (2 * _DOUBT))
            subject = requests[now] = Standing(standing.level + _DOUBT * nearness, standing.intent)
    return Followed(standing, leans)


def turn_evidence(turns: Sequence[Seen], forms: Forms) -> tuple[Floats, Floats]:
    """For each user's turn, what `Judges.turns` weighs, and its relatedness to every turn."""
    own = [turn for turn in turns if isinstance(turn, UserTurn)]
    by_user = np.array([isinstance(turn, UserTurn) for turn in turns])
    rows, vectors = np.flatnonzero(by_user), np.array([turn.vector for turn in turns])
    levels, intents = np.array([turn.alone for turn in turns]).T
    levels = squash_all(levels)
    age = rows[:, None] - np.arange(len(turns))
    recent = (age > 0) & (age <= _LOOK_BACK)
    related = np.where(recent, forms.relatedness(vectors[rows] @ vectors.T), 0)
    agrees = recent & (intents[rows, None] == intents) & (levels > 0)
    before = [turns[row - 1] if row else None for row in rows.tolist()]
    asked = [t.roles if isinstance(t, BotTurn) else np.zeros(len(BotRole)) for t in before]
    echoes = [
        len(turn.words & t.words) / max(len(turn.words), 1) if isinstance(t, BotTurn) else 0
        for turn, t in zip(own, before, strict=True)
    ]
    evidence: list[Any] = [
        np.array([turn.columns for turn in own]),
        levels[rows],
        np.array(asked),
        np.array(echoes),
        related[np.arange(len(rows)), rows - 1],
        related.max(axis=1),
        (related * by_user).max(axis=1),
        agrees.any(axis=1),
        np.where(recent & by_user, levels, -1).max(axis=1),
    ]
    return np.column_stack(evidence), related


def _is_question(turn: Seen) -> bool:
    return (
        isinstance(turn, BotTurn) and turn.roles[BotRole.CONFIRMS] + turn.roles[BotRole.ASKS] > 0.5
    )


def _replies(turn: UserTurn, bot: BotTurn) -> bool:
    """The bot may ask without a question, or tell of something that it can be asked about."""
    return turn.roles[LEANING if bot.told.level > 0 else ANSWERS].sum() > 0.5


def _after_the_bot(turn: BotTurn, subject: Standing | None, before: Seen | None) -> Standing | None:
    """A question from the bot opens a subject if there is none, or if it is plainly on another."""
    confirms, asks = turn.roles[BotRole.CONFIRMS], turn.roles[BotRole.ASKS]
    if not _is_question(turn):
        return subject
    if subject is None:
        return _opened_by(turn)
    # "Which account?" serves the user's request. "Shall I do this other thing?" replaces it.
    if (turn.alone.level > CLEAR_LEVEL and confirms > asks) or subject.level < 0 < turn.alone.level:
        return _opened_by(turn)
    # A new request can seem to lean on the last one. The bot's question shows which it was.
    agree = isinstance(before, UserTurn) and before.alone.intent == turn.alone.intent
    if before and agree and min(before.alone.level, turn.alone.level) > 0:
        return Standing(subject.level, turn.alone.intent)
    return subject


def _opened_by(turn: BotTurn) -> Standing:
    """A question such as "has it arrived?" has its subject in what stands before it."""
    clearest = turn.alone if turn.alone.level > CLEAR_LEVEL else max(turn.alone, turn.told)
    return Standing(max(clearest.level, CLEAR_LEVEL), clearest.intent)


def _leaned_on(
    turn: UserTurn, subject: Standing, requests: dict[int, Standing], related: Floats
) -> Standing:
    """An answer belongs to what was just asked. A follow-up may go back to an earlier request."""
    if len(requests) < 2 or turn.roles[[Role.YES, Role.NO, Role.REMARKS]].sum() > 0.5:
        return subject
    *older, latest = requests
    closest = max(older, key=related.__getitem__)
    return requests[closest] if related[closest] > related[latest] + _TAKEN_UP_AGAIN else subject


def _names_its_own(turn: UserTurn, level: float = CLEAR_LEVEL) -> bool:
    """Whether a turn that leans still says which intent it means, as "can I get a refund on it"."""
    answers = turn.roles[[Role.YES, Role.NO, Role.VALUES, Role.NOUNS, Role.REMARKS]].sum() > 0.5
    return turn.alone.level >= level and turn.answer is None and not answers
