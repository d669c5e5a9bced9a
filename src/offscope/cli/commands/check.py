import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from offscope.cli import options
from offscope.cli.output import EXIT_NO, say, say_json
from offscope.errors import DataError
from offscope.verdict import Explanation

if TYPE_CHECKING:
    from offscope.detector import Detector

_BOT = "bot:"


def check(
    model: options.Model,
    text: Annotated[
        str | None, Argument(metavar="[TEXT]", help="Leave it out to hold a conversation.")
    ] = None,
    intent: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Let only this intent apply. Repeatable."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Judge one message and explain why. Exits with 1 if it is out of scope."""
    from offscope.detector import Detector

    detector = Detector.load(model)
    intents = intent or None
    if text is None:
        detector.check_many([], intents=intents)  # refuses a wrong name before the first line
        _converse(detector, intents, as_json)
        return
    explanation = detector.explain(text, intents=intents)
    _show(explanation, as_json)
    if not explanation.verdict.in_scope:
        raise Exit(EXIT_NO)


def _converse(detector: "Detector", intents: list[str] | None, as_json: bool) -> None:
    from offscope.data.examples import Turn

    interactive = sys.stdin.isatty()
    if interactive:
        say(f'Type messages. Start a line with "{_BOT}" to speak for the bot.')
        say("An empty line starts over; Ctrl-D ends.")
    history: list[Turn] = []
    while True:
        try:
            line = input("> " if interactive else "").strip()
        except EOFError:
            return
        if not line:
            history.clear()
        elif line.lower().startswith(_BOT):
            history.append(Turn("assistant", line[len(_BOT) :].strip()))
        else:
            try:
                _show(detector.explain(line, history, intents=intents), as_json)
                history.append(Turn("user", line))
            except DataError as error:
                say(f"Refused: {error}")


def _show(explanation: Explanation, as_json: bool) -> None:
    verdict = explanation.verdict
    if as_json:
        details = asdict(explanation)
        say_json({**details.pop("verdict"), "explanation": details})
        return
    decision, sign = ("In scope", ">=") if verdict.in_scope else ("Out of scope", "<")
    remarks = ["small talk"] * verdict.small_talk + ["unsure"] * verdict.unsure
    decision += f" ({', '.join(remarks)})" if remarks else ""
    say(f"{decision}: score {verdict.score:.3f} {sign} threshold {explanation.threshold:.3f}")
    say(f"  {explanation.reason}")
    say(f"  Intent:  {verdict.intent} (confidence {verdict.confidence:.0%})")
    if verdict.alternatives:
        say(f"  Or else: {', '.join(verdict.alternatives)}")
    say(f"  Ranking: {', '.join(f'{r.intent} {r.score:.2f}' for r in explanation.intents)}")
    say(f"  Nearest {'passages' if any(n.source for n in explanation.nearest) else 'examples'}:")
    for near in explanation.nearest:
        quoted = " ".join(near.text.split())
        place = f", in {near.source}" if near.source else ""
        say(f"    {near.similarity:.2f}  {quoted}  ({near.intent or 'out of scope'}{place})")
