"""A model folder: JSON, safetensors and ONNX files, listed in one manifest.

Each file's name carries its checksum, so new files never overwrite old ones, and replacing the
manifest switches from the old model to the new one in a single step. Saves take turns, by a lock.
A load writes nothing: it starts again if a save took its files away.
"""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import safetensors.numpy

from offscope.errors import ModelError
from offscope.support.state import State

FORMAT = 2
MANIFEST = "offscope.json"

_STAGING = ".saving-"
_LOCK = ".offscope.lock"
_VALUES = "values.json"
_ARRAYS = "arrays.safetensors"
_STORED_NAME = re.compile(r"[\w.-]+-(?P<checksum>[0-9a-f]{16})\.\w+")
_OWN_NAME = re.compile(f"{_STORED_NAME.pattern}|{_STAGING}.*|{_LOCK}|{MANIFEST}")


def check_destination(folder: Path) -> None:
    """Raise ModelError unless `folder` is new, empty or a model, which may be half written."""
    if not folder.exists() or (folder / MANIFEST).is_file():
        return
    if not folder.is_dir() or not all(_OWN_NAME.fullmatch(path.name) for path in folder.iterdir()):
        raise ModelError(f"{folder} exists and is not an offscope model. Name a new folder.")


def write_folder(state: State, folder: Path) -> None:
    contents = _contents(state)
    names = {role: _stored_name(role, content) for role, content in contents.items()}
    files = {names[role]: content for role, content in contents.items()}
    files[MANIFEST] = json.dumps({"format": FORMAT, "files": names}, indent=2).encode()
    try:
        if folder.exists() or not _create(folder, files):
            check_destination(folder)
            _replace(folder, files)
    except OSError as error:
        raise ModelError(f"Cannot save the model to {folder}: {error.strerror}.") from error


def _create(folder: Path, files: dict[str, bytes]) -> bool:
    """Make `folder` appear whole, unless another save is quicker."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with _staged(files, folder.parent) as staged:
        try:
            staged.rename(folder)
        except OSError:
            if folder.exists():
                return False
            raise
    return True


def _replace(folder: Path, files: dict[str, bytes]) -> None:
    from filelock import FileLock

    with FileLock(folder / _LOCK):
        for abandoned in folder.glob(f"{_STAGING}*"):  # by a save that was killed
            shutil.rmtree(abandoned, ignore_errors=True)
        added = {name for name in files if not (folder / name).exists()} - {MANIFEST}
        either_model = _listed_files(folder) | added
        try:
            with _staged(files, folder) as staged:
                for name in files:  # the manifest is the last
                    (staged / name).replace(folder / name)
        finally:
            for name in either_model - _listed_files(folder):
                (folder / name).unlink(missing_ok=True)


@contextmanager
def _staged(files: dict[str, bytes], parent: Path) -> Iterator[Path]:
    with TemporaryDirectory(dir=parent, prefix=_STAGING) as private:
        staged = Path(private, "model")
        staged.mkdir()
        for name, content in files.items():
            _write_durably(staged / name, content)
        yield staged


def read_folder(folder: Path) -> tuple[int, State]:
    """The model's format, and what it holds."""
    version, contents = _read_files(folder)
    values = json.loads(contents.pop(_VALUES))
    arrays = safetensors.numpy.load(contents.pop(_ARRAYS))
    state = State()
    for path, part_values in values.items():
        _part_at(state, path).values = part_values
    for key, array in arrays.items():
        path, _, name = key.rpartition("/")
        _part_at(state, path).arrays[name] = array
    for key, content in contents.items():
        path, _, name = key.rpartition("/")
        _part_at(state, path).files[name] = content
    return version, state


def _read_files(folder: Path) -> tuple[int, dict[str, bytes]]:
    while True:
        before = _edition(folder)
        try:
            version, names = _manifest(folder)
            return version, {role: _read_checked(folder, name) for role, name in names.items()}
        except ModelError:
            if _edition(folder) == before:
                raise


def _edition(folder: Path) -> tuple[int, int] | None:
    """Changes with each save, even one that brings an earlier model back."""
    try:
        status = (folder / MANIFEST).stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


def _contents(state: State) -> dict[str, bytes]:
    """Each file's bytes, by its role in the model."""
    parts = dict(_walk(state, ""))
    values = {path: part.values for path, part in parts.items()}
    arrays = {
        f"{path}/{name}": np.require(array, requirements="C")
        for path, part in parts.items()
        for name, array in part.arrays.items()
    }
    files = {f"{path}/{name}": b for path, part in parts.items() for name, b in part.files.items()}
    return {_VALUES: json.dumps(values).encode(), _ARRAYS: safetensors.numpy.save(arrays), **files}


def _walk(state: State, path: str) -> Iterator[tuple[str, State]]:
    yield path, state
    for name, part in state.parts.items():
        yield from _walk(part, f"{path}/{name}")


def _part_at(state: State, path: str) -> State:
    for name in path.split("/")[1:]:
        state = state.parts.setdefault(name, State())
    return state


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _stored_name(role: str, content: bytes) -> str:
    stem, _, suffix = role.strip("/").replace("/", ".").rpartition(".")
    return f"{stem}-{_checksum(content)}.{suffix}"


def _write_durably(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _manifest(folder: Path) -> tuple[int, dict[str, str]]:
    path = folder / MANIFEST
    if not path.is_file():
        problem = f"has no {MANIFEST}" if folder.is_dir() else "is not a folder"
        raise ModelError(f"{folder} {problem}. A model is the folder that `offscope train` writes.")
    try:
        manifest: dict[str, Any] = json.loads(path.read_bytes())
        if manifest["format"] > FORMAT:
            raise ModelError(
                f"{folder} has model format {manifest['format']}, and this offscope reads up to "
                f"{FORMAT}. Upgrade offscope."
            )
        if not all(map(_STORED_NAME.fullmatch, manifest["files"].values())):
            raise ValueError("a file name is not one that offscope writes")
        if manifest["format"] not in range(1, FORMAT + 1):
            raise ValueError(f"there is no format {manifest['format']}")
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ModelError(f"{path} is damaged: {error}. Copy or train the model again.") from error
    return manifest["format"], manifest["files"]


def _listed_files(folder: Path) -> set[str]:
    try:
        return set(_manifest(folder)[1].values())
    except ModelError:  # with no list to trust, delete nothing
        return set()


def _read_checked(folder: Path, name: str) -> bytes:
    path = folder / name
    try:
        content = path.read_bytes()
    except OSError as error:
        raise ModelError(f"The model's file {path} is missing or unreadable.") from error
    if not path.stem.endswith(_checksum(content)):
        raise ModelError(f"The model's file {path} is damaged. Copy or train the model again.")
    return content
