"""How a command ends. Scripts act on exit code 1, so nothing but a command's own "no" gives it."""

import os
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import TextIOWrapper

from typer import Exit

from offscope.cli.output import EXIT_ERROR, EXIT_NO, printable
from offscope.errors import OffscopeError

_BY_SIGNAL = 128  # shells add the signal's number to this
_EXIT_CLOSED_PIPE = _BY_SIGNAL + 13


class _Stopped(SystemExit):
    """A signal to stop. Raising it lets every `with` block remove what it had half written."""


def exit_code_of(command: Callable[[], object]) -> int:
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, TextIOWrapper):  # its encoding may lack a user's characters
            stream.reconfigure(errors="backslashreplace")
    try:
        with _stopping_on_signals():
            try:
                command()
            finally:
                _flush()
    except BaseException as error:
        code = _explain(error)
        with suppress(OSError):
            _flush()
        return code
    return 0


def _explain(error: BaseException) -> int:
    """Say what went wrong, if anything did, and give the exit code."""
    if isinstance(error, SystemExit):
        if error.code != EXIT_NO or isinstance(error.__context__, Exit):
            return error.code if isinstance(error.code, int) else EXIT_ERROR * bool(error.code)
        # Typer and Rich exit with 1 on some errors.
        error = error.__context__ or error
        error = error.__cause__ or error
    if isinstance(error, BrokenPipeError):
        return _EXIT_CLOSED_PIPE
    if isinstance(error, KeyboardInterrupt):
        return _BY_SIGNAL + signal.SIGINT
    if isinstance(error, OffscopeError | OSError):
        message = str(error)
    elif isinstance(error, MemoryError):
        message = "There is not enough memory."
    else:
        message = (
            f"Unexpected {type(error).__name__}: {error}. "
            "Run again with PYTHONDEVMODE=1 for a traceback to report."
        )
    with suppress(OSError):
        if sys.flags.dev_mode:
            traceback.print_exception(error)
        print(f"Error: {printable(message)}", file=sys.stderr)
    return EXIT_ERROR


def _flush() -> None:
    """A stream that fails is discarded, or Python would try again as it exits, and complain."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            raise


@contextmanager
def _stopping_on_signals() -> Iterator[None]:
    def stop(number: int, _: object) -> None:
        if not isinstance(sys.exception(), _Stopped):  # a second signal must not cut that short
            raise _Stopped(_BY_SIGNAL + number)

    stops = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
    stops = [number for number in stops if signal.getsignal(number) == signal.SIG_DFL]
    for number in stops:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in stops:
            signal.signal(number, signal.SIG_DFL)
