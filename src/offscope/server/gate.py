"""Whether a turn may go on to a language model, for LiteLLM's guardrail and for the proxy."""

from collections.abc import Iterable

from offscope.data.chat import turns_to_judge
from offscope.data.text import check_message
from offscope.errors import DataError
from offscope.server.batching import Batcher, Message, OverloadedError
from offscope.server.models import Served
from offscope.server.settings import ServerSettings
from offscope.verdict import Verdict

NO_ROLES = (
    "This route does not say which text is the user's, so each must be in scope. "
    "Send a conversation to /v1/chat/completions."
)

# The messages that must pass. A later step is taken only after one of mere small talk.
Steps = list[list[Message]]


def conversation_steps(messages: Iterable[object]) -> Steps:
    return [[Message(text, history)] for text, history in turns_to_judge(messages)]


def loose_steps(texts: Iterable[str]) -> Steps:
    """For texts that come without roles."""
    messages = [Message(text) for text in dict.fromkeys(texts) if text.strip()]
    return [messages] if messages else []


class Gate:
    """Its decisions are what to tell the user, or None to let the request go on. It counts them."""

    def __init__(self, batcher: Batcher, settings: ServerSettings) -> None:
        self._batcher = batcher
        self._settings = settings

    async def judge(self, served: Served, steps: Steps) -> str | None:
        for messages in steps:
            try:
                check_message("".join(message.text for message in messages))
                verdicts = [verdict for verdict, _ in await self._batcher.check(served, messages)]
            except DataError as error:
                return self.refuse(served, str(error))
            except OverloadedError:
                if self._settings.observe_only:
                    return _passed(served, "unchecked")
                raise
            if not all(map(self._allows, verdicts)):
                return self.refuse(served, NO_ROLES if len(messages) > 1 else None)
            if not all(verdict.small_talk for verdict in verdicts):
                break
        return _passed(served, "passed" if steps else "unchecked")

    def refuse(self, served: Served, cause: str | None) -> str | None:
        if self._settings.observe_only:
            return _passed(served, "would_block")
        served.metrics.guardrail.labels("blocked").inc()
        refusal = self._settings.refusal_of(served.name)
        return f"{refusal} {cause}" if cause else refusal

    async def allows_each(self, served: Served, messages: list[Message]) -> list[bool]:
        """For earlier turns. They come again with every request, so they are not counted."""
        results = await self._batcher.check(served, messages, counted=False)
        return [self._allows(verdict) for verdict, _ in results]

    def _allows(self, verdict: Verdict) -> bool:
        return verdict.in_scope or (verdict.small_talk and not self._settings.block_small_talk)


def _passed(served: Served, outcome: str) -> str | None:
    served.metrics.guardrail.labels(outcome).inc()
    return None
