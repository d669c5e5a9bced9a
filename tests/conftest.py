import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")

BANK = Path(__file__).parent.parent / "examples" / "bank"


@pytest.fixture(scope="session")
def bank():
    """The folder of the sample banking bot: intents.csv, test.csv and logs.txt."""
    return BANK


@pytest.fixture(scope="session")
def detector():
    from offscope import Detector

    return Detector.train(BANK / "intents.csv")


@pytest.fixture(scope="session")
def with_logs():
    from offscope import Detector

    return Detector.train(BANK / "intents.csv", logs=BANK / "logs.txt")


@pytest.fixture(scope="session")
def model(detector, tmp_path_factory):
    """The folder of the saved banking detector. Tests must not change it."""
    folder = tmp_path_factory.mktemp("saved") / "bank"
    detector.save(folder)
    return folder


@pytest.fixture(scope="session")
def fields_of():
    """A verdict as a dict, whose numbers equal any within 0.001."""
    return lambda verdict: {
        name: pytest.approx(value, abs=0.001) if isinstance(value, float) else value
        for name, value in asdict(verdict).items()
    }


@pytest.fixture
def offscope(monkeypatch, capsys):
    """Run the command line in this process; gives returncode, stdout and stderr."""
    from offscope.cli.app import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["offscope", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return subprocess.CompletedProcess(arguments, stop.value.code, *capsys.readouterr())

    return run
