"""What the proxy keeps between requests. It is bounded, and never leaves the process."""

import json
from collections import OrderedDict
from collections.abc import Iterable
from contextlib import suppress

from offscope.data.examples import Turn
from offscope.data.history import recent_turns
from offscope.errors import DataError
from offscope.server.proxy.bodies import nested, turn_of

MOST_REFUSED = 100_000  # some 12 MB
ROOM_CHARACTERS = 32_000_000  # 1,300 of the longest histories that are read, or 30,000 short ones
_RECORD_CHARACTERS = 150  # what Python adds to each turn and each key, in bytes
_LONGEST_EVENT_BYTES = 16 * 2**20  # an answer may hold a few images


class Refused:
    """Digests of the texts that were refused lately."""

    def __init__(self) -> None:
        self._digests: OrderedDict[int, None] = OrderedDict()

    def add(self, text: str) -> None:
        digest = hash(text.strip())
        self._digests[digest] = None
        self._digests.move_to_end(digest)
        if len(self._digests) > MOST_REFUSED:
            self._digests.popitem(last=False)

    def __contains__(self, text: object) -> bool:
        return isinstance(text, str) and hash(text.strip()) in self._digests


class Threads:
    """The recent turns of conversations that the upstream stores, by the id that continues them."""

    def __init__(self) -> None:
        self._turns: OrderedDict[str, tuple[Turn, ...]] = OrderedDict()
        self._size = 0

    def get(self, key: object) -> tuple[Turn, ...]:
        return self._turns.get(key, ()) if isinstance(key, str) else ()

    def put(self, key: str, turns: tuple[Turn, ...]) -> None:
        self._forget(key)
        self._turns[key] = turns
        self._size += _size(key, turns)
        while self._size > ROOM_CHARACTERS:
            self._forget(next(iter(self._turns)))

    def _forget(self, key: str) -> None:
        if key in self._turns:
            self._size -= _size(key, self._turns.pop(key))


class Listener:
    """Reads an answer of the Responses API as it passes, and adds it to its thread.

    Args:
        turns: What was said up to the answer.
        conversation: The id of the conversation that the request names, if any.
    """

    def __init__(self, threads: Threads, turns: Iterable[Turn], conversation: str | None) -> None:
        self._threads, self._turns, self._conversation = threads, list(turns), conversation
        self._pending = bytearray()

    def hear(self, piece: bytes, streamed: bool) -> None:
        if len(self._pending) > _LONGEST_EVENT_BYTES:
            self._pending.clear()
        self._pending += piece
        if streamed and b"\n" in piece:
            *lines, self._pending = self._pending.split(b"\n")
            for line in lines:
                if line.startswith(b"data:") and b'"response"' in line:  # so, not a delta
                    self._read(line.removeprefix(b"data:"), "response")

    def finish(self) -> None:
        self._read(self._pending)

    def _read(self, data: bytearray, *path: str) -> None:
        with suppress(ValueError, RecursionError, DataError):  # the client will complain of it
            answer = nested(json.loads(data), *path)
            output = nested(answer, "output")
            items = [i for i in output if isinstance(i, dict)] if isinstance(output, list) else []
            turns = recent_turns([*self._turns, *filter(None, map(turn_of, items))])
            for key in (nested(answer, "id"), self._conversation):
                if isinstance(key, str):
                    self._threads.put(key, turns)


def _size(key: str, turns: tuple[Turn, ...]) -> int:
    return sum(len(text) + _RECORD_CHARACTERS for text in (key, *(turn.text for turn in turns)))
