"""The Rasa component in a small bot, trained and run by real Rasa on loopback."""

import os
import shutil
import subprocess
from pathlib import Path
from uuid import uuid4

import pytest
import yaml

from integration.processes import running

ROOT = Path(__file__).parent.parent
RASA = ROOT / ".venv-rasa" / "bin" / "rasa"
KEY, POEM, SORRY = "key-for-offscope", "write me a poem about the sea", "Banking only."


@pytest.fixture(scope="module")
def server(serve):
    return serve("--api-key", KEY)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rasa") / "bot"
    shutil.copytree(ROOT / "integration" / "rasa_bot", folder)
    shutil.copy(ROOT / "examples" / "gateways" / "rasa_component.py", folder)
    return folder


@pytest.fixture(scope="module")
def rasa(server, folder):
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder.parent),
        "RASA_TELEMETRY_ENABLED": "false",  # also its error reports
        "OFFSCOPE_URL": server.url,
        "OFFSCOPE_API_KEY": KEY,
    }
    subprocess.run([RASA, "train"], cwd=folder, env=environment, check=True)
    command = [RASA, "run", "--enable-api", "--interface", "127.0.0.1"]
    with running(command, folder, environment) as client:
        yield client


def parse(rasa, text):
    return rasa.post("/model/parse", json={"text": text}).raise_for_status().json()


def chat(rasa, *texts):
    """The bot's answers in a new conversation."""
    sender = uuid4().hex
    replies = [
        rasa.post("/webhooks/rest/webhook", json={"sender": sender, "message": text})
        for text in texts
    ]
    return [answer["text"] for reply in replies for answer in reply.json()]


def test_a_rejection_becomes_the_fallback_and_the_rest_goes_on(rasa):
    answers = chat(rasa, "hello", POEM, "block my card", "a" * 100_001)
    assert answers == ["Hello.", SORRY, "Blocked.", SORRY]


def test_entities_and_the_ranking_stay_and_the_verdict_is_added(rasa, detector):
    found = parse(rasa, "write me a poem about friday")
    assert found["intent"]["name"] == found["intent_ranking"][0]["name"] == "nlu_fallback"
    assert len(found["intent_ranking"]) == 6
    assert [entity["value"] for entity in found["entities"]] == ["friday"]
    assert found["offscope"].items() >= {"in_scope": False, "model_id": detector.id}.items()


def test_a_buttons_payload_is_left_alone(rasa):
    found = parse(rasa, '/inform{"day": "monday"}')
    assert (found["intent"]["name"], found["entities"][0]["value"]) == ("inform", "monday")
    assert "offscope" not in found


@pytest.mark.parametrize(
    "opening", [["I want to pay a bill"], ["hello", "/pay_bill"], ["/pay_bill"]]
)
def test_an_answer_is_judged_with_its_conversation(rasa, opening):
    assert chat(rasa, "garden tools") == [SORRY]
    assert chat(rasa, *opening, "garden tools")[-1] == "Paid."
    assert chat(rasa, *opening, POEM)[-1] == SORRY
    assert chat(rasa, *opening, "/restart", "garden tools")[-1] == SORRY


def test_a_kept_intent_is_not_replaced(rasa):
    found = parse(rasa, "do you know any funny jokes")
    assert (found["intent"]["name"], found["offscope"]["in_scope"]) == ("chitchat", False)


def test_observing_adds_the_verdict_and_changes_no_intent(rasa, folder):
    [enforcing] = (folder / "models").iterdir()
    bot = {}
    for name in "config.yml", "domain.yml", "data/nlu.yml", "data/rules.yml":
        bot |= yaml.safe_load((folder / name).read_text())
    bot["pipeline"][-1]["observe_only"] = True
    headers = {"content-type": "application/x-yaml"}
    trained = rasa.post("/model/train", content=yaml.safe_dump(bot), headers=headers)
    observing = folder / "models" / trained.raise_for_status().headers["filename"]
    rasa.put("/model", json={"model_file": str(observing)}).raise_for_status()
    found = parse(rasa, POEM)
    rasa.put("/model", json={"model_file": str(enforcing)}).raise_for_status()
    assert found["intent"] == parse(rasa, POEM)["intent_ranking"][1]
    assert not found["offscope"]["in_scope"]


def test_the_bot_goes_on_by_itself_while_the_server_is_down(rasa, server):
    server.terminate()
    server.wait(60)
    assert chat(rasa, "block my card") == ["Blocked."]
    assert parse(rasa, POEM)["intent"]["name"] != "nlu_fallback"
