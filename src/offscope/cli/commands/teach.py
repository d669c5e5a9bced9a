from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from offscope.cli import options
from offscope.cli.output import say, say_notes
from offscope.errors import DataError
from offscope.support.files import refuse_overwriting
from offscope.support.progress import show_progress

if TYPE_CHECKING:
    from offscope.detector import Detector


def teach(
    model: options.Model,
    output: Annotated[Path, Option("-o", "--output", metavar="NEW", help="The folder to write.")],
    data: Annotated[
        list[Path] | None,
        Argument(metavar="[DATA]...", help="Messages to add or relabel, with an intent or oos."),
    ] = None,
    add: Annotated[
        list[str] | None,
        Option(metavar="INTENT=TEXT", help="One such message, without a file. Repeatable."),
    ] = None,
    remove: Annotated[
        list[str] | None, Option(metavar="TEXT", help="An example to forget. Repeatable.")
    ] = None,
    remove_intent: Annotated[
        list[str] | None, Option(metavar="NAME", help="An intent to forget. Repeatable.")
    ] = None,
    rename: Annotated[
        list[str] | None,
        Option(metavar="OLD=NEW", help="Rename an intent, or merge it into another. Repeatable."),
    ] = None,
    oos_label: options.OosLabel = None,
    skip_intent: options.SkipIntent = None,
    sub_intents: options.SubIntents = False,
) -> None:
    """Add, relabel or remove examples and intents. What logs and calibration taught is kept."""
    from offscope.detector import Detector
    from offscope.storage.folder import check_destination

    typed = [(text, intent) for intent, text in _pairs(add, "--add", "INTENT=TEXT")]
    renamed = dict(_pairs(rename, "--rename", "OLD=NEW"))
    check_destination(output)
    refuse_overwriting(output, data or [])
    with show_progress():
        old = Detector.load(model)
        for text, intent in typed:
            if text in (names := [*old.intents, "oos"]) and intent not in names:
                raise DataError(f"--add takes the intent first: {text}={intent:.200}")
        new = old.teach(
            *(data or []),
            *([typed] if typed else []),
            remove=remove,
            remove_intents=remove_intent,
            rename=renamed,
            oos_label=oos_label,
            skip_intents=skip_intent,
            sub_intents=sub_intents,
        )
        new.save(output)
    _show_change(old, new)
    say_notes(note for note in new.notes if note not in old.notes)
    say(f"Saved to {output}")


def _pairs(given: list[str] | None, option: str, form: str) -> list[tuple[str, str]]:
    pairs = []
    for pair in given or []:
        left, _, right = map(str.strip, pair.partition("="))
        if not (left and right):
            raise DataError(f"{option} takes {form}; got {pair!r:.200}.")
        pairs.append((left, right))
    return pairs


def _show_change(old: "Detector", new: "Detector") -> None:
    before, after = ({(e.text, e.intent) for e in d.examples} for d in (old, new))
    came, went = ({text for text, _ in rows} for rows in (after - before, before - after))
    say(
        f"Messages: {len(came - went):,} added, {len(came & went):,} relabelled, "
        f"{len(went - came):,} removed."
    )
    for title, these, those in ("New", new, old), ("Removed", old, new):
        if names := sorted(set(these.intents) - set(those.intents)):
            say(f"{title} intents: {', '.join(names)}")
