"""Output that appears only when it is complete, and never in place of an input."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from offscope.errors import DataError

PathLike = str | os.PathLike[str]


def refuse_overwriting(output: Path, inputs: Iterable[Path | None]) -> None:
    """Raise DataError if writing `output` would replace one of `inputs`, or a file inside one."""
    if not output.exists():
        return
    target = output.resolve()
    for source in inputs:
        if source and (
            source.resolve().is_relative_to(target) or target.is_relative_to(source.resolve())
        ):
            raise DataError(f"Writing {output} would overwrite the input {source}. Name another.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path to write; it becomes `path` if the block ends without an error."""
    if path.is_dir():
        raise DataError(f"{path} is a folder. Name a file to write.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as folder:
        scratch = Path(folder, path.name)
        yield scratch
        scratch.replace(path)


@contextmanager
def checkpoints_for(output: Path) -> Iterator[Path]:
    """Yield the folder where work on `output` keeps its stages; it goes once the work succeeds."""
    folder = Path(f"{output.resolve()}.offscope-checkpoints")
    yield folder
    shutil.rmtree(folder, ignore_errors=True)
