import re
import subprocess
import sysconfig
import threading
import time
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families

from offscope import Detector
from offscope.server.app import create_app
from offscope.server.settings import ServerSettings
from tests.server.mock_openai import mock_openai


class Client(TestClient):
    def check(self, text, **fields):
        return self.post("/v1/check", json={"text": text, **fields})

    def check_batch(self, texts):
        return self.post("/v1/check/batch", json={"messages": [{"text": text} for text in texts]})

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.get("/metrics").text)
        samples = [sample for family in families for sample in family.samples]
        return sum(s.value for s in samples if s.name == f"offscope_{name}" and s.labels == labels)

    def await_metric(self, name, value, **labels):
        deadline = time.monotonic() + 60
        while self.metric(name, **labels) != value:
            assert time.monotonic() < deadline
            time.sleep(0.01)


@pytest.fixture(scope="session")
def quick(bank):
    """The banking bot with no encoder, for tests that need many verdicts and no subtle one."""
    return Detector.train(bank / "intents.csv", method="topics")


@pytest.fixture
def stalling(monkeypatch):
    """Every detector lists its `batches`, and holds up one with the text "stall" until `go`."""
    seen = SimpleNamespace(batches=[], stalled=threading.Event(), go=threading.Event())

    def check_many(self, texts, *rest, real=Detector.check_many, **options):
        seen.batches.append(texts)
        if "stall" in texts:
            seen.stalled.set()
            assert seen.go.wait(60)
        if any("crash" in text for text in texts):
            raise KeyError(texts)
        return real(self, texts, *rest, **options)

    monkeypatch.setattr(Detector, "check_many", check_many)
    return seen


@pytest.fixture(scope="module")
def mock():
    with mock_openai() as server:
        yield server


@pytest.fixture
def upstream(mock):
    """The mock of OpenAI's API, with no calls yet."""
    mock.reset()
    return mock


@pytest.fixture(scope="module")
def connect(detector):
    """Start the application in this process with these settings, and give a client."""
    with ExitStack() as clients:

        def start(detector=detector, **settings):
            app = create_app(detector, ServerSettings(**settings))
            return clients.enter_context(Client(app, base_url="http://localhost:8000"))

        yield start


@pytest.fixture(scope="module")
def client(connect):
    return connect()


@pytest.fixture(scope="module")
def serve(model):
    """Run `offscope serve` with these options, and give the process, with its `url`."""
    with ExitStack() as processes:

        def start(*options, models=(model,)):
            program = Path(sysconfig.get_path("scripts"), "offscope")
            process = subprocess.Popen(
                [program, "serve", *models, "--port", "0", *options],
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            processes.enter_context(process)
            processes.callback(process.kill)
            announcement = process.stdout.readline()
            assert announcement.startswith("Serving at"), announcement
            process.url = re.search(r"http://\S+", announcement)[0]
            return process

        yield start
