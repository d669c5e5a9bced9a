import errno
import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from offscope import Detector, OffscopeError
from offscope.storage import folder as storage
from offscope.support.state import State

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


SAVING = """
import pathlib, sys
from offscope.storage.folder import write_folder
from offscope.support.state import State
for folder in sys.stdin:
    for mark in sys.argv[1] * 3:
        state = State({"mark": mark}, files={"a.onnx": mark.encode() * 9999})
        write_folder(state, pathlib.Path(folder.strip()))
    print(flush=True)
"""


def names(folder):
    return {path.name for path in folder.iterdir()} - {".offscope.lock"}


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

    before = names(copy)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OffscopeError, match="No space left"):
        detector.calibrate(false_reject_rate=0.3).save(copy)
    assert names(copy) == before
    assert Detector.load(copy).threshold == detector.threshold


def test_saving_over_a_model_replaces_its_files_and_no_others(detector, model, copy):
    (copy / "notes.txt").write_text("mine")
    detector.calibrate(false_reject_rate=0.3).save(copy)
    assert Detector.load(copy).false_reject_rate == 0.3
    assert (copy / "notes.txt").read_text() == "mine"
    assert len(names(copy)) == len(names(model)) + 1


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
        ({"files": None}, "damaged"),
        ({"format": 0}, "damaged"),
        ({"format": 1}, "damaged"),
        ({"format": "2"}, "damaged"),
    ],
)
def test_a_manifest_that_cannot_be_followed_is_refused(copy, change, cause):
    manifest = copy / storage.MANIFEST
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(OffscopeError, match=cause):
        Detector.load(copy)


def test_an_entry_that_is_lost_or_names_another_file_is_damage(copy):
    manifest = copy / storage.MANIFEST
    whole = json.loads(manifest.read_text())
    files = whole["files"]
    for role, name in files.items():
        without = {other: files[other] for other in files if other != role}
        for listed in (without, files | {role: min(set(files.values()) - {name})}):
            manifest.write_text(json.dumps(whole | {"files": listed}))
            with pytest.raises(OffscopeError, match="damaged"):
                Detector.load(copy)


def test_processes_that_save_at_once_leave_one_whole_model_for_every_load(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with (
        subprocess.Popen([sys.executable, "-c", SAVING, "ab"], **pipes) as first,
        subprocess.Popen([sys.executable, "-c", SAVING, "cd"], **pipes) as second,
        ThreadPoolExecutor(1) as waiter,
    ):
        for number in range(8):
            folder = tmp_path / str(number)
            if number % 2:
                folder.mkdir()
            for saver in (first, second):
                print(folder, file=saver.stdin)
            saved = waiter.submit(lambda: first.stdout.readline() + second.stdout.readline())
            while not saved.done():
                if (folder / storage.MANIFEST).exists():
                    state = storage.read_folder(folder)[1]
                    assert state.files["a.onnx"] == state.values["mark"].encode() * 9999
            assert saved.result() == "\n\n"
            assert storage.read_folder(folder)[1].values["mark"] in "bd"
            assert len(names(folder)) == 4
    assert len(names(tmp_path)) == 8


def test_a_load_starts_again_when_a_save_takes_its_files(tmp_path, monkeypatch):
    storage.write_folder(State({"mark": "old"}), tmp_path)
    read_bytes = Path.read_bytes

    def overtaken(path):
        if path.name != storage.MANIFEST:
            monkeypatch.undo()
            storage.write_folder(State({"mark": "new"}), tmp_path)
        return read_bytes(path)

    monkeypatch.setattr(Path, "read_bytes", overtaken)
    assert storage.read_folder(tmp_path)[1].values == {"mark": "new"}


def test_a_save_that_is_interrupted_takes_its_files_back(tmp_path, monkeypatch):
    storage.write_folder(State({"mark": "old"}), tmp_path)
    before, replace = names(tmp_path), Path.replace

    def interrupted(source, target):
        if target.name == storage.MANIFEST:
            raise KeyboardInterrupt
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        storage.write_folder(State({"mark": "new"}), tmp_path)
    assert names(tmp_path) == before


def test_a_read_only_model_loads_and_is_not_touched(detector, copy):
    for path in (*copy.iterdir(), copy):
        path.chmod(0o555)
    changed = copy.stat().st_mtime_ns  # permissions do not bind root
    assert Detector.load(copy).check(TEXT) == detector.check(TEXT)
    assert copy.stat().st_mtime_ns == changed
