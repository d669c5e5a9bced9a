"""Answering a client that may leave, and what each error becomes."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Mapping
from traceback import format_tb
from typing import NamedTuple, TypeVar

from starlette.exceptions import HTTPException
from starlette.types import Send

from offscope.errors import DataError
from offscope.server.batching import OverloadedError

T = TypeVar("T")

CLIENT_LEFT = 499  # nginx's status for it, which only the metrics see
_WATCH_AFTER_SECONDS = 0.2  # even under load most checks are done sooner, and are spared a task

logger = logging.getLogger("offscope.server")

# The standard library's JSON, because it alone carries lone surrogates both ways.
to_json = json.JSONEncoder(
    separators=(",", ":"),
    default=lambda record: {name: getattr(record, name) for name in record.__dataclass_fields__},
).encode


class ClientLeftError(Exception):
    """No one waits for the answer."""


class Reply(NamedTuple):
    status: int
    body: str
    headers: Mapping[str, str] | None = None
    media_type: str = "application/json"

    async def send(self, send: Send, more_headers: Mapping[str, str]) -> None:
        body = self.body.encode()
        headers = {"content-type": self.media_type, "content-length": str(len(body))}
        fields = encoded({**headers, **(self.headers or {}), **more_headers})
        await send({"type": "http.response.start", "status": self.status, "headers": fields})
        await send({"type": "http.response.body", "body": body})


def encoded(headers: Mapping[str, str]) -> list[tuple[bytes, bytes]]:
    return [(name.encode(), value.encode()) for name, value in headers.items()]


async def while_connected(work: Awaitable[T], receive: Callable[[], Awaitable[object]]) -> T:
    """The result of `work`, which is cancelled if the client leaves."""
    loop = asyncio.get_running_loop()

    async def watch() -> None:
        await receive()  # after the body, the only event is the disconnect
        connected.reschedule(0)

    watchers: list[asyncio.Task] = []
    timer = loop.call_later(
        _WATCH_AFTER_SECONDS, lambda: watchers.append(loop.create_task(watch()))
    )
    try:
        async with asyncio.timeout(None) as connected:
            return await work
    except TimeoutError:
        if not connected.expired():
            raise
        raise ClientLeftError from None
    finally:
        timer.cancel()
        for watcher in watchers:
            watcher.cancel()


def as_http(error: BaseException) -> HTTPException:
    if isinstance(error, HTTPException):
        return error
    if isinstance(error, DataError):
        return HTTPException(422, str(error))
    if isinstance(error, OverloadedError):
        return HTTPException(503, str(error), {"retry-after": "1"})
    if isinstance(error, asyncio.CancelledError):  # the time for draining is up
        return HTTPException(503, "The server is stopping. Try again.", {"retry-after": "1"})
    if isinstance(error, ClientLeftError):
        return HTTPException(CLIENT_LEFT, "The connection closed before the answer.")
    # An exception's own text may quote the message, so only its type and place are logged.
    logger.error("%s at\n%s", type(error).__name__, "".join(format_tb(error.__traceback__)))
    return HTTPException(500, "The check failed. The server's log says where.")
