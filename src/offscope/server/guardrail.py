"""LiteLLM's generic guardrail: which turn of a gateway's request is judged, and what follows."""

from collections.abc import Awaitable

from offscope.errors import DataError
from offscope.server.gate import Gate, Steps, conversation_steps, loose_steps
from offscope.server.litellm_rows import conversation
from offscope.server.models import Served
from offscope.server.schemas import Block, GuardrailRequest, Pass


def decide(gate: Gate, served: Served, request: GuardrailRequest) -> Awaitable[Pass | Block]:
    """Take what is to be judged now, so that the request is not kept while it waits."""
    steps: Steps = []
    cause = None
    try:
        steps = _steps(request)
    except DataError as error:
        # Not a 422: a gateway may be set to pass on errors, and padding would then get by.
        cause = str(error)

    async def answer() -> Pass | Block:
        refusal = gate.refuse(served, cause) if cause else await gate.judge(served, steps)
        return Pass() if refusal is None else Block(refusal)

    return answer()


def _steps(request: GuardrailRequest) -> Steps:
    if request.input_type == "response":
        return []
    texts = request.texts or []
    if request.structured_messages:
        return conversation_steps(conversation(request.structured_messages, texts))
    return loose_steps(texts)
