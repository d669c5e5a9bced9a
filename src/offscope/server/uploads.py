"""Reading request bodies, in bounded time and memory."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.exceptions import HTTPException
from starlette.types import Receive

from offscope.server.access import Headers
from offscope.server.batching import OverloadedError
from offscope.server.replies import ClientLeftError
from offscope.server.settings import MAX_GUARDRAIL_BODY_BYTES, ROOM_SECONDS, STALL_SECONDS

SMALL_BODY_BYTES = 128 * 2**10  # an ordinary chat is smaller, so it never waits for room
ROOM_BYTES = 2 * MAX_GUARDRAIL_BODY_BYTES  # for all the larger bodies that are arriving
SLOWEST_BYTES_A_SECOND = 100_000  # or a trickle could keep its room for ever


class Uploads:
    """Use it from one event loop."""

    def __init__(self) -> None:
        self._free = ROOM_BYTES
        self._freed = asyncio.Event()
        self._line = asyncio.Lock()  # first come, first served: a huge body is not starved

    @asynccontextmanager
    async def body(
        self, receive: Receive, headers: Headers, max_bytes: int
    ) -> AsyncIterator[bytearray]:
        """The whole body, which keeps its room until the block ends and is then let go."""
        clock = asyncio.get_running_loop().time
        declared = int(headers.get(b"content-length", 0))
        body, room, started, more = bytearray(), 0, clock(), True
        try:
            while more and max(declared, len(body)) <= max_bytes:
                if len(body) > SMALL_BODY_BYTES and not room:
                    room = await self._take(declared or max_bytes)
                    started = clock()
                on_pace = started + len(body) / SLOWEST_BYTES_A_SECOND
                piece, more = await next_piece(receive, min(on_pace, clock()) + STALL_SECONDS)
                body += piece
            if more or len(body) > max_bytes:
                raise HTTPException(
                    413, f"The body is over the limit of {max_bytes // 2**20} MiB. Send less."
                )
            yield body
        finally:
            body.clear()  # a traceback would keep it
            if room:
                self._free += room
                self._freed.set()

    async def _take(self, size: int) -> int:
        try:
            async with asyncio.timeout(ROOM_SECONDS), self._line:
                while self._free < size:
                    self._freed.clear()
                    await self._freed.wait()
                self._free -= size
                return size
        except TimeoutError:
            raise OverloadedError(
                "Too many large requests are arriving at once. Try again in a moment."
            ) from None


async def next_piece(receive: Receive, deadline: float | None = None) -> tuple[bytes, bool]:
    """Some of the body, and whether more follows. `deadline` is on the event loop's clock."""
    try:
        async with asyncio.timeout_at(deadline):
            event = await receive()
    except TimeoutError:
        raise HTTPException(
            408, "The body stalled, or came too slowly. Send it again.", {"connection": "close"}
        ) from None
    if event["type"] == "http.disconnect":
        raise ClientLeftError
    return event.get("body", b""), event.get("more_body", False)
