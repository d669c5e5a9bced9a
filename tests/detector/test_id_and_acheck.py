import asyncio
import os
import shutil
import subprocess
import sys
from importlib.resources import files

import numpy as np
import pytest

from offscope import Detector, OffscopeError
from offscope.storage.identity import model_id
from offscope.support.state import State

EMPTY_MODELS_ID = """
from offscope.storage.identity import State, model_id
print(model_id(State()))
"""


def test_the_id_follows_the_model_and_its_threshold(detector, model):
    assert Detector.load(model).id == detector.id
    assert detector.calibrate(false_reject_rate=0.2).id != detector.id


def test_every_piece_of_a_state_counts():
    states = [
        State(),
        State({"a": 1}),
        State({"a": 2}),
        State(arrays={"a": np.zeros(2)}),
        State(arrays={"a": np.ones(2)}),
        State(arrays={"a": np.ones((2, 1))}),
        State(files={"a": b"12", "b": b""}),
        State(files={"a": b"1", "b": b"2"}),
    ]
    states += [State(parts={"a": state}) for state in states]
    assert len({model_id(state) for state in states}) == len(states)


def test_the_id_follows_the_shipped_weights_but_not_where_they_are_installed(tmp_path):
    def id_in_the_copy():
        command = [sys.executable, "-c", EMPTY_MODELS_ID]
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.check_output(command, env=environment, text=True).strip()

    shutil.copytree(files("offscope"), tmp_path / "offscope")
    assert id_in_the_copy() == model_id(State())
    (tmp_path / "offscope/reading/fitted/judges.safetensors").write_bytes(b"other weights")
    assert id_in_the_copy() != model_id(State())


def test_acheck_gives_checks_verdict_and_lets_the_loop_go_on(detector):
    history, order = ["what is my checking balance"], []

    async def ask():
        asyncio.get_running_loop().call_soon(order.append, "other work")
        order.append(await detector.acheck("and savings?", history))

    asyncio.run(ask())
    assert order == ["other work", detector.check("and savings?", history)]
    with pytest.raises(OffscopeError, match="must be text"):
        asyncio.run(detector.acheck(7))
