"""A check in front of a LlamaIndex chat engine or agent.

print(await chat(Detector.load("model"), index.as_chat_engine(), "block my card"))

An off-topic message is neither embedded nor retrieved for, and never enters the memory.
"""

from llama_index.core.agent.workflow import BaseWorkflowAgent
from llama_index.core.chat_engine.types import BaseChatEngine
from llama_index.core.memory import BaseMemory

from offscope import Detector, OffscopeError

REFUSAL = "Sorry, I can't help with that here."


async def chat(detector: Detector, engine: BaseChatEngine, text: str) -> str:
    refusal = await refusal_of(detector, text, engine.chat_history)
    return refusal or str(await engine.achat(text))


async def run(detector: Detector, agent: BaseWorkflowAgent, memory: BaseMemory, text: str) -> str:
    refusal = await refusal_of(detector, text, await memory.aget_all())
    return refusal or str(await agent.run(text, memory=memory))


async def refusal_of(detector: Detector, text: str, history: list) -> str | None:
    try:
        verdict = await detector.acheck(text, history)
    except OffscopeError as error:  # such as a message over the length limit
        return f"{REFUSAL} {error}"
    return None if verdict.in_scope or verdict.small_talk else REFUSAL
