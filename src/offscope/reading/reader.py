"""From messages as they were typed, to readings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from offscope.data.examples import Turn
from offscope.reading.answers import mark_answers
from offscope.reading.cleaning import Cleaner
from offscope.reading.conversation import follow
from offscope.reading.evidence import Scoring, Witness
from offscope.reading.forms import Forms
from offscope.reading.glance import glance
from offscope.reading.habits import Habits
from offscope.reading.judges import shipped_judges
from offscope.reading.levels import Readings
from offscope.reading.messages import MessageReader
from offscope.reading.roles import REQUESTS
from offscope.reading.tagger import shipped_tagger
from offscope.reading.turns import Turns
from offscope.support.state import State


@dataclass(frozen=True)
class Familiarity:
    """What reading has learned about one bot, and about its method's vectors."""

    cleaner: Cleaner
    forms: Forms
    habits: Habits

    def state(self) -> State:
        return State(parts={name: part.state() for name, part in vars(self).items()})

    @classmethod
    def restore(cls, state: State) -> Self:
        parts = state.parts
        cleaner, forms = Cleaner.restore(parts["cleaner"]), Forms.restore(parts["forms"])
        return cls(cleaner, forms, Habits.restore(parts["habits"]))


class Reader:
    """Safe from many threads. `labels` are what the owner said of some texts, for earlier turns."""

    def __init__(
        self, scoring: Scoring, bot: Familiarity, labels: Mapping[str, int | None]
    ) -> None:
        self._bot, self._judges, self._gaps = bot, shipped_judges(), scoring.gaps
        self._hurried = scoring.hurried and not bot.habits.takes_answers
        witness = Witness(scoring, bot.forms, bot.habits, self._judges.alone)
        self.messages = MessageReader(shipped_tagger(), witness, self._judges.parts)
        self.turns = Turns(bot.cleaner, self.messages, labels)

    def read(
        self, messages: Sequence[str], histories: Sequence[Sequence[Turn]] | None = None
    ) -> Readings:
        """Read one or more messages, each with the turns before it."""
        texts = list(map(self._bot.cleaner.clean, messages))
        rows = [row for row, history in enumerate(histories or ()) if history]
        if self._hurried:
            readings, found, places = glance(texts, self.messages, rows)
        else:
            (readings, found), places = self.messages.read(texts), rows
        readings.gaps = self._gaps(readings.intents)
        if self._bot.habits.takes_answers and found:
            mark_answers(readings, found, self._bot.habits)
        if not (histories and rows and found):
            return readings
        earlier = self.turns.earlier([histories[row] for row in rows])
        for row, place, turns in zip(rows, places, earlier, strict=True):
            latest = self.turns.latest(messages[row], readings, row, found[[place]])
            standing, leans = follow([*turns, latest], self._bot.forms, self._judges.turns)
            readings.alone[row] = readings.levels[row], readings.best[row]
            readings.levels[row], readings.best[row] = float(standing.level), int(standing.intent)
            if leans and latest.answer is None:
                shown = [turn for turn in (*turns, latest) if turn.alone.intent == standing.intent]
                clearest = max(shown, key=lambda turn: turn.alone.level, default=latest)
                readings.subjects[row] = clearest.gaps, clearest.vector
            if leans and latest.roles[REQUESTS].sum() < 0.5:
                readings.follow_ups.add(row)
        return readings
