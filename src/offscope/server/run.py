"""Listening, and stopping without losing a request."""

import asyncio
import signal
import socket
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from offscope.errors import DataError, OffscopeError
from offscope.server.access import is_loopback
from offscope.server.app import create_app
from offscope.server.reloading import Reloader
from offscope.server.settings import DRAIN_SECONDS, ROOM_SECONDS, STALL_SECONDS, ServerSettings
from offscope.support.threads import one_blas_thread

# Longer than gateways and load balancers keep an idle connection, so that they close it first.
KEEP_ALIVE_SECONDS = 130
SILENCE_SECONDS = ROOM_SECONDS + STALL_SECONDS  # so that a handler that is reading answers first


class _Connection(HttpToolsProtocol):
    """Closed if it falls silent where no handler is reading: in a head, or in a refused body.

    Uvicorn times only the wait after an answer.
    """

    _in_request = False

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._close_after = partial(asyncio.get_running_loop().call_later, callback=transport.close)
        self._timer = self._close_after(KEEP_ALIVE_SECONDS)  # a pool may connect early

    def data_received(self, data: bytes | memoryview) -> None:
        self._timer.cancel()
        super().data_received(data)
        if self._in_request:
            self._timer = self._close_after(SILENCE_SECONDS)

    def on_message_begin(self) -> None:
        self._in_request = True
        super().on_message_begin()

    def on_message_complete(self) -> None:
        self._in_request = False
        super().on_message_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)


def run_server(
    folders: Mapping[str, Path],
    host: str,
    port: int,
    settings: ServerSettings,
    on_ready: Callable[[str], None] = print,
    on_reload: Callable[[str], None] = print,
) -> None:
    """Serve until SIGTERM or Ctrl-C, then give the requests in flight `DRAIN_SECONDS` to finish.

    `folders` are the models, by name. `on_ready` is given the server's URL once it accepts
    connections, and `on_reload` a line on each model that is taken up later, or fails to be.
    """
    if not settings.api_key and not is_loopback(host):
        raise DataError(
            f"Other machines could reach '{host}', so serving there needs an API key. "
            "Set OFFSCOPE_API_KEY, or leave out --host to serve this machine alone."
        )
    if settings.upstream is not None:
        _check_upstream(settings.upstream, port)
    reloader = Reloader(folders, settings.threads, on_reload)
    config = uvicorn.Config(
        create_app(reloader.models, settings),
        access_log=False,  # a URL may hold a message
        log_level="warning",
        proxy_headers=False,
        server_header=False,
        http=_Connection,
        ws="none",
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=DRAIN_SECONDS,
    )
    server = uvicorn.Server(config)
    with listen(host, port, config.backlog) as listener, reloader.watching(), one_blas_thread():
        # Uvicorn raises the signal again once it has drained. With this handler, that exits 0.
        stops = (signal.SIGTERM, signal.SIGINT)
        handlers = {stop: signal.signal(stop, server.handle_exit) for stop in stops}
        if hangup := getattr(signal, "SIGHUP", None):  # Windows has none
            handlers[hangup] = signal.signal(hangup, lambda *_: reloader.reload_soon())
        name = f"[{host}]" if ":" in host else host
        on_ready(f"http://{name}:{listener.getsockname()[1]}")
        try:
            server.run([listener])
        finally:
            for stop, handler in handlers.items():
                signal.signal(stop, handler)


def _check_upstream(upstream: str, own_port: int) -> None:
    try:
        url = urlsplit(upstream)
        host, port = url.hostname, url.port
        usable = url.scheme in ("http", "https") and not (url.query or url.fragment)
    except ValueError:
        usable = False
    if not (usable and host) or "@" in url.netloc:
        raise DataError(
            "--upstream must be a base URL such as https://api.openai.com/v1, with no query and "
            "no password. Callers send their own keys."
        )
    if port == own_port and is_loopback(host):
        raise DataError(f"--upstream names this server's own port, {port}. Choose another --port.")


def listen(host: str, port: int, backlog: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=backlog)
    except OSError as error:
        raise OffscopeError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. "
            "Choose another --host or --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
