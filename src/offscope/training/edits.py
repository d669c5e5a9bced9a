"""What an owner asks to change, applied to a model's examples."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import compress
from typing import Any

from offscope.data.documents.records import Documents
from offscope.data.examples import OUT_OF_SCOPE, UNLABELLED, Example, Labels
from offscope.data.names import known_as
from offscope.data.notes import some
from offscope.data.placeholders import without_placeholders
from offscope.data.read import read_sets
from offscope.data.text import check_message, normalize
from offscope.data.training_set import follow_ups
from offscope.errors import DataError


@dataclass(frozen=True)
class Edits:
    """Attributes:
    added: Each takes the place of the rows that have its text.
    removed: Texts, of examples or of negatives.
    renamed: New names by old ones. An intent's name merges the two; "oos" makes negatives.
    """

    added: Sequence[Example] = ()
    removed: Sequence[str] = ()
    removed_intents: Sequence[str] = ()
    renamed: Mapping[str, str] = field(default_factory=dict)

    def applied_to(
        self, examples: Sequence[Example], intents: Sequence[str], clean: Callable[[str], str]
    ) -> list[Example]:
        self._check(intents)
        texts = [clean(example.text) for example in examples]
        present = {normalize(example.text): example.text for example in examples}
        if absent := [text for text in self.removed if normalize(text) not in present]:
            near = get_close_matches(normalize(absent[0])[:200], present, 1)
            raise DataError(
                f"The model has no example {absent[0]!r:.200}, so it cannot be removed."
                + "".join(f" The nearest is {present[text]!r:.200}." for text in near)
            )
        removed = set(map(clean, self.removed))
        # "Yes" follows up on many intents, so only rows that stand alone replace each other.
        alone = compress(self.added, [not late for late in follow_ups(self.added)])
        replaced = {clean(example.text) for example in alone}
        kept = [
            replace(e, intent=self.name_of(e.intent)) if e.intent in self.renamed else e
            for e, text, late in zip(examples, texts, follow_ups(examples), strict=True)
            if text not in removed
            and e.intent not in self.removed_intents
            and (late or text not in replaced)
        ]
        known = [name for intent in intents if (name := self.name_of(intent))]
        names = {name: name and known_as(name, known) for name in {e.intent for e in self.added}}
        return [*kept, *(replace(e, intent=names[e.intent]) for e in self.added)]

    def applied_to_topics(self, documents: Documents) -> Documents:
        """A topic that is removed, or renamed "oos", loses its passages."""
        if not (self.removed_intents or self.renamed):
            return documents
        passages = [
            replace(passage, topic=name)
            for passage in documents.passages
            if passage.topic not in self.removed_intents and (name := self.name_of(passage.topic))
        ]
        if not passages:
            raise DataError("That would leave none of the documents. Train a new model instead.")
        return replace(documents, passages=passages)

    def name_of(self, intent: str | None) -> str | None:
        if intent is None or intent not in self.renamed:
            return intent
        name = self.renamed[intent].strip()
        return None if OUT_OF_SCOPE.fullmatch(name) else name

    def _check(self, intents: Sequence[str]) -> None:
        for name in (*self.removed_intents, *self.renamed):
            if name not in intents:
                nearest = get_close_matches(str(name), intents, len(intents), cutoff=0)
                raise DataError(f"The model has no intent {name!r}. It has: {some(nearest)}.")
        if not all(isinstance(name, str) and name.strip() for name in self.renamed.values()):
            raise DataError("An intent's new name must be text, and not empty.")
        bare = next((example for example in self.added if not example.labelled), None)
        if bare and UNLABELLED not in intents:
            raise DataError(
                f"{bare.source} has no label. Give each message an intent, or oos if it is out of "
                "scope. `offscope review` asks for the labels of unlabeled traffic."
            )


def read_edits(
    sources: Sequence[Any],
    remove: Labels,
    remove_intents: Labels,
    rename: Mapping[str, str] | None,
    oos_label: Labels,
    skip_intents: Labels,
    sub_intents: bool,
) -> tuple[Edits, list[str]]:
    """From the arguments of `Detector.teach`; and the notes on reading `sources`."""
    removed, intents = (
        [x] if isinstance(x, str) else [*(x or ())] for x in (remove, remove_intents)
    )
    if not (sources or removed or intents or rename):
        raise DataError("There is nothing to teach. Give messages, or what to remove or rename.")
    for text in removed:
        check_message(text)
    added: list[Example] = []
    notes: list[str] = []
    if sources:
        [added] = read_sets([sources], oos_label, skip_intents, sub_intents, notes)
        added = without_placeholders(added, notes)
    return Edits(added, removed, intents, dict(rename or {})), notes
