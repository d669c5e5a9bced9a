"""The first stop of every request: access, then a short path for the JSON operations.

FastAPI describes the operations and serves everything else. Its own way of calling them is slow
beside the model, and its errors quote the message, so they are called here.
"""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Mapping
from time import perf_counter
from traceback import format_tb
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from offscope.errors import DataError
from offscope.server.access import Headers, require_key, require_local
from offscope.server.batching import OverloadedError
from offscope.server.metrics import Metrics
from offscope.server.uploads import ClientLeftError, Uploads

# These hold nothing of the model, and a browser or a health probe has no key to send.
PUBLIC_PATHS = ("/", "/health", "/docs", "/openapi.json")
PUBLIC_FOLDERS = ("/static/", "/swagger/")

CLIENT_LEFT = 499  # nginx's status for it, which only the metrics see
_WATCH_AFTER_SECONDS = 0.02  # most checks are done sooner, and are spared a task

logger = logging.getLogger("offscope.server")

# The standard library's JSON, because it alone carries lone surrogates both ways.
_to_json = json.JSONEncoder(
    separators=(",", ":"),
    default=lambda record: {name: getattr(record, name) for name in record.__dataclass_fields__},
).encode


class Operation(NamedTuple):
    """A POST route: its handler, the model of its body, and the most bytes it reads.

    The handler is a plain function, which takes what it needs and gives an awaitable for the
    answer. A request that waits its turn so holds only what will be read.
    """

    handler: Callable[[Any], Awaitable[Any]]
    body: type[BaseModel]
    max_bytes: int

    def start(self, body: bytearray) -> Awaitable[Any]:
        return self.handler(_parse(body, self.body))


class Front:
    """An ASGI application around `app`."""

    def __init__(
        self, app: ASGIApp, operations: dict[str, Operation], metrics: Metrics, key: str | None
    ) -> None:
        self._app = app
        self._operations = operations
        self._metrics = metrics
        self._key = key
        self._uploads = Uploads()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = perf_counter()
        path, headers = scope["path"], dict(scope["headers"])
        operation = self._operations.get(path) if scope["method"] == "POST" else None
        status, answer, extra_headers = 200, "", None
        try:
            self._admit(path, headers)
            if operation:
                work = await self._uploads.read(
                    receive, headers, operation.max_bytes, operation.start
                )
                answer = _to_json(await _while_connected(work, receive))
        except (Exception, asyncio.CancelledError) as error:
            problem = _as_http(error)
            status, extra_headers = problem.status_code, problem.headers
            answer = _to_json({"detail": problem.detail})
        if operation:
            self._metrics.count_request(path, status, perf_counter() - started)
        elif status == 200:
            return await self._app(scope, receive, send)
        return await _respond(send, status, answer.encode(), extra_headers)

    def _admit(self, path: str, headers: Headers) -> None:
        if not self._key:
            require_local(headers)
        elif path not in PUBLIC_PATHS and not path.startswith(PUBLIC_FOLDERS):
            require_key(headers, self._key)


async def _while_connected(work: Awaitable[Any], receive: Receive) -> Any:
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


def _parse(body: bytearray, model: type[BaseModel]) -> BaseModel:
    try:
        value = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise DataError(f"The body is not valid JSON: {error}.") from None
    try:
        return model.model_validate(value)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = ".".join(map(str, first["loc"])) or "body"
        cause = "Input should be a JSON object" if first["type"] == "model_type" else first["msg"]
        raise DataError(f"{place[:100]}: {cause}.") from None


def _as_http(error: BaseException) -> HTTPException:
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


async def _respond(send: Send, status: int, body: bytes, extra: Mapping[str, str] | None) -> None:
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    if extra:
        headers += [(name.encode(), value.encode()) for name, value in extra.items()]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
