"""Keeps the saved model up with the answers, on a thread of its own."""

import threading
from pathlib import Path

from offscope.errors import OffscopeError
from offscope.review import Outcome, Review
from offscope.server.replies import as_http


class Keeper:
    """Attributes:
    saved: What is in the folder, and is shown on the page. None until the first save.
    problem: Why the last try failed, if it did.
    """

    def __init__(self, review: Review, folder: Path) -> None:
        self._review, self.folder = review, folder
        self.saved: Outcome | None = None
        self.problem: str | None = None
        self._saving, self._wanted = threading.Lock(), threading.Event()
        self._wanted.set()
        threading.Thread(target=self._keep, daemon=True).start()

    @property
    def behind(self) -> bool:
        return self._wanted.is_set() or self._saving.locked()

    def nudge(self) -> None:
        self._wanted.set()

    def save(self) -> Outcome:
        """Save the model of every answer so far, on this thread."""
        with self._saving:
            self._wanted.clear()
            outcome = self._review.outcome
            if outcome is not self.saved:
                outcome.changes  # noqa: B018  (worked out here, so that no request waits for it)
                outcome.detector.save(self.folder)
                self.saved = outcome
            self.problem = None
            return outcome

    def _keep(self) -> None:
        while self._wanted.wait():
            try:
                self.save()
            except OffscopeError as error:
                self.problem = str(error)
            except Exception as error:  # the answers are safe, and the next one tries again
                self.problem = as_http(error).detail
