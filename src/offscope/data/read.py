"""Examples from files, folders, bot exports and objects in memory."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import groupby
from pathlib import Path, PurePath
from typing import Any

from offscope.data.examples import OUT_OF_SCOPE, Example, Labels
from offscope.data.folders import path_examples
from offscope.data.labelled import table_examples
from offscope.data.notes import Notes, some
from offscope.data.objects import (
    IN_MEMORY,
    each_source,
    join_labels,
    object_batches,
    object_records,
)
from offscope.data.placeholders import without_placeholders
from offscope.data.text import normalize
from offscope.errors import DataError


def read_examples(
    *sources: Any,
    oos_label: Labels = None,
    skip_intents: Labels = None,
    sub_intents: bool = False,
    need_in_scope: bool = True,
    notes: list[str] | None = None,
) -> list[Example]:
    """Every example in `sources`, in order.

    A source is the path of a table, plain lines, a bot's export, a folder or a zip archive; or, in
    memory, Examples, strings, (text, intent) pairs, dicts, {intent: texts}, an array or a data
    frame. Texts may be followed by their labels.

    Args:
        oos_label: One label or several that mark negatives, besides oos and out_of_scope.
            A negative's intent is None.
        skip_intents: Labels whose rows are left out.
        sub_intents: Keep Rasa's faq/hours and faq/fees apart, instead of as the intent faq.
        need_in_scope: Refuse a set of only negatives, which is fine as a test.
        notes: A list to extend with what was left out or assumed.
    """
    [examples] = read_sets([sources], oos_label, skip_intents, sub_intents, notes)
    if need_in_scope:
        require_in_scope(examples, sources)
    return examples


def read_for_training(
    sources: Sequence[Any],
    oos_label: Labels,
    skip_intents: Labels,
    sub_intents: bool,
    documents: bool = False,
) -> tuple[list[Example], list[str]]:
    """The examples to learn from, and the notes on reading them. `documents` need none."""
    notes: list[str] = []
    if documents and not sources:
        if oos_label or skip_intents:
            raise DataError("--oos-label and --skip-intent name labels of examples. Give some.")
        return [], notes
    if not sources:
        raise DataError(
            "There is nothing to learn from. Give examples, documents (--docs) or both."
        )
    [examples] = read_sets([sources], oos_label, skip_intents, sub_intents, notes)
    if not documents:
        require_in_scope(examples, sources)
    return without_placeholders(examples, notes), notes


def read_sets(
    sets: Sequence[Sequence[Any]],
    oos_label: Labels = None,
    skip_intents: Labels = None,
    sub_intents: bool = False,
    notes: list[str] | None = None,
) -> list[list[Example]]:
    """The examples of each set of sources. A label that is named must be in one of them."""
    said = Notes()
    typed = [list(_read_sources(sources, sub_intents, said)) for sources in sets]
    for sources, examples in zip(sets, typed, strict=True):
        if not examples:
            raise DataError(
                f"There are no examples in {_named(sources)}. "
                + (" ".join(said.left_out()) or "Give rows with a text and an intent.")
            )
    labels = {e.intent for examples in typed for e in examples if e.intent is not None}
    skipped = _among(labels, skip_intents, "--skip-intent")
    negative = _among(labels, oos_label, "--oos-label") | {*filter(OUT_OF_SCOPE.fullmatch, labels)}

    def relabelled(examples: list[Example]) -> Iterator[Example]:
        for example in examples:
            if example.intent in skipped:
                said.leave_out(f"of the skipped intent {example.intent}")
            else:
                yield replace(example, intent=None) if example.intent in negative else example

    _note_lookalikes(labels - skipped - negative, said)
    found = [list(relabelled(examples)) for examples in typed]
    for sources, examples in zip(sets, found, strict=True):
        if not examples:
            raise DataError(f"--skip-intent leaves no examples in {_named(sources)}.")
    said.tell(notes)
    return found


def require_in_scope(examples: Sequence[Example], sources: Sequence[Any]) -> None:
    if all(example.intent is None for example in examples):
        raise DataError(
            f"There are only out-of-scope examples in {_named(sources)}. Add in-scope ones as well."
        )


def _note_lookalikes(intents: set[str], notes: Notes) -> None:
    spellings = defaultdict(list)
    for intent in sorted(intents):
        spellings[normalize(intent)].append(repr(intent))
    if alike := [" and ".join(names) for names in spellings.values() if len(names) > 1]:
        notes.add(f"These labels look alike, but are separate intents: {some(alike)}.")


def _among(labels: set[str], given: Labels, option: str) -> set[str]:
    many = isinstance(given, Iterable) and not isinstance(given, str)
    listed: Any = given if many else [] if given is None else [given]
    names = {unicodedata.normalize("NFC", str(name).strip()) for name in listed}
    if unknown := sorted(names - labels):
        by_case = {label.casefold(): label for label in sorted(labels)}
        nearest = get_close_matches(unknown[0].casefold(), by_case, len(by_case) or 1, cutoff=0)
        raise DataError(
            f"{option} names {unknown[0]!r}, but no row has that label. The labels are: "
            f"{some([by_case[label] for label in nearest]) or 'none'}."
        )
    return names


def _read_sources(sources: Sequence[Any], sub_intents: bool, notes: Notes) -> Iterator[Example]:
    for source in join_labels(list(each_source(sources))):
        if isinstance(source, str | os.PathLike):
            yield from path_examples(Path(source), sub_intents, notes)
        else:
            yield from _memory_examples(source, notes)


def _memory_examples(source: Any, notes: Notes) -> Iterator[Example]:
    for ready, group in groupby(object_records(source), lambda row: isinstance(row, Example)):
        rows: Any = group
        if not ready:
            rows = table_examples(object_batches(rows), PurePath("data"), notes) or []
        yield from rows


def _named(sources: Sequence[Any]) -> str:
    names = (
        os.fspath(source) if isinstance(source, str | os.PathLike) else IN_MEMORY
        for source in each_source(sources)
    )
    return ", ".join(dict.fromkeys(names)) or "the arguments"
