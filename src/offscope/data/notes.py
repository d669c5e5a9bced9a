"""What reading tells the owner: the rows that it left out, and the layouts that it assumed."""

from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import islice

_NAMED = 5


class Notes:
    """Counts rows by reason. Its size does not grow with their number."""

    def __init__(self) -> None:
        self._sentences: dict[str, None] = {}
        self._counts: Counter[tuple[str, str]] = Counter()
        self._places: dict[tuple[str, str], list[str]] = defaultdict(list)

    def add(self, sentence: str) -> None:
        self._sentences[sentence] = None

    def leave_out(self, reason: str, place: str = "", noun: str = "row") -> None:
        """`reason` goes on from "Left out 3 rows", as "with no text" does."""
        self._counts[noun, reason] += 1
        if place and len(self._places[noun, reason]) < _NAMED:
            self._places[noun, reason].append(place)

    def left_out(self) -> list[str]:
        return [
            f"Left out {counted(count, noun)} {reason}"
            + (f": {some(places, count)}." if (places := self._places[noun, reason]) else ".")
            for (noun, reason), count in self._counts.items()
        ]

    def tell(self, listener: list[str] | None) -> None:
        if listener is not None:
            listener += [*self._sentences, *self.left_out()]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some(names: Collection[str], total: int = 0, most: int = _NAMED) -> str:
    """The first few of `names`, which may be the first of `total`, and how many more there are."""
    more = (total or len(names)) - most
    shown = (f"{name:.100}" for name in islice(names, most))
    return ", ".join(shown) + (f" and {more:,} more" if more > 0 else "")
