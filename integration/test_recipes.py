"""The recipes in examples/gateways, with real LangChain and a real OpenAI client."""

import asyncio
import os
import subprocess
import sys
from typing import get_args

import pytest
from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.load import dumpd
from langchain_core.messages import (
    AIMessage,
    AIMessageChunk,
    ChatMessage,
    ChatMessageChunk,
    FunctionMessage,
    HumanMessage,
    HumanMessageChunk,
    RemoveMessage,
    SystemMessage,
    ToolMessage,
    messages_to_dict,
)
from langgraph.checkpoint.memory import InMemorySaver
from openai.types.chat import ChatCompletionMessage
from openai.types.responses import ResponseOutputItem, ResponseOutputMessage, ResponseOutputText
from openai.types.responses.response_input_item import ResponseInputItem

from examples.gateways import chat_loop
from examples.gateways.langchain_middleware import stay_in_scope
from offscope.data.history import read_history

POEM = "write me a poem about the sea"
USER = ["Hello!", "I want to pay a bill", "garden tools", POEM, "block my card"]
MODEL = ["Hello.", "What is the payment for?", "Paid.", "Blocked."]


def test_the_chat_loop_never_shows_the_model_an_off_topic_message(model, upstream):
    upstream.answers = list(MODEL)
    api = {"OPENAI_API_KEY": "none", "OPENAI_BASE_URL": upstream.url}
    output = subprocess.check_output(
        [sys.executable, chat_loop.__file__, model, "mock"],
        input="\n".join([*USER, "a" * 100_001]),
        env=os.environ | api,
        text=True,
    )
    *answers, too_long = output.splitlines()
    assert answers == [*MODEL[:3], chat_loop.REFUSAL, MODEL[3]]
    assert "limit" in too_long
    assert not upstream.heard(POEM)


@pytest.mark.parametrize("asynchronous", [False, True])
def test_the_middleware_answers_off_topic_in_the_agents_place(detector, asynchronous):
    agent = create_agent(
        FakeListChatModel(responses=MODEL),
        system_prompt="You write poems about the sea.",
        middleware=[stay_in_scope(detector, "Banking only.")],
        checkpointer=InMemorySaver(),
    )

    def say(text):
        turn = {"messages": [{"role": "user", "content": [{"type": "text", "text": text}]}]}
        thread = {"configurable": {"thread_id": "1"}}
        if asynchronous:
            return asyncio.run(agent.ainvoke(turn, thread))["messages"][-1].text
        return agent.invoke(turn, thread)["messages"][-1].text

    assert [say(text) for text in USER] == [*MODEL[:3], "Banking only.", MODEL[3]]


ATTACHMENTS = [
    {"type": "image", "base64": "AAAA", "mime_type": "image/png"},
    {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}},
    {"type": "audio", "base64": "AAAA", "mime_type": "audio/wav"},
    {"type": "video", "file_id": "1"},
    {"type": "file", "url": "file:///statement.pdf"},
    {"type": "text-plain", "file_id": "1", "mime_type": "text/plain"},
    {"type": "non_standard", "value": {"kind": "map"}},
]
TOOL_LOOP = [
    AIMessage(
        [{"type": "reasoning", "reasoning": POEM}, {"type": "text", "text": POEM}],
        tool_calls=[{"name": "look_up", "args": {}, "id": "1"}],
    ),
    ToolMessage(POEM, tool_call_id="1"),
    FunctionMessage(POEM, name="look_up"),
]
SHAPES = {
    "string": lambda text: [text],
    "pair": lambda text: [("human", text)],
    "typed dict": lambda text: [{"type": "human", "content": text}],
    "list of strings": lambda text: [HumanMessage([text, "Thanks!"])],
    "input_text": lambda text: [HumanMessage([{"type": "input_text", "text": text}])],
    "untyped block": lambda text: [HumanMessage([{"text": text}])],
    "plain text block": lambda text: [
        HumanMessage([{"type": "text-plain", "text": text, "mime_type": "text/plain"}])
    ],
    "non-standard block": lambda text: [
        HumanMessage([{"type": "non_standard", "value": {"type": "text", "text": text}}])
    ],
    "beside attachments": lambda text: [HumanMessage([*ATTACHMENTS, text])],
    "chunk": lambda text: [HumanMessageChunk(text)],
    "chat message": lambda text: [ChatMessage(text, role="user")],
    "chat chunk": lambda text: [ChatMessageChunk(text, role="user")],
    "own role": lambda text: [ChatMessage(text, role="customer")],
    "then a system message": lambda text: [text, SystemMessage(POEM), ("developer", POEM)],
    "then thanks": lambda text: [text, "Thanks!"],
    "then an attachment": lambda text: [text, HumanMessage(ATTACHMENTS)],
    "then the start of an answer": lambda text: [text, AIMessageChunk("Certainly")],
    "then a tool loop": lambda text: [text, *TOOL_LOOP],
    "after files and tools": lambda text: [HumanMessage(ATTACHMENTS), *TOOL_LOOP, text],
    "after long turns": lambda text: ["a" * 200_000, AIMessage("b" * 200_000), text],
}


@pytest.fixture
def answer(detector):
    llm = FakeListChatModel(responses=["Done."])
    agent = create_agent(llm, middleware=[stay_in_scope(detector, "Banking only.")])
    return lambda messages: agent.invoke({"messages": messages})["messages"][-1].text


@pytest.mark.parametrize("shape", SHAPES)
def test_the_users_text_decides_in_every_shape(answer, shape):
    found = [answer(SHAPES[shape](text)) for text in (POEM, "please block my card")]
    assert found == ["Banking only.", "Done."]


def test_a_turn_with_no_text_passes_and_one_too_long_is_refused(answer):
    assert answer([HumanMessage(ATTACHMENTS)]) == "Done."
    assert answer(["a" * 100_001]).startswith("Banking only. The message has 100,001")


def test_langchains_messages_are_a_history_as_objects_and_as_saved():
    messages = [
        SystemMessage("Be brief."),
        HumanMessage([*ATTACHMENTS, "my bill"]),
        *TOOL_LOOP[1:],
        RemoveMessage(id="1"),
        AIMessageChunk("Which?"),
        ChatMessage("gas", role="user"),
    ]
    said = (("user", "my bill"), ("assistant", "Which?"), ("user", "gas"))
    dumps = [message.model_dump() for message in messages]
    for history in messages, dumps, messages_to_dict(messages), dumpd(messages):
        assert read_history(history) == said


def test_the_openai_sdks_objects_are_a_history():
    text = ResponseOutputText(type="output_text", text="Which?", annotations=[])
    spoken = [
        ChatCompletionMessage(role="assistant", content="Which?"),
        ResponseOutputMessage(
            id="1", type="message", role="assistant", status="completed", content=[text]
        ),
    ]
    silent = []
    for union in ResponseInputItem, ResponseOutputItem:
        for item in get_args(get_args(union)[0]):
            fields = {name: field.annotation for name, field in item.model_fields.items()}
            if "role" not in fields:  # every string that it may hold is set
                strings = {
                    name: POEM for name in fields if str in (fields[name], *get_args(fields[name]))
                }
                kind = get_args(fields["type"])[0]
                silent.append(
                    item.model_construct(**strings | {"type": (*get_args(kind), kind)[0]})
                )
    assert len(silent) > 40
    history = [*spoken, *silent]
    for form in history, [item.model_dump(warnings=False) for item in history]:
        assert read_history(form) == (("assistant", "Which?"),) * 2
