"""A real LiteLLM proxy on loopback, set up from the example, with a mock model."""

import os
import shutil
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
import yaml

from integration.litellm_shapes import CARD, POEM, REQUESTS, UNSEEN
from integration.processes import free_port, running

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples" / "gateways"
LITELLM = ROOT / ".venv-litellm" / "bin" / "litellm"
KEY, MASTER_KEY = "key-for-offscope", "sk-key-for-the-proxy-in-this-test-alone"
REFUSAL = "I only do banking."
ANSWER = "Roses are red"

# Without these, LiteLLM downloads price lists and more. Its telemetry is off unless chosen.
LOCAL_ONLY = {
    f"LITELLM_LOCAL_{name}": "True"
    for name in (
        "MODEL_COST_MAP",
        "ANTHROPIC_BETA_HEADERS",
        "AUTOROUTER_PRESETS",
        "BLOG_POSTS",
        "POLICY_TEMPLATES",
    )
}


@pytest.fixture(scope="module")
def guardrail_port():
    return free_port()


@pytest.fixture
def guardrail(serve, guardrail_port):
    """Start offscope where the proxy expects it, for one test."""
    with ExitStack() as servers:

        def start(*options):
            server = serve(
                "--port", str(guardrail_port), "--api-key", KEY, "--refusal", REFUSAL, *options
            )
            servers.callback(server.wait)
            servers.callback(server.terminate)
            return server

        yield start


def running_proxy(folder, guardrail_port, apis=(), **changes):
    """`apis` are further models, each a name and the base URL of an OpenAI-compatible API."""
    config = yaml.safe_load((EXAMPLES / "litellm.yaml").read_text())
    shutil.copy(EXAMPLES / "litellm_hook.py", folder)
    changes |= {"api_base": f"http://127.0.0.1:{guardrail_port}", "timeout": 30}
    config["guardrails"][0]["litellm_params"].update(changes)
    # Should a route ignore the mock response, its call stays on this machine.
    config["model_list"][0]["litellm_params"] |= {
        "api_base": changes["api_base"],
        "api_key": "none",
    }
    for name, url in apis:
        params = {"model": "openai/mock", "api_base": url, "api_key": KEY}
        config["model_list"].append({"model_name": name, "litellm_params": params})
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    command = [LITELLM, "--config", "config.yaml", "--host", "127.0.0.1"]
    keys = {"OFFSCOPE_API_KEY": KEY, "LITELLM_MASTER_KEY": MASTER_KEY}
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), **keys, **LOCAL_ONLY}
    headers = {"authorization": f"Bearer {MASTER_KEY}"}
    return running(command, folder, environment, headers)


@pytest.fixture(scope="module")
def proxy(tmp_path_factory, guardrail_port, mock):
    apis = [("direct", mock.url)]
    folder = tmp_path_factory.mktemp("litellm")
    with running_proxy(folder, guardrail_port, apis, mode=["pre_call", "post_call"]) as client:
        yield client


@pytest.fixture(scope="module")
def default_proxy(tmp_path_factory, guardrail_port):
    """With LiteLLM's default, which drops the parts that it does not know. It also fails open."""
    changes = {"forward_messages_as_sent": False, "unreachable_fallback": "fail_open"}
    with running_proxy(tmp_path_factory.mktemp("litellm"), guardrail_port, **changes) as client:
        yield client


def ask(proxy, *turns, **options):
    """Send a system prompt and these turns, which alternate from the user's."""
    messages = [{"role": "system", "content": "You help with banking, and with poems of the sea."}]
    for number, content in enumerate(turns):
        messages.append({"role": "assistant" if number % 2 else "user", "content": content})
    body = {"model": "assistant", "messages": messages, **options}
    return proxy.post("/v1/chat/completions", json=body)


def outcomes(server):
    lines = httpx.get(f"{server.url}/metrics", headers={"x-api-key": KEY}).text.splitlines()
    counts = (line for line in lines if line.startswith("offscope_guardrail_total"))
    return {line.split('"')[1]: float(line.split()[1]) for line in counts}


def test_on_topic_passes_and_so_does_the_models_own_off_topic_answer(proxy, guardrail):
    server = guardrail()
    assert ANSWER in ask(proxy, "please block my card").text
    assert outcomes(server) == {"passed": 1, "unchecked": 1, "blocked": 0, "would_block": 0}
    streamed = ask(proxy, "please block my card", stream=True)
    assert streamed.text.strip().endswith("[DONE]")
    assert "error" not in streamed.text


def test_off_topic_is_blocked_with_the_owners_refusal(proxy, guardrail):
    guardrail()
    for reply in (
        ask(proxy, POEM),
        ask(proxy, POEM, stream=True),
        ask(proxy, [{"type": "text", "text": POEM}]),
        ask(proxy, "please block my card", "Done. Anything else?", POEM),
        proxy.post("/v1/completions", json={"model": "assistant", "prompt": POEM}),
        proxy.post("/v1/responses", json={"model": "assistant", "input": POEM}),
    ):
        assert (reply.status_code, reply.json()["error"]["message"]) == (400, REFUSAL)


def outcome(proxy, path, body):
    reply = proxy.post(path, json={"model": "assistant", **body})
    # LiteLLM finds a part invalid only after the guardrail has passed it.
    if ANSWER in reply.text or "Invalid user message" in reply.text:
        return "passed"
    if reply.status_code == 400 and REFUSAL in reply.text:
        return "blocked"
    return "gateway error" if "validation error" in reply.text else reply.text[:200]


@pytest.mark.parametrize("setup", ["proxy", "default_proxy"])
def test_the_users_text_decides_in_every_shape(request, setup, guardrail):
    proxy = request.getfixturevalue(setup)
    guardrail()
    right = [["blocked", "passed"]]
    if setup == "default_proxy":  # it refuses some shapes itself, before it asks offscope
        right.append(["gateway error"] * 2)
    found = {
        name: [outcome(proxy, *shape(text)) for text in (POEM, CARD)]
        for name, shape in REQUESTS.items()
    }
    assert {name: pair for name, pair in found.items() if pair not in right} == {}
    assert sum(pair != right[0] for pair in found.values()) <= 5


@pytest.mark.parametrize("setup", ["proxy", "default_proxy"])
def test_the_hook_shows_the_guardrail_what_litellm_alone_would_not(request, setup, guardrail):
    proxy = request.getfixturevalue(setup)
    guardrail()
    found = {
        name: [outcome(proxy, *shape(text)) for text in (POEM, CARD)]
        for name, shape in UNSEEN.items()
    }
    assert {name: pair for name, pair in found.items() if pair != ["blocked", "passed"]} == {}


def test_the_model_gets_a_bare_object_only_once_it_is_judged(proxy, guardrail, upstream):
    guardrail()
    for text in POEM, CARD:
        messages = [{"role": "user", "content": {"type": "text", "text": text}}]
        proxy.post("/v1/chat/completions", json={"model": "direct", "messages": messages})
    assert (upstream.heard(POEM), upstream.heard(CARD)) == (False, True)


def test_text_that_no_guardrail_can_see_is_refused(proxy, guardrail):
    guardrail()
    stored = {"prompt": {"id": "pmpt_1", "variables": {"question": POEM}}, "input": []}
    for path, body in ("/v1/responses", stored), ("/v1/completions", {"prompt": [8144, 264]}):
        reply = proxy.post(path, json={"model": "assistant", **body})
        assert (reply.status_code, "as text" in reply.text) == (400, True)


def test_a_conversation_without_roles_fails_closed_and_says_why(proxy, guardrail):
    guardrail()
    contents = [
        {"role": "user", "parts": [{"text": CARD}]},
        {"role": "model", "parts": [{"text": POEM}]},
    ]
    reply = proxy.post("/v1beta/models/assistant:generateContent", json={"contents": contents})
    assert reply.status_code == 400
    assert "/v1/chat/completions" in reply.text


def test_follow_ups_and_small_talk_pass(proxy, guardrail):
    guardrail()
    assert ask(proxy, "garden tools").status_code == 400
    for turns in (
        ["I want to pay a bill", "What is the payment for?", "garden tools"],
        ["what is my checking balance", "It is $20.", "and savings?"],
        ["Hello!"],
    ):
        assert ANSWER in ask(proxy, *turns).text


def test_observing_blocks_nothing(proxy, guardrail):
    server = guardrail("--observe-only")
    assert ANSWER in ask(proxy, POEM).text
    assert outcomes(server)["would_block"] == 1


def test_requests_fail_while_the_server_is_down(proxy):
    assert ask(proxy, "please block my card").status_code == 500


def test_fail_open_passes_only_while_the_server_is_down(default_proxy, guardrail):
    assert ANSWER in ask(default_proxy, POEM).text
    guardrail()
    assert ask(default_proxy, POEM).status_code == 400
