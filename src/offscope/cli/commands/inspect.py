from dataclasses import asdict
from typing import Annotated

from typer import Option

from offscope.cli import options
from offscope.cli.output import say, say_json, say_notes, say_table
from offscope.support.progress import show_progress

_SHOWN = 20


def inspect(
    data: options.Data,
    as_json: options.Json = False,
    quick: Annotated[
        bool, Option("--quick", help="Only count; skip the checks that need a model.")
    ] = False,
    tree: Annotated[bool, Option("--tree", help="Draw the tree of related intents.")] = False,
    oos_label: options.OosLabel = None,
    skip_intent: options.SkipIntent = None,
    sub_intents: options.SubIntents = False,
    encoder: options.Encoder = None,
) -> None:
    """Show what was read from the files, and what is likely wrong with it."""
    from offscope.data.read import read_for_training
    from offscope.evaluation.inspection import count_examples, inspect_examples

    examples, notes = read_for_training(data, oos_label, skip_intent, sub_intents)
    with show_progress():
        found = count_examples(examples) if quick else inspect_examples(examples, encoder)
    if as_json:
        say_json({**asdict(found), "notes": notes})
        return

    say(
        f"{found.examples:,} examples in {found.intents:,} intents, and {found.out_of_scope:,} "
        f"out of scope. {found.repeats:,} rows repeat another.\n"
    )
    say_table(["Intent", "Examples"], found.by_intent.items())
    if notes:
        say()
        say_notes(notes)
    if found.thin_intents:
        say(f"\nThin intents, with one or two examples: {', '.join(found.thin_intents)}")
    if found.conflicts:
        say("\nTexts with two labels:")
        for conflict in found.conflicts:
            say(f"  {conflict}")
    for title, suspects in (
        ("Likely wrong labels", found.wrong_labels),
        ("Negatives that look in scope", found.negatives_in_scope),
    ):
        if suspects:
            more = f" (the first {_SHOWN}; --json lists all)" if len(suspects) > _SHOWN else ""
            say(f"\n{title}{more}:")
            rows = [(s.source, s.text, s.label or "out of scope", s.looks_like) for s in suspects]
            say_table(["Row", "Text", "Label", "Looks like"], rows[:_SHOWN])
    if found.overlaps:
        say("\nIntents that overlap most (a typical pair has distance 1):")
        pairs = [(o.first, o.second, f"{o.distance:.2f}") for o in found.overlaps]
        say_table(["Intent", "Intent", "Distance"], pairs)
    if tree:
        say(f"\n{found.topic_tree}")
