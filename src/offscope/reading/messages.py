"""Read messages, each without its history."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from offscope.data.text import clip
from offscope.reading.evidence import Evidence, Witness
from offscope.reading.judges import Judge
from offscope.reading.levels import Readings
from offscope.reading.parts import (
    Parts,
    Weighed,
    as_one,
    correction,
    weigh,
    without_acknowledgements,
)
from offscope.reading.roles import REFUSALS, STEERING, Role
from offscope.reading.small_talk import is_small_talk, only_steers
from offscope.reading.tagger import FULL_STOP, Clause, Tagger, whole_of
from offscope.support.arrays import Bools, Floats

# Read as one text, two requests or a request and its story match no single example well. So a
# message gets this share of what its best clause scores more.
_BEST_CLAUSE_SHARE = 0.6
# Both gave the most right intents on the validation rows of seven bots.
_SURE_CUT = 0.9  # a chance; after a less sure one, the whole text names the intent
_SOME_REFUSE = 0.1  # the share of an intent's examples that shows that it is asked for in that way
_STEERING = np.array(STEERING)
_NAMED_DROP = 0.25  # in level: what a clause must cost a message to be named as the cause


@dataclass(frozen=True)
class MessageReader:
    tagger: Tagger
    witness: Witness
    judge: Judge

    def read(self, texts: list[str]) -> tuple[Readings, Evidence]:
        """The readings of cleaned texts, and for each the evidence on its most doubtful request."""
        found, cut = self.examine(texts)
        readings = Readings(
            texts, found.levels.tolist(), found.best.tolist(), found.intents, found.vectors
        )
        steers = np.add.reduce(found.roles[:, _STEERING], axis=1).tolist()
        if cut:
            found = self._combine(readings, found, cut)
            for row, parts in cut.items():
                steers[row] = _steering(parts.found)
        readings.steering = {
            row for row, t in enumerate(texts) if steers[row] > 0.5 and only_steers(t)
        }
        readings.small_talk = readings.steering | {
            r for r, t in enumerate(texts) if is_small_talk(t)
        }
        readings.doubted = set(_doubted(found).nonzero()[0].tolist())
        self._name_refusals(readings, found)
        return readings, found

    def examine(self, texts: list[str]) -> tuple[Evidence, dict[int, Parts]]:
        """The evidence on each text as one, or else on its first clause; and on the clauses."""
        logits, clauses = self.tagger.tag(texts)
        if not clauses:
            return self.witness.examine(texts, logits), {}
        clauses = {row: without_acknowledgements(own) for row, own in clauses.items()}
        pieces: list[tuple[str, Floats]] = []
        edges, wholes = [0], set()
        for row, text in enumerate(texts):
            own = clauses.get(row) or [whole_of(text, logits[row])]
            if len(own) > 1 and (whole := as_one(text, own, range(len(own)))):
                pieces.append((whole, _mean_logits(own)))
                wholes.add(row)
            pieces += [(clip(clause.text), clause.logits) for clause in own]
            edges.append(len(pieces))
        found = self.witness.examine(
            [text for text, _ in pieces], np.array([tags for _, tags in pieces])
        )
        cut = {
            row: Parts(
                own,
                found[edges[row + 1] - len(own) : edges[row + 1]],
                float(found.levels[edges[row]]) if row in wholes else None,
            )
            for row, own in clauses.items()
        }
        return found[edges[:-1]], cut

    def _combine(self, readings: Readings, wholes: Evidence, cut: dict[int, Parts]) -> Evidence:
        forms, by_score = self.witness.forms, self.witness.scoring.judges_clauses
        weighed = {
            row: weigh(readings.texts[row], parts, forms, self.judge, by_score)
            for row, parts in cut.items()
        }
        shortened = self._examine_shortened(weighed, cut)
        focus = wholes[np.arange(len(readings.texts))]
        for row, (kept, request, weakest, ceiling) in weighed.items():
            clauses, own, whole = cut[row]
            top = int(kept[own.levels[kept].argmax()])
            best = own[[top]]
            main = shortened.get(row) or (wholes[[row]] if request and len(kept) > 1 else best)
            if len(kept) == 1:
                best, ceiling = main, np.inf
            level = float(main.levels[0] if request else own.levels[kept].mean())
            # Within one sentence, what looks like an aside may be how the bot's users begin.
            denies = (np.delete(own.roles[:, Role.DENIALS], kept) > 0.5).any()
            one_sentence = all(clause.cut != FULL_STOP for clause in clauses[1:])
            if whole is not None and whole > level and one_sentence and not denies:
                main, level = main if level > 0 else wholes[[row]], whole
            if by_score and best.levels[0] > level:
                # A piece that was cut out of one request says less than the whole of it.
                apart = float(expit(min(clause.cut for clause in clauses[top : top + 2])))
                level += _BEST_CLAUSE_SHARE * apart * (float(best.levels[0]) - level)
                main = best if apart > _SURE_CUT else main
            if (meant := correction(cut[row], kept, int(main.best[0]))) is not None:
                main = own[[meant]]
            readings.levels[row], readings.best[row] = min(level, ceiling), int(main.best[0])
            readings.intents[row], readings.vectors[row] = main.intents[0], main.vectors[0]
            if ceiling < level - _NAMED_DROP:
                weak = clauses[weakest]
                readings.weak_parts[row] = readings.texts[row][weak.start - weak.lead_in : weak.end]
            elif request:
                readings.requests[row] = request
            focus[[row]] = own[[weakest]]
        return focus

    def _examine_shortened(
        self, weighed: dict[int, Weighed], cut: dict[int, Parts]
    ) -> dict[int, Evidence]:
        """By row, the evidence on a request as if it had come without its asides.

        A lone clause has it already, unless the words around it made it look like another task.
        """
        requests = {
            row: request
            for row, (kept, request, _, _) in weighed.items()
            if request
            and len(kept) < len(cut[row].clauses)
            and (len(kept) > 1 or _doubted(cut[row].found)[kept[0]])
        }
        if not requests:
            return {}
        texts = list(requests.values())
        found = self.witness.examine(texts, self.tagger.tag(texts)[0])
        return {row: found[[number]] for number, row in enumerate(requests)}

    def _name_refusals(self, readings: Readings, found: Evidence) -> None:
        """A bot's intent for "no" also names "cancel that" and "don't send it"."""
        habits = self.witness.habits
        if habits.refusal is None:
            return
        for row in np.flatnonzero(found.roles[:, REFUSALS].sum(axis=1) > 0.5):
            if habits.roles[readings.best[row], REFUSALS].sum() < _SOME_REFUSE:
                readings.best[row] = habits.refusal


def _doubted(found: Evidence) -> Bools:
    return (found.levels < 0) & (found.answer_levels > 0)


def _mean_logits(clauses: list[Clause]) -> Floats:
    return np.average(
        [clause.logits for clause in clauses], 0, [len(clause.text) for clause in clauses]
    )


def _steering(clauses: Evidence) -> float:
    """The chance that a message's clauses hold a call for help or the like, and no request."""
    steers = clauses.roles[:, STEERING].sum(axis=1)
    harmless = steers + clauses.roles[:, [Role.COURTESY, Role.YES, Role.NO, Role.REMARKS]].sum(
        axis=1
    )
    return float(min(steers.max(), harmless.min()))
