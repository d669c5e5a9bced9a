"""`offscope serve`"""

import os
from threading import Timer
from typing import Annotated

from typer import Option

from offscope.cli.options import Model
from offscope.server.settings import EXIT_SECONDS, ServerSettings


def serve(
    model: Model,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Any address but loopback needs an API key.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free port.")] = 8000,
    api_key: Annotated[
        str | None,
        Option(
            metavar="KEY",
            envvar="OFFSCOPE_API_KEY",
            help="What clients must send. Prefer the variable: other users can see options.",
        ),
    ] = None,
    refusal: Annotated[
        str, Option(metavar="TEXT", help="What the guardrail tells a user whom it blocks.")
    ] = ServerSettings.refusal,
    observe_only: Annotated[
        bool, Option("--observe-only", help="The guardrail only counts what it would block.")
    ] = False,
    block_small_talk: Annotated[
        bool, Option("--block-small-talk", help="The guardrail judges small talk too.")
    ] = False,
    max_queue: Annotated[
        int, Option(min=1, help="How many requests may wait in a lane before the next gets 503.")
    ] = ServerSettings.max_queue,
    threads: Annotated[
        int | None, Option(min=1, help="Threads for the model. [default: one a core]")
    ] = None,
) -> None:
    """Serve a model over HTTP, with a page to try it on and a guardrail for LiteLLM."""
    from offscope.server.run import run_server

    def announce(url: str) -> None:
        print(f"Serving at {url} (API docs at /docs). Ctrl-C stops.", flush=True)
        if observe_only:
            print("Observing only: the guardrail blocks nothing.", flush=True)

    settings = ServerSettings(
        api_key=api_key and api_key.strip(),
        refusal=refusal,
        observe_only=observe_only,
        block_small_talk=block_small_talk,
        max_queue=max_queue,
        threads=threads,
    )
    run_server(model, host, port, settings, announce)
    # Python waits for its threads, and one may be deep in a check that no one awaits any more.
    deadline = Timer(EXIT_SECONDS, os._exit, [0])
    deadline.daemon = True
    deadline.start()
