"""From messages as they were typed, to readings."""

from collections.abc import Mapping, Sequence

from offscope.data.examples import Turn
from offscope.data.text import normalize
from offscope.methods.protocol import Scorer
from offscope.reading.conversation import Conversations
from offscope.reading.dependence import Dependence
from offscope.reading.levels import Readings
from offscope.reading.parts import MessageReader


class Reader:
    """Safe from many threads.

    Args:
        score: A method's scorer, with levels for its scope scores.
        labels: What the owner said of some normalised texts, for when they are earlier turns.
    """

    def __init__(
        self, score: Scorer, dependence: Dependence, labels: Mapping[str, int | None]
    ) -> None:
        self._messages = MessageReader(score, dependence)
        self._conversations = Conversations(self._messages, labels)

    def read(
        self, messages: Sequence[str], histories: Sequence[Sequence[Turn]] | None = None
    ) -> Readings:
        """Read one or more messages, each with the turns before it."""
        readings = self._messages.read(list(map(normalize, messages)))
        if histories is not None:
            self._conversations.revise(readings, messages, histories)
        return readings
