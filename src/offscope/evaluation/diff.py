"""What a new model changes, message by message."""

from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from offscope.data.examples import UNLABELLED, Example, Labels
from offscope.data.notes import counted, some
from offscope.data.text import normalize
from offscope.evaluation.messages import read_messages
from offscope.evaluation.results import Evaluation, Outcome, check_rows, judge, summarize
from offscope.verdict import Verdict

if TYPE_CHECKING:
    from offscope.detector import Detector

# What can be said of a change, the most urgent first. The first three take a label.
KINDS = {
    "broken": "Right before, and wrong now",
    "fixed": "Wrong before, and right now",
    "still_wrong": "Wrong before, and wrong in another way now",
    "newly_rejected": "Accepted before, and rejected now",
    "newly_accepted": "Rejected before, and accepted now",
    "rerouted": "Accepted under another intent now",
}
_BY_CHANCE = 0.05

Route = str | None  # where a message goes: to an intent, or nowhere


@dataclass(frozen=True)
class Change:
    """A message that the two models treat differently, and the number of rows that hold it.

    Attributes:
        move: newly_rejected, newly_accepted or rerouted.
        result: broken, fixed or still_wrong; None if the message has no label.
    """

    example: Example
    count: int
    old: Verdict
    new: Verdict
    move: str
    result: str | None

    @property
    def kind(self) -> str:
        return self.result or self.move

    def to_dict(self) -> dict[str, Any]:
        example = self.example
        return {
            "text": example.text,
            "history": [{"role": role, "content": text} for role, text in example.history],
            "label": (example.intent or "oos") if example.labelled else None,
            "source": example.source,
            "count": self.count,
            "move": self.move,
            "result": self.result,
            "old": asdict(self.old),
            "new": asdict(self.new),
        }


@dataclass(frozen=True)
class IntentChange:
    """Counts of rows. The intent None stands for out of scope.

    Attributes:
        before, after: How many each model gave this intent.
        gained, lost: How many came to it, and left it.
        fixed, broken: Among those that are labelled with it.
    """

    intent: str | None
    before: int
    after: int
    gained: int
    lost: int
    fixed: int
    broken: int


@dataclass(frozen=True)
class Diff:
    """Attributes:
    messages: How many rows were judged, repeats included.
    changes: By kind, and within a kind the most frequent and then the firmest first.
    intents: Those that a change touches, the most touched first.
    old, new: Each model's evaluation on the labelled rows, if there are any.
    """

    messages: int
    changes: list[Change]
    intents: list[IntentChange]
    old_id: str
    new_id: str
    old: Evaluation | None = None
    new: Evaluation | None = None
    notes: list[str] = field(default_factory=list)

    @cached_property
    def counts(self) -> dict[str, int | None]:
        """Of rows, for `changed` and each of `KINDS`; None for those that take absent labels."""
        found: Counter[str | None] = Counter()
        for change in self.changes:
            found.update(dict.fromkeys(("changed", change.move, change.result), change.count))
        counts: dict[str, int | None] = {name: found[name] for name in ("changed", *KINDS)}
        return counts if self.new else counts | dict.fromkeys(list(KINDS)[:3])

    def of_kind(self, kind: str) -> list[Change]:
        return [change for change in self.changes if change.kind == kind]

    def figures(self) -> dict[str, tuple[float, float]]:
        """Each figure that the labels measure for both models, as it was and as it is."""
        if not (self.old and self.new):
            return {}
        pairs = ((name, old, self.new.metrics[name]) for name, old in self.old.metrics.items())
        return {name: (old, new) for name, old, new in pairs if old is not None and new is not None}

    def summary(self) -> list[str]:
        """The main findings, as plain sentences."""
        counts, total = (
            {k: v or 0 for k, v in self.counts.items()},
            counted(self.messages, "message"),
        )
        if not self.changes:
            return [f"The new model changes no verdict on {total}."]
        sentences = [
            f"Of {total}, the new model changes {counts['changed']:,} "
            f"({counts['changed'] / self.messages:.1%}): {counts['newly_accepted']:,} newly "
            f"accepted, {counts['newly_rejected']:,} newly rejected and {counts['rerouted']:,} "
            "under another intent."
        ]
        if self.new:
            sentences.append(f"It fixes {counts['fixed']:,} and breaks {counts['broken']:,}.")
            fixed, broken = (len(self.of_kind(kind)) for kind in ("fixed", "broken"))
            if emptied := [row.intent for row in self.intents if row.broken and not row.after]:
                names = some([name or "out of scope" for name in emptied])
                sentences.append(f"No message goes to {names} any more.")
            elif _could_be_chance(fixed, broken):
                sentences.append("Two equally good models could differ that much.")
        return sentences

    def to_dict(self) -> dict[str, Any]:
        """What `offscope diff --json` prints."""
        return {
            "messages": self.messages,
            **self.counts,
            "old": {"id": self.old_id, **(self.old.metrics if self.old else {})},
            "new": {"id": self.new_id, **(self.new.metrics if self.new else {})},
            "intents": [vars(row) for row in self.intents],
            "changes": [change.to_dict() for change in self.changes],
            "notes": self.notes,
        }


def diff(
    old: "Detector",
    new: "Detector",
    messages: Any,
    *more: Any,
    unlabeled: bool = False,
    oos_label: Labels = None,
    skip_intents: Labels = None,
    sub_intents: bool = False,
) -> Diff:
    """Judge `messages` with both models, each message with its history.

    They may be in any form that `Detector.train` takes, with labels or without. A verdict changes
    when the message goes elsewhere; a rejected message's best guess does not count.

    Args:
        unlabeled: Pay no heed to labels, such as the intents that a bot wrote into its own logs.

    >>> diff(old, new, "test.csv").counts["broken"]
    """
    notes: list[str] = []
    rows = read_messages([messages, *more], unlabeled, oos_label, skip_intents, sub_intents, notes)
    check_rows(rows)
    ids = old.id, new.id
    if renamed := _renamed(old, new):
        # Under the new names, no message moves for a rename alone.
        decider = replace(old.model.decider, intents=[renamed.get(n, n) for n in old.intents])
        old = type(old)(replace(old.model, decider=decider))
        rows = [replace(row, intent=renamed.get(row.intent or "", row.intent)) for row in rows]
        notes.append(f"Renamed: {some([f'{was} to {now}' for was, now in renamed.items()])}.")
    repeats = Counter(rows)  # each distinct row is judged once
    before, after = judge(old, list(repeats)), judge(new, list(repeats))
    scope_only = [UNLABELLED] in (old.intents, new.intents)

    changes = []
    routes: Counter[tuple[Route, Route]] = Counter()
    for (example, was), (_, now) in zip(before, after, strict=True):
        pair = _route(was, scope_only), _route(now, scope_only)
        routes[pair] += repeats[example]
        if pair[0] != pair[1]:
            found = _move(was, now), _result(example, *pair)
            changes.append(Change(example, repeats[example], was, now, *found))
    order = list(KINDS)
    changes.sort(key=lambda c: (order.index(c.kind), -c.count, -abs(c.new.score - c.old.score)))

    figures = _on_labelled(old, before, repeats), _on_labelled(new, after, repeats)
    notes += _notes(old, new, changes, figures[1], scope_only)
    return Diff(len(rows), changes, _by_intent(routes, changes), *ids, *figures, notes)


def _renamed(old: "Detector", new: "Detector") -> dict[str, str]:
    """New names by old ones, of the intents that kept most of their examples under a new name."""
    gone, come = {*old.intents} - {*new.intents}, {*new.intents} - {*old.intents}
    now = {example.text: example.intent for example in new.examples}
    names: dict[str, list[str | None]] = defaultdict(list)
    for example in old.examples:
        if example.intent in gone:
            names[example.intent].append(now.get(example.text))
    found = {
        was: name
        for was, own in sorted(names.items())
        for name, count in Counter(own).items()
        if name in come and 2 * count > len(own) and UNLABELLED not in (was, name)
    }
    return {was: name for was, name in found.items() if [*found.values()].count(name) == 1}


def _route(verdict: Verdict, scope_only: bool) -> Route:
    return (UNLABELLED if scope_only else verdict.intent) if verdict.in_scope else None


def _move(old: Verdict, new: Verdict) -> str:
    return "newly_rejected" if not new else "rerouted" if old else "newly_accepted"


def _result(example: Example, old: Route, new: Route) -> str | None:
    def is_right(route: Route) -> bool:
        if UNLABELLED in (route, example.intent):  # then any intent will do
            return None not in (route, example.intent)
        return route == example.intent

    if not example.labelled or (is_right(old) and is_right(new)):
        return None
    return "fixed" if is_right(new) else "broken" if is_right(old) else "still_wrong"


def _by_intent(routes: Counter[tuple[Route, Route]], changes: list[Change]) -> list[IntentChange]:
    rows: dict[Route, Counter[str]] = defaultdict(Counter)
    for (old, new), count in routes.items():
        rows[old].update(before=count, lost=count * (old != new))
        rows[new].update(after=count, gained=count * (old != new))
    for change in changes:
        if change.result:
            rows[change.example.intent][change.result] += change.count
    columns = "before", "after", "gained", "lost", "fixed", "broken"
    found = (IntentChange(intent, *map(row.__getitem__, columns)) for intent, row in rows.items())
    touched = [row for row in found if row.gained or row.lost or row.fixed or row.broken]
    return sorted(touched, key=lambda row: (-row.broken, -row.gained - row.lost, row.intent or ""))


def _on_labelled(
    detector: "Detector", outcomes: list[Outcome], repeats: Counter[Example]
) -> Evaluation | None:
    rows = [row for row in outcomes if row.example.labelled for _ in range(repeats[row.example])]
    return summarize(detector, rows) if rows else None


def _could_be_chance(fixed: int, broken: int) -> bool:
    """The sign test, on distinct messages."""
    from scipy.special import bdtr

    return fixed != broken and 2 * bdtr(min(fixed, broken), fixed + broken, 0.5) > _BY_CHANCE


def _notes(
    old: "Detector",
    new: "Detector",
    changes: list[Change],
    evaluation: Evaluation | None,
    scope_only: bool,
) -> list[str]:
    notes = ["The two models are the same."] if old.id == new.id else []
    if scope_only:
        notes.append("A model was trained without intents, so only scope is compared.")
    else:
        for verb, has, lacks in (("adds", new, old), ("drops", old, new)):
            if names := sorted({*has.intents} - {*lacks.intents}):
                notes.append(
                    f"The new model {verb} {counted(len(names), 'intent')}: {some(names)}."
                )
    if not evaluation:
        return [*notes, "The messages have no labels, so no change counts as fixed or broken."]
    labels = {outcome.example.intent for outcome in evaluation.outcomes}
    unknown = labels - {UNLABELLED, *old.intents, *new.intents}
    if (names := sorted(filter(None, unknown))) and not scope_only:
        notes.append(
            f"Neither model knows these labels: {some(names)}. If one means out of scope, name it "
            "with --oos-label."
        )
    taught = {normalize(example.text) for example in new.examples}
    fixes = [change for change in changes if change.result == "fixed"]
    if copies := sum(fix.count for fix in fixes if normalize(fix.example.text) in taught):
        notes.append(
            f"The new model was trained on {copies:,} of the fixed messages, so those say nothing "
            "about new ones."
        )
    return notes
