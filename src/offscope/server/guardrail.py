"""LiteLLM's generic guardrail: which turn of a gateway's request is judged, and what follows."""

from offscope.data.history import read_history
from offscope.errors import DataError
from offscope.server.batching import Batcher, Message, OverloadedError
from offscope.server.metrics import Metrics
from offscope.server.schemas import Block, GuardrailRequest, Pass
from offscope.server.settings import ServerSettings


class Guardrail:
    def __init__(self, batcher: Batcher, metrics: Metrics, settings: ServerSettings) -> None:
        self._batcher = batcher
        self._outcomes = metrics.guardrail
        self._settings = settings

    async def decide(self, request: GuardrailRequest) -> Pass | Block:
        try:
            message = _last_user_turn(request)
            if message is None:
                return self._pass("unchecked")
            [(verdict, _)] = await self._batcher.check([message])
        except DataError as error:
            # Not a 422: a gateway may be set to pass on errors, and padding would then get by.
            return self._block(f"{self._settings.refusal} {error}")
        except OverloadedError:
            if self._settings.observe_only:
                return self._pass("unchecked")
            raise
        if verdict.in_scope or (verdict.small_talk and not self._settings.block_small_talk):
            return self._pass("passed")
        return self._block(self._settings.refusal)

    def _pass(self, outcome: str) -> Pass:
        self._outcomes.labels(outcome).inc()
        return Pass()

    def _block(self, reason: str) -> Pass | Block:
        if self._settings.observe_only:
            return self._pass("would_block")
        self._outcomes.labels("blocked").inc()
        return Block(reason)


def _last_user_turn(request: GuardrailRequest) -> Message | None:
    """The message to judge. None for the model's own response, or a turn with no text."""
    if request.input_type == "response":
        return None
    # `texts` has no roles and may begin with a system prompt, so it gives no history.
    messages = request.structured_messages or [
        {"role": "user", "content": text} for text in (request.texts or [])[-1:]
    ]
    for index in reversed(range(len(messages))):
        if messages[index].get("role") == "user":
            turn = read_history([messages[index]])
            return Message(turn[0].text, read_history(messages[:index])) if turn else None
    return None
