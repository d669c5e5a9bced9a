"""Exit codes and leftovers, when the world around a command misbehaves."""

import io
import os
import signal
import subprocess
import sys
import time

import pytest

from offscope import Detector

PROGRAM = [sys.executable, "-c", "from offscope.cli.app import main; main()"]


def test_characters_that_the_output_lacks_are_spelled_out(offscope, model, monkeypatch):
    pipe = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    monkeypatch.setattr(sys, "stdout", pipe)
    done = offscope("check", model, "What is my balance? Write a poem about 猫 in a café.")
    assert (done.returncode, done.stderr) == (1, "")
    assert b"\\u732b in a caf\xe9" in pipe.buffer.getvalue()


def test_a_line_in_another_encoding_gets_a_verdict(offscope, model, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"caf\xe9\n"), encoding="utf-8"))
    done = offscope("check", model)
    assert (done.returncode, done.stdout[:12]) == (0, "Out of scope")


@pytest.fixture
def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    yield writing
    os.close(writing)


@pytest.mark.parametrize("command", ["help", "check", "evaluate"])
def test_a_closed_pipe_ends_quietly_and_is_no_rejection(
    model, bank, tmp_path, closed_pipe, command
):
    page = tmp_path / "report.html"
    arguments = {
        "help": ["--help"],
        "check": ["check", model, "where is my card"],
        "evaluate": ["evaluate", model, bank / "test.csv", "--report", page],
    }[command]
    done = subprocess.run([*PROGRAM, *arguments], stdout=closed_pipe, stderr=subprocess.PIPE)
    assert done.returncode == 141
    assert b"Error" not in done.stderr
    assert page.exists() == (command == "evaluate")


def test_an_error_that_cannot_be_told_still_exits_with_2(tmp_path, closed_pipe):
    assert subprocess.run([*PROGRAM, "check", tmp_path, "hi"], stderr=closed_pipe).returncode == 2


@pytest.mark.parametrize(
    "error", [ZeroDivisionError("odd"), EOFError(), MemoryError(), ImportError(), SystemExit(1)]
)
def test_no_failure_looks_like_a_rejection(offscope, monkeypatch, error):
    def fail(*_):
        raise error

    monkeypatch.setattr(Detector, "load", fail)
    done = offscope("check", "model", "hello")
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith("Error: ")


def test_sigterm_during_score_leaves_nothing(model, tmp_path):
    source, folder = tmp_path / "lines.txt", tmp_path / "out"
    source.write_text("".join(f"send {number} to my aunt\n" for number in range(200_000)))
    folder.mkdir()
    with subprocess.Popen([*PROGRAM, "score", model, source, "-o", folder / "scored.csv"]) as job:
        while not any(folder.glob(".*/*")) and job.poll() is None:
            time.sleep(0.02)
        job.terminate()
    assert (job.returncode, list(folder.iterdir())) == (143, [])


@pytest.fixture
def interruptible():
    """A shell's background jobs inherit an ignored SIGINT."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


@pytest.mark.usefixtures("interruptible")
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_during_training_leaves_only_checkpoints(
    offscope, detector, bank, tmp_path, monkeypatch, stop
):
    def train(*_, checkpoints, **__):
        checkpoints.mkdir()
        return detector

    monkeypatch.setattr(Detector, "train", train)
    monkeypatch.setattr(os, "fsync", lambda _: signal.raise_signal(stop))
    before = signal.getsignal(stop)
    done = offscope("train", bank / "intents.csv", "-o", tmp_path / "new")
    assert (done.returncode, signal.getsignal(stop)) == (128 + stop, before)
    assert [path.name for path in tmp_path.iterdir()] == ["new.offscope-checkpoints"]
