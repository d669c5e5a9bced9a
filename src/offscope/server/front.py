"""The first stop of every request: its model, access, then a short path for the JSON operations.

FastAPI describes the operations and serves everything else. Its own way of calling them is slow
beside the model, and its errors quote the message, so they are called here.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError
from starlette.types import ASGIApp, Receive, Scope, Send

from offscope.errors import DataError
from offscope.server.access import Headers, require_key, require_local
from offscope.server.models import Choice, Models
from offscope.server.replies import Reply, as_http, to_json, while_connected
from offscope.server.settings import API_FOLDERS, ASSET_FOLDERS
from offscope.server.uploads import Uploads

if TYPE_CHECKING:
    from offscope.server.proxy.handler import Proxy

# These hold nothing of the model, and a browser or a health probe has no key to send.
PUBLIC_PATHS = ("/", "/health", "/docs", "/openapi.json")
PUBLIC_FOLDERS = tuple(f"/{folder}/" for folder in ASSET_FOLDERS)
MODEL_PATH = "/v1/model"
CHOICE = "offscope.choice"  # where FastAPI's routes find it in the scope

Body = TypeVar("Body", bound=BaseModel)


class Operation(NamedTuple):
    """A POST route: its handler, the model of its body, and the most bytes it reads.

    The handler is a plain function, which takes what it needs and gives an awaitable for the
    answer. A request that waits its turn so holds only what will be read.
    """

    handler: Callable[[Any, Choice], Awaitable[Any]]
    body: type[BaseModel]
    max_bytes: int


@dataclass
class Front:
    """An ASGI application around `app`."""

    app: ASGIApp
    operations: dict[str, Operation]
    models: Models
    uploads: Uploads
    proxy: "Proxy | None"
    key: str | None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        started = perf_counter()
        prefix, path = self._split(scope["path"])
        choice, headers = Choice(self.models.current, prefix), dict(scope["headers"])
        if self.proxy and path.startswith("/v1/") and path not in (*self.operations, MODEL_PATH):
            return await self.proxy(
                scope, receive, send, choice, lambda: self._admit(path, headers)
            )
        operation = self.operations.get(path) if scope["method"] == "POST" else None
        reply = None
        try:
            self._admit(path, headers)
            if operation:
                async with self.uploads.body(receive, headers, operation.max_bytes) as body:
                    work = operation.handler(parse(body, operation.body), choice)
                reply = Reply(200, to_json(await while_connected(work, receive)))
        except (Exception, asyncio.CancelledError) as error:
            problem = as_http(error)
            reply = Reply(problem.status_code, to_json({"detail": problem.detail}), problem.headers)
        if reply is None:
            return await self.app({**scope, "path": path, CHOICE: choice}, receive, send)
        if operation:
            self.models.metrics.count_request(path, reply.status, perf_counter() - started)
        return await reply.send(send, choice.headers)

    def _split(self, path: str) -> tuple[str | None, str]:
        """The model that `path` starts with, if any, and the rest. A mistyped name counts too."""
        first, slash, rest = path[1:].partition("/")
        named = first in self.models.current or rest.partition("/")[0] in API_FOLDERS
        if named and first and slash and first not in API_FOLDERS + ASSET_FOLDERS:
            return first, f"/{rest}"
        return None, path

    def _admit(self, path: str, headers: Headers) -> bytes | None:
        """The name of the header that held the key, if one was needed."""
        if not self.key:
            require_local(headers)
        elif path not in PUBLIC_PATHS and not path.startswith(PUBLIC_FOLDERS):
            return require_key(headers, self.key)
        return None


def parse(body: bytearray, model: type[Body]) -> Body:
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
