"""Taking up a newly saved model while the old one serves.

The folders are polled, which also works on network drives and through a link that is moved.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread

from offscope.detector import Detector
from offscope.errors import OffscopeError
from offscope.server.models import Models
from offscope.storage.folder import MANIFEST

POLL_SECONDS = 1


class Reloader:
    """Opens the models in `folders`, by name, and keeps `models` the same as what is saved there.

    `report` is told of each reload and each failure.
    """

    def __init__(
        self, folders: Mapping[str, Path], threads: int | None, report: Callable[[str], None]
    ) -> None:
        self._folders, self._threads, self._report = folders, threads, report
        self._failures: dict[str, str] = {}
        self._seen = {name: self._stamps(name) for name in folders}
        self._orders: SimpleQueue[bool | None] = SimpleQueue()
        self.models = Models({name: self._open(name) for name in folders})

    @contextmanager
    def watching(self) -> Iterator[None]:
        Thread(target=self._watch, name="offscope-reload").start()
        try:
            yield
        finally:
            self._orders.put(None)

    def reload_soon(self) -> None:
        """Have the watcher read every model again. A signal handler may call this."""
        self._orders.put(True)

    def refresh(self, forced: bool = False) -> None:
        """Read the models whose files have changed or, if `forced`, all of them."""
        for name in self._folders:
            before, now = self._seen[name], self._stamps(name, all_files=name in self._failures)
            if forced or now != {file: before.get(file) for file in now}:
                self._seen[name] = self._stamps(name)
                self._reload(name, forced)

    def _watch(self) -> None:
        while True:
            try:
                order = self._orders.get(timeout=POLL_SECONDS)
            except Empty:
                order = False
            if order is None:
                return
            self.refresh(forced=order)

    def _reload(self, name: str, forced: bool) -> None:
        old, folder = self.models.current[name], self._folders[name]
        still = f"Still serving model {old.detector.id} from {folder}."
        failed_before = self._failures.pop(name, None)
        try:
            detector = self._open(name)
        except Exception as error:
            known = isinstance(error, OffscopeError)
            cause = self._failures[name] = str(error) if known else f"Loading raised {error!r}."
            if forced or cause != failed_before:
                old.metrics.reloads.labels("failed").inc()
                self._report(f"{cause} {still}")
            return
        if detector.id != old.detector.id:
            self.models.replace(name, detector)
            old.metrics.reloads.labels("loaded").inc()
            self._report(f"Now serving model {detector.id} from {folder}.")
        elif forced or failed_before:
            self._report(still)

    def _open(self, name: str) -> Detector:
        detector = Detector.load(self._folders[name], threads=self._threads)
        detector.check("warm up")  # so that no client waits for lazy set-up, or meets a failure
        return detector

    def _stamps(self, name: str, all_files: bool = True) -> dict[str, tuple[int, ...] | None]:
        """What tells that a file has changed, by its name.

        A save ends with the manifest, so that is enough to watch. But `cp` and `rsync` may bring
        it before the files that it lists, so after a failure any of those counts.
        """
        folder = self._folders[name]
        stamps: dict[str, tuple[int, ...] | None] = {MANIFEST: None}
        with suppress(OSError):
            for path in folder.iterdir() if all_files else [folder / MANIFEST]:
                with suppress(OSError):
                    found = path.stat()
                    stamps[path.name] = (found.st_ino, found.st_size, found.st_ctime_ns)
        return stamps
