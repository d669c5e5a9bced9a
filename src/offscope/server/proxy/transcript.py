"""The messages of one request, from which off-topic turns are taken out.

Apps keep a refused turn and send it again as history. One that the refusal follows goes without a
check, so this holds after a restart and across replicas. Other turns are only suspects, and are
judged again where they stand, since "yes" may be refused in one chat and right in another:

- a text that was refused lately, in case the app has reworded or dropped the refusal
- a turn that has no answer, which the model would answer together with the next
"""

from collections.abc import Container, Iterable, Sequence
from itertools import pairwise

from offscope.data.examples import Turn
from offscope.data.history import recent_turns
from offscope.data.text import MAX_MESSAGE_LENGTH
from offscope.server.batching import Message
from offscope.server.proxy.bodies import Json, is_instruction, turn_of
from offscope.server.proxy.refusals import is_own, is_refusal

_END_OF_THREAD = Turn("assistant", "")  # so that no stored turn counts as waiting for an answer


class Transcript:
    """Rows are places in `items`. `earlier` are the turns that the upstream has stored."""

    def __init__(self, items: list[Json], earlier: Sequence[Turn]) -> None:
        self._items, self._earlier = items, [*earlier, _END_OF_THREAD]
        self._turns = {row: turn for row, item in enumerate(items) if (turn := turn_of(item))}
        starts = [row for row, turn in self._turns.items() if turn.role == "user"]
        # For each turn of the user's, what follows it up to the next.
        self._answers = {
            start: [row for row in range(start + 1, end) if not is_instruction(items[row])]
            for start, end in pairwise([*starts, len(items)])
        }
        self._gone: set[int] = set()
        self._before_a_refusal: set[int] = set()
        self.removed_turns = 0

    @property
    def items(self) -> list[Json]:
        return [item for row, item in enumerate(self._items) if row not in self._gone]

    @property
    def changed(self) -> bool:
        return bool(self._gone)

    @property
    def turns(self) -> list[Turn]:
        return [*self._earlier, *(t for row, t in self._turns.items() if row not in self._gone)]

    @property
    def latest(self) -> int | None:
        """The row of the user's last turn."""
        return next(reversed(self._answers), None)

    def is_answered(self, row: int) -> bool:
        return bool(self._answers[row])

    def text_at(self, row: int) -> str:
        return self._turns[row].text

    def remove_refused(self, refusal: str, spared: int | None) -> None:
        """Take out each refusal with the turn that it answers, but for the turn at `spared`."""
        waiting: list[int] = []
        for start, answer in list(self._answers.items()):
            refusals = [
                r for r in answer if is_refusal(self._items[r], self._turns.get(r), refusal)
            ]
            if refusals and start != spared:
                self._before_a_refusal.update(waiting)
                self._answers[start] = [row for row in answer if row <= refusals[-1]]
                self.remove([start])
            elif len(self.text_at(start)) > MAX_MESSAGE_LENGTH and start != spared:
                self.remove([start])
            if answer:
                waiting = []
            else:
                waiting.append(start)
        self._gone.update(row for row, item in enumerate(self._items) if is_own(item))

    def suspects(self, refused: Container[str], spared: int | None) -> dict[int, bool]:
        """The rows to judge again, each with whether it seems to have been refused already."""
        found = {}
        for row in self._answers:
            if row != spared and (text := self.text_at(row)):
                was_refused = row in self._before_a_refusal or text in refused
                if was_refused or not self.is_answered(row):
                    found[row] = was_refused
        return found

    def messages(self, rows: Container[int]) -> list[Message]:
        """The turns in `rows`, each with its history."""
        found, before = [], list(self._earlier)
        for row, turn in self._turns.items():
            if row in rows:
                found.append(Message(turn.text, recent_turns(before)))
            if turn.text and row not in self._gone:
                before.append(turn)
        return found

    def remove(self, rows: Iterable[int]) -> None:
        """Take out these turns of the user's, with their answers."""
        for row in rows:
            self._gone.update([row, *self._answers.pop(row)])
            self.removed_turns += 1
