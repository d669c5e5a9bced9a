"""A check in front of a LlamaIndex chat engine or agent.

print(await chat(Detector.load("model"), index.as_chat_engine(), "block my card"))

An off-topic message is neither embedded nor retrieved for, and never enters the memory.
"""

from llama_index.core.agent.workflow import BaseWorkflowAgent
from llama_index.core.chat_engine.types import BaseChatEngine
from llama_index.core.memory import BaseMemory

from offscope import Detector

REFUSAL = "Sorry, I can't help with that here."


async def chat(detector: Detector, engine: BaseChatEngine, text: str) -> str:
    verdict = await detector.acheck(text, engine.chat_history)
    return str(await engine.achat(text)) if verdict or verdict.small_talk else REFUSAL


async def run(detector: Detector, agent: BaseWorkflowAgent, memory: BaseMemory, text: str) -> str:
    verdict = await detector.acheck(text, await memory.aget_all())
    return str(await agent.run(text, memory=memory)) if verdict or verdict.small_talk else REFUSAL
