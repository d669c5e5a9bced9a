"""A request's way through the proxy."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from time import perf_counter

from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from offscope.errors import DataError
from offscope.server.gate import Gate
from offscope.server.metrics import Metrics
from offscope.server.models import Choice, Served
from offscope.server.proxy.bodies import parse
from offscope.server.proxy.refusals import error_reply
from offscope.server.proxy.routes import Kind, Route
from offscope.server.proxy.screening import Onward, Screening
from offscope.server.proxy.upstream import Relay, Upstream
from offscope.server.replies import Reply, as_http, while_connected
from offscope.server.settings import MAX_GUARDRAIL_BODY_BYTES, ServerSettings
from offscope.server.uploads import Uploads


class Proxy:
    def __init__(
        self, url: str, gate: Gate, uploads: Uploads, metrics: Metrics, settings: ServerSettings
    ) -> None:
        self._gate, self._uploads, self._metrics, self._settings = gate, uploads, metrics, settings
        self._upstream = Upstream(url)
        self._screening = Screening(gate, settings)

    def lifespan(self, _app: object) -> AbstractAsyncContextManager[None]:
        return self._upstream.connected()

    async def __call__(
        self,
        scope: Scope,
        receive: Receive,
        send: Send,
        choice: Choice,
        admit: Callable[[], bytes | None],
    ) -> None:
        """`admit` raises if the caller may not use the server, or names the header with its key."""
        started, kind, relay = perf_counter(), Kind.OTHER, None
        try:
            secret = admit()
            route = Route.of(scope, choice.prefix)
            kind = route.kind
            outcome = await self._decide(scope, receive, route, choice)
            if isinstance(outcome, Onward):
                relay = Relay(scope, receive, send, secret, choice.headers)
                await relay.run(self._upstream, route, *outcome)
        except (Exception, asyncio.CancelledError) as error:
            problem = as_http(error)
            status = 400 if isinstance(error, DataError) else problem.status_code  # as OpenAI does
            outcome = error_reply(status, problem.detail, problem.headers)
        if relay and relay.status and relay.answered_at:
            self._metrics.count_request(kind.value, relay.status, relay.answered_at - started)
        elif isinstance(outcome, Reply):
            self._metrics.count_request(kind.value, outcome.status, perf_counter() - started)
            await outcome.send(send, choice.headers)

    async def _decide(
        self, scope: Scope, receive: Receive, route: Route, choice: Choice
    ) -> Reply | Onward:
        headers = dict(scope["headers"])
        if b"websocket" in headers.get(b"upgrade", b"").lower():
            raise HTTPException(
                403, "offscope cannot check a WebSocket, and carries none. Use HTTP."
            )
        if route.kind is Kind.OTHER:
            if choice.prefix:
                choice.pick()  # a mistyped name should show at the first request
            if not route.is_harmless(scope, self._settings.allowed_routes):
                self._refuse_route(choice.pick())
            return Onward()
        served = choice.pick()
        async with self._uploads.body(receive, headers, MAX_GUARDRAIL_BODY_BYTES) as body:
            try:
                screening = self._screening.screen(served, route, parse(body, headers))
                outcome = await while_connected(screening, receive)
            except (DataError, HTTPException):
                if self._gate.refuse(served, None) is not None:
                    raise
                outcome = Onward()
            if isinstance(outcome, Onward) and outcome.body is None:
                return outcome._replace(body=bytes(body))
            return outcome

    def _refuse_route(self, served: Served) -> None:
        if self._gate.refuse(served, None) is not None:
            raise HTTPException(
                403,
                "offscope cannot check this route, and it may reach a text model. Use "
                "/v1/chat/completions or /v1/responses, or pass it with --allow-route.",
            )
