"""The owner's choices for a server, and its fixed limits."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

MAX_BATCH_MESSAGES = 10_000
MAX_BODY_BYTES = 4 * 2**20
MAX_GUARDRAIL_BODY_BYTES = 32 * 2**20  # gateways send whole conversations, images included
STALL_SECONDS = 10  # several lost packets in a row are sent again in less
ROOM_SECONDS = 2 * STALL_SECONDS  # a large body that waits for room outlasts a stalled one
# Kubernetes kills a process 30 seconds after SIGTERM.
DRAIN_SECONDS = 25
EXIT_SECONDS = 2

MODEL_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]*")  # it stands in URLs as it is
API_FOLDERS = ("v1", "beta")
ASSET_FOLDERS = ("static", "swagger")


@dataclass(frozen=True)
class ServerSettings:
    """How to serve.

    Attributes:
        api_key: What clients must present. Without one, only this machine is served.
        refusal: What the guardrail tells a user whose message it blocks.
        refusals: The same for single models, by their names.
        observe_only: The guardrail counts what it would block, and blocks nothing.
        block_small_talk: The guardrail judges greetings and thanks like any other message.
        max_queue: How many requests may wait in a lane before the next one gets 503.
        threads: How many threads run the model. None takes one a core.
        upstream: The base URL of an OpenAI-compatible API, for which the server is then a proxy.
        allowed_routes: Routes under it that the proxy cannot check, and passes all the same.
    """

    api_key: str | None = field(default=None, repr=False)
    refusal: str = "Sorry, I can't help with that here."
    refusals: Mapping[str, str] = field(default_factory=dict)
    observe_only: bool = False
    block_small_talk: bool = False
    max_queue: int = 1024
    threads: int | None = None
    upstream: str | None = None
    allowed_routes: tuple[str, ...] = ()

    def refusal_of(self, model: str) -> str:
        return self.refusals.get(model, self.refusal)
