import shlex
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from offscope.cli import options
from offscope.cli.output import say, say_json, say_notes
from offscope.support.progress import show_progress

if TYPE_CHECKING:
    from offscope.discovery import Discovery

_SHOWN = 15


def discover(
    model: options.Model,
    logs: Annotated[Path, Argument(metavar="LOGS", help="Unlabeled messages from real traffic.")],
    output: Annotated[
        Path,
        Option(
            "-o",
            "--output",
            metavar="FILE.csv",
            help="For the messages most worth labelling. A name in use gets a number added.",
        ),
    ] = Path("to-label.csv"),
    as_json: options.Json = False,
    report: options.Report = None,
) -> None:
    """Group the rejected traffic into candidate new intents, largest first."""
    from offscope import discovery
    from offscope.data.write import check_writable, write_rows
    from offscope.detector import Detector
    from offscope.reports import check_report_path, write_discovery_report

    check_writable(output)
    if report:
        check_report_path(report, [model, logs])
    with show_progress():
        found = discovery.discover(Detector.load(model), logs)
    numbered = (output.with_stem(f"{output.stem}-{number}") for number in count(2))
    # An earlier list may hold the owner's labels by now.
    written = next(path for path in numbered if not path.exists()) if output.exists() else output
    write_rows(written, found.to_label, columns=discovery.LABEL_COLUMNS)
    if report:
        write_discovery_report(found, report, written)
    if as_json:
        say_json({**asdict(found), "to_label": str(written)})
        return
    _show(found)
    say(
        f"\n{written} holds the {len(found.to_label)} messages most worth labelling. Fill in its "
        "intent column (an intent, a new one, or oos), then run:\n"
        f"  offscope train DATA {shlex.quote(str(written))} -o NEW\n"
        "Or answer them one key at a time:\n"
        f"  offscope review {shlex.quote(str(model))} {shlex.quote(str(logs))} -o NEW"
    )


def _show(found: "Discovery") -> None:
    say(f"{found.rejected:,} of {found.messages:,} messages are out of scope.")
    say_notes(found.notes)
    hidden = enumerate(found.hidden[:_SHOWN], len(found.groups) + 1)
    for number, group in [*enumerate(found.groups[:_SHOWN], 1), *hidden]:
        about = f" about {', '.join(group.phrases)}" if group.phrases else ""
        say(f"\n{number}. {group.size:,} messages{about}")
        kind = "Accepted, but unlike the examples of" if group.accepted else "Nearest intent:"
        say(f"   {kind} {group.nearest_intent}")
        for message in group.messages[: len(group.typical)]:
            times = f"  ({message.count:,} times)" if message.count > 1 else ""
            say(f"   - {' '.join(message.text.split())[:200]}{times}")
    others = {
        "Smaller groups": len(found.groups[_SHOWN:] + found.hidden[_SHOWN:]),
        "Near misses, close to accepted messages": sum(
            message.count for message in found.near_misses
        ),
        "Leftovers, with no shared subject": sum(message.count for message in found.leftovers),
        "Follow-ups, not counted": sum(message.count for message in found.follow_ups),
    }
    say()
    for kind, size in others.items():
        if size:
            say(f"{kind}: {size:,}")
    say("--report and --json list every rejected message.")
