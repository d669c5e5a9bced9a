"""A load generator light enough to share two cores with the server that it measures."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress
from time import perf_counter
from typing import Any, NamedTuple

import uvloop

HOST = "127.0.0.1"


class Reply(NamedTuple):
    status: int
    body: bytes
    seconds: float


def post(path: str, body: bytes) -> bytes:
    """A whole request, encoded ahead of time."""
    head = f"POST {path} HTTP/1.1\r\nhost: {HOST}\r\ncontent-type: application/json\r\n"
    return f"{head}content-length: {len(body)}\r\n\r\n".encode() + body


async def send_one(port: int, request: bytes, patience: float | None = None) -> Reply:
    """On a connection of its own. The status is 0 if that closes, or `patience` seconds pass."""
    replies: dict[int, Reply] = {}
    started = perf_counter()
    transport, client = await asyncio.get_running_loop().create_connection(
        lambda: _Client(enumerate([request]), replies), HOST, port
    )
    with suppress(TimeoutError):
        await asyncio.wait_for(client.closed.wait(), patience)
    transport.abort()
    return replies.get(0, Reply(0, b"", 0))._replace(seconds=perf_counter() - started)


def send_all(port: int, requests: Sequence[bytes], clients: int) -> list[Reply]:
    """One reply a request, in order. Each client awaits its reply before it sends again."""
    replies: dict[int, Reply] = {}
    queue = enumerate(requests)

    async def converse() -> None:
        loop = asyncio.get_running_loop()
        _, client = await loop.create_connection(lambda: _Client(queue, replies), HOST, port)
        await client.closed.wait()

    async def run() -> None:
        await asyncio.gather(*(converse() for _ in range(clients)))

    uvloop.run(run())
    if len(replies) < len(requests):
        raise ConnectionError(f"The server left {len(requests) - len(replies)} unanswered.")
    return [replies[index] for index in range(len(requests))]


class _Client(asyncio.Protocol):
    def __init__(self, queue: Iterator[tuple[int, bytes]], replies: dict[int, Reply]) -> None:
        self._queue, self._replies = queue, replies
        self.closed = asyncio.Event()

    def connection_made(self, transport: Any) -> None:
        self._transport = transport
        self._send_next()

    def connection_lost(self, error: Exception | None) -> None:
        self.closed.set()

    def data_received(self, data: bytes) -> None:
        self._received += data
        head, complete, body = self._received.partition(b"\r\n\r\n")
        if complete and len(body) == int(head.partition(b"content-length: ")[2].split()[0]):
            self._replies[self._index] = Reply(int(head[9:12]), body, perf_counter() - self._sent)
            self._send_next()

    def _send_next(self) -> None:
        self._index, request = next(self._queue, (-1, b""))
        self._received, self._sent = b"", perf_counter()
        if request:
            self._transport.write(request)
        else:
            self._transport.close()
