"""Passing a request to the upstream, and its answer back, each piece as it comes."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from time import perf_counter

import aiohttp
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send
from yarl import URL

from offscope.server.proxy.memory import Listener
from offscope.server.proxy.routes import Kind, Route, has_body
from offscope.server.replies import ClientLeftError, encoded, logger, while_connected
from offscope.server.uploads import next_piece

CONNECT_SECONDS = (
    10  # an answer has no limit: a model may think for minutes, and clients set theirs
)
_LONGEST_HEADER_BYTES = 2**16  # aiohttp's own 8 kB is less than some gateways send
# These are about one connection (RFC 9110, 7.6.1), or are written anew for the next.
_HOP_HEADERS = frozenset(
    b"connection keep-alive proxy-authenticate proxy-authorization proxy-connection te trailer "
    b"transfer-encoding upgrade http2-settings expect host".split()
)

RawHeaders = list[tuple[bytes, bytes]]


class Upstream:
    """The one place that the proxy contacts: no redirect or proxy variable leads elsewhere."""

    def __init__(self, base_url: str) -> None:
        self._base = str(URL(base_url)).rstrip("/")

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        async with aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),  # or the 101st stream would wait
            timeout=aiohttp.ClientTimeout(total=None, connect=CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),  # or one caller would get another's
            skip_auto_headers=("accept", "accept-encoding", "content-type", "user-agent"),
            auto_decompress=False,
            trust_env=False,
            max_field_size=_LONGEST_HEADER_BYTES,
        ) as self._session:
            yield

    async def ask(
        self,
        scope: Scope,
        route: Route,
        headers: RawHeaders,
        body: bytes | AsyncIterator[bytes] | None,
    ) -> aiohttp.ClientResponse:
        query = scope["query_string"].decode("latin-1")
        return await self._session.request(
            scope["method"],
            URL(f"{self._base}/{route.path}{query and '?'}{query}", encoded=True),
            headers=[(name.decode(), value.decode(errors="replace")) for name, value in headers],
            data=body,
            allow_redirects=False,
        )


class Relay:
    """One request on its way. `status` and `answered_at` are set once the answer has begun.

    Args:
        secret: The name of a header that is not to go on.
        added: Headers for the answer.
    """

    def __init__(
        self,
        scope: Scope,
        receive: Receive,
        send: Send,
        secret: bytes | None,
        added: Mapping[str, str],
    ) -> None:
        self._scope, self._receive, self._send, self._added = scope, receive, send, added
        self._headers = _end_to_end(scope["headers"], [secret] if secret else [])
        self._uploaded = asyncio.Event()
        self._left = False
        self.status: int | None = None
        self.answered_at: float | None = None

    async def run(
        self, upstream: Upstream, route: Route, body: bytes | None, listener: Listener | None
    ) -> None:
        """`body` is None if it has not been read. Raises only before the answer has begun."""
        try:
            await while_connected(self._relay(upstream, route, body, listener), self._leaving)
            await self._send({"type": "http.response.body"})
        except (ClientLeftError, asyncio.CancelledError):
            if self.status is None:
                raise
        except (aiohttp.ClientError, TimeoutError) as error:
            if self._left:
                raise ClientLeftError from None
            # The error's own text holds the URL, and its query may hold a key.
            cause = f"The upstream {'broke off' if self.status else 'gave no answer'}"
            logger.warning("%s: %s", cause, type(error).__name__)
            if self.status is None:
                status = 504 if isinstance(error, TimeoutError) else 502
                raise HTTPException(
                    status, f"{cause} ({type(error).__name__}). Check offscope's --upstream."
                ) from None
            # The answer stays unfinished, so the connection is cut and the client sees the failure.
            self.status = 502

    async def _relay(
        self, upstream: Upstream, route: Route, body: bytes | None, listener: Listener | None
    ) -> None:
        own = {"accept-encoding": "identity"} if listener else {}
        if body is not None:  # so it is read as it was checked
            own |= {"content-type": "application/json", "content-length": str(len(body))}
        headers = _end_to_end(self._headers, map(str.encode, own)) + encoded(own)
        unread = body is None and has_body(dict(self._scope["headers"]))
        if not unread:
            self._uploaded.set()
        data = self._upload() if unread else body
        async with await upstream.ask(self._scope, route, headers, data) as answer:
            if route.kind is not Kind.OTHER and 300 <= answer.status < 400:
                # Given the address, a client would go there by itself, with its refused turns.
                raise HTTPException(
                    answer.status, "The upstream redirects. Give --upstream its final address."
                )
            self.status, self.answered_at = answer.status, perf_counter()
            back = _end_to_end(answer.raw_headers, [b"date"]) + encoded(
                self._added
            )  # Uvicorn dates
            await self._send(
                {"type": "http.response.start", "status": self.status, "headers": back}
            )
            listener = listener if answer.ok else None
            streamed = answer.content_type == "text/event-stream"
            async for piece in answer.content.iter_any():
                if listener:
                    listener.hear(piece, streamed)
                await self._send({"type": "http.response.body", "body": piece, "more_body": True})
            if listener and not streamed:
                listener.finish()

    async def _upload(self) -> AsyncIterator[bytes]:
        more = True
        try:
            while more:
                piece, more = await next_piece(self._receive)
                yield piece
        except ClientLeftError:
            self._left = True
            raise
        finally:
            self._uploaded.set()

    async def _leaving(self) -> None:
        await self._uploaded.wait()
        while (await self._receive())["type"] != "http.disconnect":
            pass


def _end_to_end(
    headers: Iterable[tuple[bytes, bytes]], also_dropped: Iterable[bytes]
) -> RawHeaders:
    headers = [(name.lower(), value) for name, value in headers]
    listed = b",".join(value for name, value in headers if name == b"connection").lower()
    dropped = _HOP_HEADERS | {*also_dropped, *map(bytes.strip, listed.split(b","))}
    return [(name, value) for name, value in headers if name not in dropped]
