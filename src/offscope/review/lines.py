"""The lines of traffic that a review asks about, and counts its errors on."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from offscope.data.examples import Turn
from offscope.data.notes import Notes
from offscope.data.text import normalize
from offscope.discovery.traffic import Message, count_messages
from offscope.review.answers import question_id
from offscope.support.arrays import Floats

# Enough to place a 5% threshold within about a point, and to hold any subject of 0.3% of the lines.
MOST_LINES = 2000


@dataclass(frozen=True)
class Lines:
    """The distinct messages of the traffic, and a sample of them that has all the frequent ones.

    Attributes:
        everything: Each message, by its `question_id`.
        ids, messages, histories: Those of the sample.
        weights: For each of those, how many lines it stands in for: its own, and those left out.
    """

    everything: dict[str, Message]
    ids: list[str]
    messages: list[Message]
    histories: list[tuple[Turn, ...]]
    weights: Floats

    @classmethod
    def read(cls, traffic: Any, notes: Notes) -> Self:
        histories: dict[str, tuple[Turn, ...]] = {}
        found: dict[str, Message] = {}
        for message in count_messages(traffic, notes, histories=histories).values():
            same = found.get(key := question_id(message.text), Message(message.text, 0))
            found[key] = Message(same.text, same.count + message.count)
        ids = sorted(found)
        counts = np.array([found[key].count for key in ids], float)
        # Priority sampling (Duffield, Lund and Thorup). An id is a hash, so it serves as the draw.
        priorities = counts / np.array([(int(key[1:], 16) + 1) / 16 ** len(key[1:]) for key in ids])
        taken, others = np.split(np.argsort(-priorities, kind="stable"), [MOST_LINES])
        weights = np.maximum(counts[taken], priorities[others].max(initial=0))
        messages = [found[ids[row]] for row in taken]
        said = [histories.get(normalize(message.text), ()) for message in messages]
        return cls(found, [ids[row] for row in taken], messages, said, weights)

    @property
    def texts(self) -> list[str]:
        return [message.text for message in self.messages]
