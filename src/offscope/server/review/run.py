"""Serve the page until the owner has finished."""

import signal
import sys
from collections.abc import Callable
from pathlib import Path

import uvicorn

from offscope.review import Review
from offscope.server.review.app import ReviewApp
from offscope.server.review.keeper import Keeper
from offscope.server.run import listen

_HOST = "127.0.0.1"
# A question takes hundreds of NumPy calls, and each waits this long for the thread that trains.
_SWITCH_SECONDS = 0.0002


def run_review(
    review: Review, answers: Path, output: Path, port: int, on_ready: Callable[[str], None]
) -> Keeper:
    """Return on Finish, Ctrl-C or SIGTERM. The keeper may then still lack the last answers."""

    def stop(*_: object) -> None:
        server.should_exit = True

    with listen(_HOST, port, backlog=64) as listener:
        keeper = Keeper(review, output)
        config = uvicorn.Config(
            ReviewApp(review, keeper, answers, stop),
            access_log=False,
            log_level="warning",
            lifespan="off",
            proxy_headers=False,
            server_header=False,
            ws="none",
        )
        server = uvicorn.Server(config)
        # Uvicorn raises the signal again once it has stopped. With this handler, the save follows.
        handlers = {
            number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)
        }
        interval = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_SECONDS)
        try:
            on_ready(f"http://{_HOST}:{listener.getsockname()[1]}")
            server.run([listener])
        finally:
            sys.setswitchinterval(interval)
            for number, handler in handlers.items():
                signal.signal(number, handler)
    return keeper
