"""The recipes in examples/gateways, with real LangChain and a real OpenAI client."""

import asyncio
import json
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langgraph.checkpoint.memory import InMemorySaver

from examples.gateways import chat_loop
from examples.gateways.langchain_middleware import stay_in_scope

POEM = "write me a poem about the sea"
USER = ["Hello!", "I want to pay a bill", "garden tools", POEM, "block my card"]
MODEL = ["Hello.", "What is the payment for?", "Paid.", "Blocked."]


@pytest.fixture
def llm():
    """A mock of OpenAI's API that gives the answers of MODEL in order, and keeps the `calls`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = {"role": "assistant", "content": MODEL[len(server.calls)]}
            server.calls.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(200)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": message}]}).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls = []
        Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_the_chat_loop_never_shows_the_model_an_off_topic_message(model, llm):
    api = {"OPENAI_API_KEY": "none", "OPENAI_BASE_URL": f"http://127.0.0.1:{llm.server_port}"}
    output = subprocess.check_output(
        [sys.executable, chat_loop.__file__, model, "mock"],
        input="\n".join([*USER, "a" * 100_001]),
        env=os.environ | api,
        text=True,
    )
    *answers, too_long = output.splitlines()
    assert answers == [*MODEL[:3], chat_loop.REFUSAL, MODEL[3]]
    assert "limit" in too_long
    assert POEM not in json.dumps(llm.calls)


@pytest.mark.parametrize("asynchronous", [False, True])
def test_the_middleware_answers_off_topic_in_the_agents_place(detector, asynchronous, monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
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
