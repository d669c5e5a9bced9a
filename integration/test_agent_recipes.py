"""The recipes for agent frameworks, with the real libraries and a mock of OpenAI's API."""

import asyncio
import json

import agents
import pydantic_ai
import pytest
from llama_index.core import Document, MockEmbedding, VectorStoreIndex
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.memory import Memory
from llama_index.llms.openai import OpenAI as LlamaOpenAI
from openai import AsyncOpenAI
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from examples.gateways import llama_index_chat, openai_agents_guardrail, pydantic_ai_hooks

POEM, CARD, SYSTEM = "write me a poem about the sea", "block my card", "You are a teller."
REFUSAL = llama_index_chat.REFUSAL
TOO_LONG = "a" * 100_001
CHAT = [
    (POEM, REFUSAL),
    ("Hello!", "Hello."),
    ("I want to pay a bill", "What is the payment for?"),
    ("garden tools", "Paid."),
    (POEM, REFUSAL),
    ("thanks", "Not at all."),
    (CARD, "Blocked."),
]


@pytest.fixture
def client(upstream):
    return AsyncOpenAI(base_url=upstream.url, api_key="none")


@pytest.fixture
def converse(upstream):
    """Hold CHAT through `say`, which must keep the poems from the model, and nothing else."""

    async def hold(say):
        assert (await say(TOO_LONG)).startswith(REFUSAL)
        return [(text, await say(text)) for text, _ in CHAT]

    def check(say):
        upstream.answers = [answer for _, answer in CHAT if answer != REFUSAL]
        assert asyncio.run(hold(say)) == CHAT
        assert not upstream.heard(POEM)
        assert not upstream.heard(TOO_LONG)
        last = upstream.calls[-1].body.decode()
        assert [text for text, _ in CHAT if text not in last] == [POEM, POEM]
        assert (len(upstream.calls), SYSTEM in last) == (5, True)

    return check


@pytest.mark.parametrize("api", [agents.OpenAIResponsesModel, agents.OpenAIChatCompletionsModel])
def test_the_agents_sdk(detector, client, converse, api):
    guardrail = openai_agents_guardrail.stay_in_scope(detector)
    agent = agents.Agent(
        "Teller", instructions=SYSTEM, model=api("mock", client), input_guardrails=[guardrail]
    )
    session = agents.SQLiteSession("1")
    converse(lambda text: openai_agents_guardrail.answer(agent, text, session))
    with pytest.raises(agents.InputGuardrailTripwireTriggered):
        asyncio.run(agents.Runner.run(agent, POEM))


def test_a_referee_decides_what_offscope_is_unsure_of_and_nothing_else(
    detector, bank, client, upstream
):
    lines = (bank / "logs.txt").read_text(encoding="utf-8").splitlines()[:300]
    found = zip(lines, detector.check_many(lines), strict=True)
    unsure = {v.in_scope: line for line, v in found if v.unsure and not v.small_talk}
    llm = agents.OpenAIResponsesModel("mock", client)
    referee = openai_agents_guardrail.referee("banking", llm)
    guardrail = openai_agents_guardrail.stay_in_scope(detector, referee)
    agent = agents.Agent("Teller", model=llm, input_guardrails=[guardrail])
    yes, no = (json.dumps({"response": ruling}) for ruling in (True, False))
    cases = [
        (unsure[False], [yes, "Done."], "Done."),
        (unsure[True], [no], REFUSAL),
        (unsure[False], ["I cannot say."], REFUSAL),
        (unsure[True], ["I cannot say.", "Done."], "Done."),
        (CARD, ["Done."], "Done."),
        (POEM, [], REFUSAL),
    ]

    async def ask_each():
        for text, answers, expected in cases:
            upstream.reset()
            upstream.answers = list(answers)
            session = agents.SQLiteSession("1")
            assert await openai_agents_guardrail.answer(agent, text, session) == expected
            assert len(upstream.calls) == len(answers)

    asyncio.run(ask_each())


@pytest.fixture
def pydantic_agent(detector, client):
    llm = OpenAIChatModel("mock", provider=OpenAIProvider(openai_client=client))
    hooks = pydantic_ai_hooks.stay_in_scope(detector)
    return pydantic_ai.Agent(llm, system_prompt=SYSTEM, capabilities=[hooks])


@pytest.mark.parametrize("streamed", [False, True])
def test_pydantic_ai(pydantic_agent, converse, streamed):
    saved = [b"[]"]

    async def say(text):
        history = pydantic_ai.ModelMessagesTypeAdapter.validate_json(saved[-1])
        if streamed:
            async with pydantic_agent.run_stream(text, message_history=history) as result:
                output = await result.get_output()
        else:
            result = await pydantic_agent.run(text, message_history=history)
            output = result.output
        saved.append(result.all_messages_json())
        return output

    converse(say)
    assert saved[-1].count(POEM.encode()) == 2


def test_pydantic_ai_reads_text_beside_attachments(pydantic_agent):
    async def ask():
        image = pydantic_ai.BinaryContent(b"1", media_type="image/png")
        prompts = [[image, pydantic_ai.TextContent(POEM)], [POEM, image], [image, CARD]]
        return [(await pydantic_agent.run(prompt)).output for prompt in prompts]

    assert asyncio.run(ask()) == [REFUSAL, REFUSAL, "Done."]


@pytest.fixture
def llama(upstream):
    return LlamaOpenAI("gpt-4o-mini", api_base=upstream.url, api_key="none")


def test_a_llama_index_chat_engine(detector, llama, converse):
    documents = [Document(text="Cards are blocked at once.")]
    index = VectorStoreIndex(documents, embed_model=MockEmbedding(embed_dim=4))
    engine = index.as_chat_engine("context", llm=llama, system_prompt=SYSTEM)
    converse(lambda text: llama_index_chat.chat(detector, engine, text))


def test_a_llama_index_agent(detector, llama, converse):
    agent = FunctionAgent(llm=llama, system_prompt=SYSTEM, streaming=False)
    memory = Memory.from_defaults()
    converse(lambda text: llama_index_chat.run(detector, agent, memory, text))


def test_the_agents_sdk_needs_no_recipe_behind_the_proxy(serve, upstream, converse):
    server = serve("--upstream", upstream.url)
    client = AsyncOpenAI(base_url=f"{server.url}/v1", api_key="none")
    llm = agents.OpenAIResponsesModel("mock", client)
    agent, session = (
        agents.Agent("Teller", instructions=SYSTEM, model=llm),
        agents.SQLiteSession("1"),
    )

    async def say(text):
        result = agents.Runner.run_streamed(agent, text, session=session)
        async for _ in result.stream_events():
            pass
        return result.final_output

    converse(say)
