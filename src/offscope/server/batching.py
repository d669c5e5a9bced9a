"""Checks concurrent requests together, off the event loop.

Nothing waits for company: a batch is whatever arrived while the last one ran. Short messages,
conversations and large requests each have a lane with its own threads, so none waits for a heavier
kind. A large request goes a slice at a time, and a cancelled one leaves the queue. All models share
the lanes, and a batch is for one of them.
"""

import asyncio
import os
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from operator import attrgetter
from typing import NamedTuple

from offscope.data.examples import Turn
from offscope.data.history import RECENT_CHARACTERS, RECENT_TURNS
from offscope.data.text import MAX_PART_LENGTH
from offscope.detector import Detector
from offscope.errors import OffscopeError
from offscope.server.metrics import Metrics
from offscope.server.models import Served
from offscope.server.settings import ServerSettings
from offscope.support.threads import available_cores
from offscope.verdict import Explanation, Verdict

# Work is reckoned in characters, since time follows the length of the text.
MESSAGE_WORK = 20
EXPLANATION_WORK = 200
SMALL_REQUEST_WORK = MAX_PART_LENGTH + MESSAGE_WORK
# A message of two pages with the longest history that is read.
MEDIUM_REQUEST_WORK = 6_000 + RECENT_CHARACTERS + RECENT_TURNS * MESSAGE_WORK
BATCH_WORK = 16_000
SMALL_REQUESTS_PER_LARGE = 16
_NICENESS = 7  # about a fifth of the share of a core that a short message's thread gets
MAX_WORKERS = 4  # more would only split the same requests into smaller batches

Result = tuple[Verdict, Explanation | None]


class OverloadedError(OffscopeError):
    """The queue is full."""


class Message(NamedTuple):
    text: str
    history: tuple[Turn, ...] = ()
    explain: bool = False
    intents: list[str] | None = None

    @property
    def work(self) -> int:
        work = len(self.text) + (EXPLANATION_WORK if self.explain else MESSAGE_WORK)
        return work + sum(MESSAGE_WORK + len(turn.text) for turn in self.history)


class _Slice(NamedTuple):
    detector: Detector
    messages: list[Message]
    work: int
    due: float
    results: "asyncio.Future[list[Result]]"


class Batcher:
    """Gives each request its verdicts. Use it from one event loop."""

    def __init__(self, metrics: Metrics, settings: ServerSettings) -> None:
        workers = min(settings.threads or available_cores(), MAX_WORKERS)
        self._small = _Lane("small", metrics, settings.max_queue, workers)
        self._medium = _Lane("medium", metrics, settings.max_queue, workers)
        large_requests = max(settings.max_queue // SMALL_REQUESTS_PER_LARGE, 1)
        self._large = _Lane("large", metrics, large_requests, workers=1)

    async def check(
        self, served: Served, messages: list[Message], counted: bool = True
    ) -> list[Result]:
        """One result a message, in order. Raises OverloadedError at once if the lane is full."""
        slices = list(_slices(messages))
        work = sum(work for _, work in slices)
        detector = served.detector
        if work <= SMALL_REQUEST_WORK:
            # The lane has a batch on each core. To cut these again would pay for each call twice.
            lane, detector = self._small, served.on_one_thread
        else:
            lane = self._medium if work <= MEDIUM_REQUEST_WORK else self._large
        results = await lane.check(detector, slices)
        if counted:
            served.metrics.count_verdicts(verdict for verdict, _ in results)
        return results


def _slices(messages: list[Message]) -> Iterator[tuple[list[Message], int]]:
    start = work = 0
    for end, message in enumerate(messages, 1):
        work += message.work
        if work >= BATCH_WORK or end == len(messages):
            yield messages[start:end], work
            start, work = end, 0


class _Lane:
    """A bounded queue in front of a few threads.

    Light slices go first, yet heavy ones are not starved: they go in the order in which they would
    end if all that wait shared the threads evenly (fair queueing).
    """

    def __init__(self, name: str, metrics: Metrics, capacity: int, workers: int) -> None:
        self._batch_size = metrics.batch_size
        self._capacity = capacity
        self._requests = 0
        self._waiting: dict[asyncio.Future, _Slice] = {}
        self._clock = 0.0  # the work that each would have had by now
        self._workers = workers
        self._draining: set[asyncio.Task | None] = set()
        self._busy = 0
        self._threads = ThreadPoolExecutor(workers, f"offscope-{name}", _give_way, (name,))
        metrics.queued.labels(name).set_function(lambda: self._requests)

    async def check(
        self, detector: Detector, slices: list[tuple[list[Message], int]]
    ) -> list[Result]:
        if self._requests >= self._capacity:
            raise OverloadedError("The server's queue is full. Try again in a moment.")
        loop = asyncio.get_running_loop()
        results: list[Result] = []
        self._requests += 1
        try:
            for messages, work in slices:  # each queues anew, so requests alternate
                future = loop.create_future()
                self._waiting[future] = _Slice(detector, messages, work, self._clock + work, future)
                if len(self._draining) < self._workers:
                    self._draining.add(loop.create_task(self._drain()))
                try:
                    results += await future
                finally:
                    self._waiting.pop(future, None)  # still there only if it was cancelled
        finally:
            self._requests -= 1
        return results

    async def _drain(self) -> None:
        while self._waiting:
            batch: list[_Slice] = []
            pieces = sorted(self._waiting.values(), key=attrgetter("due"))
            # Each idle thread gets its share, or one would take a burst while the others rest.
            share = sum(piece.work for piece in pieces) / (self._workers - self._busy)
            work = 0
            for piece in pieces:
                if work >= min(share, BATCH_WORK):
                    break
                if batch and piece.detector is not batch[0].detector:
                    continue
                work += piece.work
                self._clock += piece.work / len(self._waiting)
                batch.append(self._waiting.pop(piece.results))
            self._busy += 1
            await self._settle(batch)
            self._busy -= 1
        self._draining.discard(asyncio.current_task())

    async def _settle(self, batch: list[_Slice]) -> None:
        messages = [message for piece in batch for message in piece.messages]
        self._batch_size.observe(len(messages))
        loop = asyncio.get_running_loop()
        try:
            results = iter(
                await loop.run_in_executor(self._threads, _judge, batch[0].detector, messages)
            )
        except Exception as error:
            if len(batch) > 1:  # one request's failure must not reach its neighbours
                for piece in batch:
                    await self._settle([piece])
            elif not batch[0].results.cancelled():
                batch[0].results.set_exception(error)
            return
        for piece in batch:
            own = [next(results) for _ in piece.messages]
            if not piece.results.cancelled():
                piece.results.set_result(own)


def _give_way(lane: str) -> None:
    """Let short messages have a core first. Only on Linux is a thread's priority its own."""
    if lane != "small" and sys.platform == "linux":
        os.nice(_NICENESS)


def _judge(detector: Detector, messages: list[Message]) -> list[Result]:
    plain = [message for message in messages if not message.explain]
    texts, histories = [m.text for m in plain], [m.history for m in plain]
    intents = [m.intents for m in plain]
    verdicts = iter(
        detector.check_many(
            texts, histories if any(histories) else None, intents=intents if any(intents) else None
        )
    )
    explanations = [
        detector.explain(m.text, m.history, intents=m.intents) if m.explain else None
        for m in messages
    ]
    return [
        (found.verdict if found is not None else next(verdicts), found) for found in explanations
    ]
