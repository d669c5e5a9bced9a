"""LiteLLM's generic guardrail: which turn of a gateway's request is judged, and what follows."""

from collections.abc import Awaitable

from offscope.data.chat import turns_to_judge
from offscope.data.text import check_message
from offscope.errors import DataError
from offscope.server.batching import Batcher, Message, OverloadedError
from offscope.server.litellm_rows import conversation
from offscope.server.metrics import Metrics
from offscope.server.schemas import Block, GuardrailRequest, Pass
from offscope.server.settings import ServerSettings

NO_ROLES = (
    "This route does not say which text is the user's, so each must be in scope. "
    "Send a conversation to /v1/chat/completions."
)


class Guardrail:
    def __init__(self, batcher: Batcher, metrics: Metrics, settings: ServerSettings) -> None:
        self._batcher = batcher
        self._outcomes = metrics.guardrail
        self._settings = settings

    def decide(self, request: GuardrailRequest) -> Awaitable[Pass | Block]:
        """Take what is to be judged now, so that the request is not kept while it waits."""
        try:
            return self._judge(_steps(request))
        except DataError as error:
            # Not a 422: a gateway may be set to pass on errors, and padding would then get by.
            return self._refuse(str(error))

    async def _judge(self, steps: list[list[Message]]) -> Pass | Block:
        for messages in steps:
            try:
                check_message("".join(message.text for message in messages))
                verdicts = [verdict for verdict, _ in await self._batcher.check(messages)]
            except DataError as error:
                return await self._refuse(str(error))
            except OverloadedError:
                if self._settings.observe_only:
                    return self._pass("unchecked")
                raise
            small_talk_passes = not self._settings.block_small_talk
            if not all(v.in_scope or (v.small_talk and small_talk_passes) for v in verdicts):
                return await self._refuse(NO_ROLES if len(messages) > 1 else None)
            if not all(verdict.small_talk for verdict in verdicts):
                break
        return self._pass("passed" if steps else "unchecked")

    def _pass(self, outcome: str) -> Pass:
        self._outcomes.labels(outcome).inc()
        return Pass()

    async def _refuse(self, cause: str | None) -> Pass | Block:
        if self._settings.observe_only:
            return self._pass("would_block")
        self._outcomes.labels("blocked").inc()
        return Block(f"{self._settings.refusal} {cause}" if cause else self._settings.refusal)


def _steps(request: GuardrailRequest) -> list[list[Message]]:
    """The messages that must pass. A later step is taken only after one of mere small talk."""
    if request.input_type == "response":
        return []
    texts = request.texts or []
    if request.structured_messages:
        turns = turns_to_judge(conversation(request.structured_messages, texts))
        return [[Message(text, history)] for text, history in turns]
    messages = [Message(text) for text in dict.fromkeys(texts) if text.strip()]
    return [messages] if messages else []
