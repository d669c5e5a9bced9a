"""The owner's choices for a server, and its fixed limits."""

from dataclasses import dataclass, field

MAX_BATCH_MESSAGES = 10_000
MAX_BODY_BYTES = 4 * 2**20
MAX_GUARDRAIL_BODY_BYTES = 32 * 2**20  # gateways send whole conversations, images included
STALL_SECONDS = 10  # several lost packets in a row are sent again in less
ROOM_SECONDS = 2 * STALL_SECONDS  # a large body that waits for room outlasts a stalled one
# Kubernetes kills a process 30 seconds after SIGTERM.
DRAIN_SECONDS = 25
EXIT_SECONDS = 2


@dataclass(frozen=True)
class ServerSettings:
    """How to serve.

    Attributes:
        api_key: What clients must present. Without one, only this machine is served.
        refusal: What the guardrail tells a user whose message it blocks.
        observe_only: The guardrail counts what it would block, and blocks nothing.
        block_small_talk: The guardrail judges greetings and thanks like any other message.
        max_queue: How many requests may wait in a lane before the next one gets 503.
        threads: How many threads run the model. None takes one a core.
    """

    api_key: str | None = field(default=None, repr=False)
    refusal: str = "Sorry, I can't help with that here."
    observe_only: bool = False
    block_small_talk: bool = False
    max_queue: int = 1024
    threads: int | None = None
