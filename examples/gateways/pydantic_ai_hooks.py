"""Hooks for Pydantic AI that answer off-topic messages in the model's place.

agent = Agent(llm, capabilities=[stay_in_scope(Detector.load("model"))])
"""

from dataclasses import replace
from itertools import pairwise

from pydantic_ai import ModelResponse, TextContent, TextPart, UserPromptPart
from pydantic_ai.capabilities import Hooks
from pydantic_ai.exceptions import SkipModelRequest

from offscope import Detector, OffscopeError
from offscope.data.chat import turns_to_judge

MARK = "offscope"


def stay_in_scope(
    detector: Detector, refusal: str = "Sorry, I can't help with that here."
) -> Hooks:
    def answer_with(text):
        return SkipModelRequest(ModelResponse([TextPart(text)], model_name=MARK))

    async def check_scope(context, request):
        messages = list(without_refused(request.messages))
        for text, history in turns_to_judge(turns_in(messages)):
            try:
                verdict = await detector.acheck(text, history)
            except OffscopeError as error:  # such as a message over the length limit
                raise answer_with(f"{refusal} {error}") from None
            if not verdict.small_talk:
                if verdict.in_scope:
                    break
                raise answer_with(refusal)
        return replace(request, messages=messages)

    return Hooks(before_model_request=check_scope)


def without_refused(messages):
    """Your history keeps refused turns, and the model is not sent them."""
    for message, following in pairwise([*messages, None]):
        if getattr(following, "model_name", None) == MARK:  # it may hold the system prompt too
            if parts := [part for part in message.parts if not isinstance(part, UserPromptPart)]:
                yield replace(message, parts=parts)
        elif getattr(message, "model_name", None) != MARK:
            yield message


def turns_in(messages):
    for message in messages:
        if isinstance(message, ModelResponse):
            yield "assistant", message.text
        for part in message.parts:
            if isinstance(part, UserPromptPart):
                items = [part.content] if isinstance(part.content, str) else part.content
                yield "user", [i.content if isinstance(i, TextContent) else i for i in items]
