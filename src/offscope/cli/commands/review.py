import sys
import webbrowser
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from offscope.cli import options
from offscope.cli.output import say, say_notes
from offscope.data.notes import counted
from offscope.errors import DataError
from offscope.support.files import refuse_overwriting
from offscope.support.progress import show_progress

if TYPE_CHECKING:
    from offscope.review import Estimate

_ERRORS = {"false_rejects": "In scope, but rejected", "missed": "Out of scope, but accepted"}


def review(
    model: options.Model,
    traffic: Annotated[Path, Argument(metavar="TRAFFIC", help="Unlabeled real messages.")],
    output: Annotated[Path, Option("-o", "--output", metavar="NEW", help="The folder to write.")],
    answers: Annotated[
        Path | None,
        Option(metavar="FILE.csv", help="The table of answers. [default: NEW-answers.csv]"),
    ] = None,
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free port.")] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Open a page that asks the most useful questions about real traffic, and learn the answers.

    Each answer is written at once. The same command goes on where you stopped.
    """
    from offscope.detector import Detector
    from offscope.review import Review
    from offscope.server.review.run import run_review
    from offscope.storage.folder import check_destination

    folder = output.resolve()
    answers = answers or output.parent / f"{folder.name}-answers.csv"
    check_destination(output)
    refuse_overwriting(output, [model, traffic, answers])
    if answers.resolve().is_relative_to(folder):
        raise DataError(f"The answers cannot be kept inside {output}. Name another --answers.")
    with show_progress():
        session = Review(Detector.load(model), traffic, answers)
    say_notes(session.notes)
    if session.answers:
        say(f"Going on from {counted(len(session.answers), 'answer')} in {answers}.")

    def announce(url: str) -> None:
        print(f"Review at {url} (Finish or Ctrl-C ends it.)", flush=True)
        if sys.stdout.isatty() and not no_browser:
            Thread(target=webbrowser.open, args=[url], daemon=True).start()

    keeper = run_review(session, answers, output, port, announce)
    if keeper.behind:
        print("Learning the last answers…", flush=True)
    outcome = keeper.save()
    if outcome.before and outcome.now:
        for name, title in _ERRORS.items():
            old, new = getattr(outcome.before, name), getattr(outcome.now, name)
            say(f"{title}: {_percent(new)}; before, {_percent(old)}.")
    say(f"Saved to {output}, with the {counted(outcome.answers, 'answer')} in {answers}")


def _percent(estimate: "Estimate") -> str:
    return f"about {estimate.value:.0%} ({estimate.low:.0%} to {estimate.high:.0%})"
