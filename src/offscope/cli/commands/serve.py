"""`offscope serve`"""

import os
import sys
from contextlib import suppress
from pathlib import Path
from threading import Timer
from typing import Annotated

from typer import Argument, Option

from offscope.cli.output import printable
from offscope.errors import DataError
from offscope.server.settings import (
    API_FOLDERS,
    ASSET_FOLDERS,
    EXIT_SECONDS,
    MODEL_NAME,
    ServerSettings,
)


def serve(
    models: Annotated[
        list[str],
        Argument(
            metavar="MODEL | NAME=MODEL...",
            help="A folder written by `offscope train`, or several, each with a name.",
        ),
    ],
    upstream: Annotated[
        str | None,
        Option(
            metavar="URL", help="Be a proxy for this OpenAI-compatible base URL, ending in /v1."
        ),
    ] = None,
    allow_route: Annotated[
        list[str] | None,
        Option(
            metavar="PATH",
            help="A route that the proxy cannot check but is to pass, such as batches. Repeatable.",
        ),
    ] = None,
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
        list[str] | None,
        Option(
            metavar="TEXT",
            help="What a user who is blocked is told. NAME=TEXT is for one model. Repeatable. "
            f"[default: {ServerSettings.refusal}]",
        ),
    ] = None,
    observe_only: Annotated[
        bool,
        Option("--observe-only", help="Only count what the guardrail or the proxy would block."),
    ] = False,
    block_small_talk: Annotated[
        bool, Option("--block-small-talk", help="The guardrail and the proxy judge small talk too.")
    ] = False,
    max_queue: Annotated[
        int, Option(min=1, help="How many requests may wait in a lane before the next gets 503.")
    ] = ServerSettings.max_queue,
    threads: Annotated[
        int | None, Option(min=1, help="Threads for the model. [default: one a core]")
    ] = None,
) -> None:
    """Serve models over HTTP: an API, a page, a guardrail for LiteLLM and a proxy for OpenAI."""
    from offscope.server.models import UNNAMED
    from offscope.server.run import run_server

    def announce(url: str) -> None:
        print(f"Serving at {url} (API docs at /docs). Ctrl-C stops.", flush=True)
        for name in folders if upstream else ():
            print(f"Give your OpenAI client the base URL {url}{name and '/'}{name}/v1", flush=True)
        if observe_only:
            print("Observing only: nothing is blocked.", flush=True)

    if allow_route and not upstream:
        raise DataError("--allow-route is for the proxy. Give --upstream too.")
    folders = _named_folders(models) or {UNNAMED: Path(models[0])}
    refusals = {UNNAMED: ServerSettings.refusal}
    for text in refusal or ():
        name, equals, own = text.partition("=")
        refusals |= {name: own} if name and equals and name in folders else {UNNAMED: text}
    settings = ServerSettings(
        api_key=api_key and api_key.strip(),
        refusal=refusals.pop(UNNAMED),
        refusals=refusals,
        observe_only=observe_only,
        block_small_talk=block_small_talk,
        max_queue=max_queue,
        threads=threads,
        upstream=upstream,
        allowed_routes=tuple(allow_route or ()),
    )
    run_server(folders, host, port, settings, announce, _report)
    # Python waits for its threads, and one may be deep in a check that no one awaits any more.
    deadline = Timer(EXIT_SECONDS, os._exit, [0])
    deadline.daemon = True
    deadline.start()


def _named_folders(arguments: list[str]) -> dict[str, Path]:
    """Empty for a lone MODEL, whose path may hold a "=" too."""
    if len(arguments) == 1 and ("=" not in arguments[0] or Path(arguments[0]).exists()):
        return {}
    folders = {}
    for argument in arguments:
        name, _, folder = argument.partition("=")
        if not (folder and MODEL_NAME.fullmatch(name)):
            raise DataError(
                f"'{argument}' is not NAME=MODEL. Each of several models needs a name of letters, "
                "digits, dots, dashes and underscores, as in bank=models/bank."
            )
        if name in folders or name in API_FOLDERS + ASSET_FOLDERS:
            raise DataError(f"The path /{name} is taken. Give {folder} another name.")
        folders[name] = Path(folder).expanduser()  # not every shell expands ~ after =
    return folders


def _report(line: str) -> None:
    with suppress(OSError):  # the server outlives its terminal
        print(printable(line), file=sys.stderr, flush=True)
