"""From a message as it was typed to the one text that every later stage sees."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from os.path import commonprefix
from typing import Self

from offscope.data.text import MAX_PART_LENGTH, normalize
from offscope.encoders.language import is_english
from offscope.reading.markup import strip_markup
from offscope.reading.spelling import Speller
from offscope.support.state import State

# No two people write this much alike by chance, and it would crowd out what a method can read.
_SHORTEST_TEMPLATE = MAX_PART_LENGTH // 3
_FEWEST_USES = 3


@dataclass(frozen=True)
class Cleaner:
    """`openings` and `endings` are those of templates that the owner's examples are wrapped in."""

    speller: Speller
    openings: tuple[str, ...] = ()
    endings: tuple[str, ...] = ()

    @classmethod
    def fit(cls, typed: Sequence[str]) -> Self:
        texts = sorted({normalize(strip_markup(text)) for text in typed})
        openings = _shared_starts(texts)
        endings = tuple(end[::-1] for end in _shared_starts(sorted(text[::-1] for text in texts)))
        bare = sorted({_unwrapped(text, openings, endings) for text in texts})
        return cls(Speller.fit(bare, is_english(bare)), openings, endings)

    def clean(self, typed: str) -> str:
        text = normalize(strip_markup(typed))
        if len(text) > _SHORTEST_TEMPLATE:
            text = _unwrapped(text, self.openings, self.endings)
        return self.speller.mend(text)

    def state(self) -> State:
        values = {"openings": self.openings, "endings": self.endings}
        return State(values, parts={"speller": self.speller.state()})

    @classmethod
    def restore(cls, state: State) -> Self:
        openings, endings = (tuple(state.values[name]) for name in ("openings", "endings"))
        return cls(Speller.restore(state.parts["speller"]), openings, endings)


def _shared_starts(texts: list[str]) -> tuple[str, ...]:
    """For each family of sorted `texts` that start alike, the whole words that all of it shares."""
    long = [text for text in texts if len(text) > _SHORTEST_TEMPLATE]
    starts = []
    for start, uses in Counter(text[:_SHORTEST_TEMPLATE] for text in long).items():
        if uses >= _FEWEST_USES:
            family = [text for text in long if text.startswith(start)]
            shared = commonprefix(family)  # noqa: RUF071  (these are no paths)
            starts.append(shared.rpartition(" ")[0] or shared)
    return tuple(starts)


def _unwrapped(text: str, openings: Sequence[str], endings: Sequence[str]) -> str:
    inner = text
    for opening in openings:
        inner = inner.removeprefix(opening)
    for ending in endings:
        inner = inner.removesuffix(ending)
    return text if inner is text else normalize(inner) or text
