"""Progress bars for long work. The library is silent; the command line turns them on."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")

_display: "ContextVar[Progress | None]" = ContextVar("display", default=None)


@contextmanager
def show_progress() -> Iterator[None]:
    """Draw the bars of `track` on standard error, if it is a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as display:
        token = _display.set(display)
        try:
            yield
        finally:
            _display.reset(token)


def track(steps: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield `steps`, with a bar inside `show_progress`."""
    display = _display.get()
    if display is None:
        yield from steps
        return
    task = display.add_task(description, total=total)
    try:
        yield from display.track(steps, total=total, task_id=task)
    finally:
        display.remove_task(task)
