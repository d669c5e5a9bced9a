import errno
import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from offscope import Detector, OffscopeError
from offscope.storage import folder as storage

TEXT = "has my new card been posted"
KILLED_AT_STEP = """
import os, pathlib, signal, sys
from offscope import Detector
detector = Detector.load(sys.argv[1]).calibrate(false_reject_rate=0.3)
replace, steps = pathlib.Path.replace, iter(range(int(sys.argv[2])))
def dying(source, target):
    if next(steps, None) is None or target.name == "offscope.json":
        os.kill(os.getpid(), signal.SIGKILL)
    return replace(source, target)
pathlib.Path.replace = dying
detector.save(sys.argv[1])
"""
OFFLINE = """
import sys
sys.modules.update(dict.fromkeys(["torch", "huggingface_hub", "sklearn"]))
from offscope import Detector
print(Detector.load(sys.argv[1]).check(sys.argv[2]).score)
"""


@pytest.fixture
def copy(model, tmp_path):
    return shutil.copytree(model, tmp_path / "copy")


def test_a_model_is_json_safetensors_and_onnx(model):
    assert {path.suffix for path in model.iterdir()} == {".json", ".safetensors", ".onnx"}


def test_a_moved_model_runs_without_hub_cache_or_pytorch(detector, copy, tmp_path):
    environment = os.environ | {"HF_HOME": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}
    score = subprocess.check_output([sys.executable, "-c", OFFLINE, copy, TEXT], env=environment)
    assert float(score) == pytest.approx(detector.check(TEXT).score, abs=1e-6)


@pytest.mark.parametrize("step", [0, 99])
def test_a_kill_while_saving_leaves_the_old_model(detector, copy, step):
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_STEP, copy, str(step)])
    assert killed.returncode == -signal.SIGKILL
    assert Detector.load(copy).threshold == detector.threshold


def test_a_full_disk_leaves_the_old_model(detector, copy, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = sorted(copy.iterdir())
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OffscopeError, match="No space left"):
        detector.calibrate(false_reject_rate=0.3).save(copy)
    assert sorted(copy.iterdir()) == before
    assert Detector.load(copy).threshold == detector.threshold


def test_saving_over_a_model_replaces_its_files_and_no_others(detector, model, copy):
    (copy / "notes.txt").write_text("mine")
    detector.calibrate(false_reject_rate=0.3).save(copy)
    assert Detector.load(copy).false_reject_rate == 0.3
    assert (copy / "notes.txt").read_text() == "mine"
    assert len(list(copy.iterdir())) == len(list(model.iterdir())) + 1


@pytest.mark.parametrize("target", ["", "precious.txt"])
def test_what_is_not_a_model_is_never_overwritten(detector, tmp_path, target):
    (tmp_path / "precious.txt").write_text("keep")
    with pytest.raises(OffscopeError, match="not an offscope model"):
        detector.save(tmp_path / target)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["keep"]


def test_each_missing_or_damaged_file_is_named(copy):
    for path in list(copy.iterdir()):
        content = path.read_bytes()
        path.write_bytes(content[: len(content) // 2])
        with pytest.raises(OffscopeError, match=f"{path.name} is damaged"):
            Detector.load(copy)
        path.unlink()
        with pytest.raises(OffscopeError, match=path.name):
            Detector.load(copy)
        path.write_bytes(content)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": storage.FORMAT + 1}, "Upgrade offscope"),
        ({"files": {"values.json": "../outside-0123456789abcdef.json"}}, "damaged"),
        ({"files": {}}, "damaged"),
    ],
)
def test_a_manifest_that_cannot_be_followed_is_refused(copy, change, cause):
    manifest = copy / storage.MANIFEST
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(OffscopeError, match=cause):
        Detector.load(copy)
