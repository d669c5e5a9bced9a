"""Input files, whether on disk, gzipped or inside a zip archive."""

import gzip
import json
import os
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from io import TextIOWrapper
from itertools import takewhile
from pathlib import Path, PurePath
from typing import IO, Any
from urllib.parse import unquote

from offscope.errors import DataError

MAX_LINE_LENGTH = 50_000_000
MAX_ARCHIVE_BYTES = 1_000_000_000
MAX_ARCHIVE_FILES = 50_000

_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_DAMAGED = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError)


@dataclass(frozen=True)
class File:
    """One input file. For a member of an archive, `path` goes on past the archive's name."""

    path: PurePath
    opener: Callable[[], Any]  # opens it as bytes

    @classmethod
    def at(cls, path: Path) -> "File":
        return cls(path, partial(path.open, "rb"))

    def __str__(self) -> str:
        return str(self.path)

    @property
    def suffix(self) -> str:
        return PurePath(self.path.name.lower().removesuffix(".gz")).suffix

    @property
    def partitions(self) -> dict[str, str | None]:
        """The columns that Spark, Arrow and their kin keep in folder names, as in intent=pay/."""
        folders = takewhile(lambda name: "=" in name[1:], reversed(self.path.parent.parts))
        cells = [map(unquote, name.split("=", 1)) for name in folders]
        return {key: None if value == _NO_PARTITION else value for key, value in reversed(cells)}

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        try:
            with ExitStack() as stack:
                stream: Any = stack.enter_context(self.opener())
                if self.path.suffix.lower() == ".gz":
                    stream = stack.enter_context(gzip.open(stream))
                yield stream
        except (*_DAMAGED, OSError, UnicodeError) as error:
            raise DataError(f"{self} cannot be read: {error}") from error

    @contextmanager
    def text(self, newline: str | None = None) -> Iterator[IO[str]]:
        """UTF-8 or UTF-16. Code pages are refused: one cannot be told safely from another."""
        with self.binary() as stream:
            encoding = json.detect_encoding(stream.read(4))
            stream.seek(0)
            try:
                yield TextIOWrapper(stream, encoding, newline=newline)
            except UnicodeDecodeError as error:
                near = error.object[max(0, error.start - 20) : error.end + 20]
                raise DataError(
                    f"{self} is not in the UTF-8 encoding, near {repr(near)[1:]}. It may be in "
                    "Windows-1252. Save it again as UTF-8 (in Excel: 'CSV UTF-8', or .xlsx)."
                ) from error

    def lines(self, newline: str | None = None) -> Iterator[str]:
        """Each line with its line end."""
        with self.text(newline) as stream:
            while line := stream.readline(MAX_LINE_LENGTH):
                if len(line) == MAX_LINE_LENGTH:
                    raise DataError(f"{self} has a line of over {MAX_LINE_LENGTH:,} characters.")
                yield line.removeprefix("\ufeff")  # where files were joined, each brings its mark

    def whole(self, limit: int) -> str:
        """All the text, for formats that cannot be streamed."""
        with self.text() as stream:
            text = stream.read(limit + 1)
        if len(text) > limit:
            raise DataError(
                f"{self} is over the limit of {limit:,} characters for {self.suffix}. "
                "Split it, or use JSON Lines, CSV or Parquet, which have no limit."
            )
        return text


@contextmanager
def open_files(path: Path, skip: Collection[str] = ()) -> Iterator[list[File]]:
    """The file at `path`, or the visible files of a folder or zip archive, sorted by name.

    Folders with a name in `skip` are not entered.
    """
    if path.is_dir():
        yield [File.at(found) for found in sorted(_walk(path, skip))]
    elif not path.is_file():
        raise DataError(f"There is no file or folder {path}.")
    elif path.suffix.lower() != ".zip":
        yield [File.at(path)]
    else:
        with open_archive(File.at(path)) as archive:
            yield [
                File(PurePath(f"{path}/{name}"), partial(archive.open, name))
                for name in sorted(set(archive.namelist()))
                if not name.lower().endswith(("/", ".gz"))  # unpacking twice would pass the limits
                and not any(_is_hidden(part) or part in skip for part in PurePath(name).parts)
            ]


@contextmanager
def open_archive(file: File) -> Iterator[zipfile.ZipFile]:
    """A zip archive within the limits. zipfile unpacks no more than the sizes checked here."""
    with ExitStack() as stack:
        try:
            archive = stack.enter_context(zipfile.ZipFile(stack.enter_context(file.opener())))
        except (*_DAMAGED, OSError, ValueError) as error:
            raise DataError(
                f"{file} is damaged, has a password, or is not a {file.suffix} file: {error}"
            ) from error
        members = archive.infolist()
        unpacked = sum(member.file_size for member in members)
        if len(members) > MAX_ARCHIVE_FILES or unpacked > MAX_ARCHIVE_BYTES:
            raise DataError(
                f"{file} unpacks to {len(members):,} files of {unpacked:,} bytes; the limits are "
                f"{MAX_ARCHIVE_FILES:,} files and {MAX_ARCHIVE_BYTES:,} bytes."
            )
        # zipfile does not bound the output of the other methods while it reads.
        plain = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if any(
            m.flag_bits & 1 or m.compress_type not in plain or m.header_offset < 0 for m in members
        ):
            raise DataError(f"{file} has a password or an unusual compression. Unpack it first.")
        yield archive


def _walk(folder: Path, skip: Collection[str]) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not _is_hidden(name) and name not in skip]
        paths = (Path(parent, name) for name in names if not _is_hidden(name))
        yield from filter(Path.is_file, paths)


def _is_hidden(name: str) -> bool:
    """Dot files, Excel's lock files, and folders such as __MACOSX."""
    return name.startswith((".", "~$", "__"))
