"""The paper's protocol: one topic at a time is left out of training, and is out of scope."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from zlib import crc32

from benchmarks.lane_kawahara.speech import recognize
from offscope.data.examples import Example
from offscope.data.read import read_examples
from offscope.evaluation.dialogues import first_turns

TURNS = (1, 2, 3)
CORPORA = {
    "English": ("sgd-dialogues", ["Hotels", "Flights", "Restaurants", "Events", "RentalCars"]),
    "Japanese": ("jmultiwoz-dialogues", ["hotel", "restaurant", "attraction", "shopping", "taxi"]),
}
_SPOKEN_ONE_IN = 4


@dataclass(frozen=True)
class Scenario:
    """Training rows without `topic`, and the first turns of the test dialogues.

    Attributes:
        tests: By condition. "text" is every dialogue; "said" and "heard" are the spoken ones,
            as written and as recognised.
    """

    language: str
    topic: str
    train: list[Example]
    tests: dict[str, list[Example]]


def scenarios(data: Path, heard_file: Path | None, develop: bool) -> Iterator[Scenario]:
    """With `develop`, the test files stay unread: the training dialogues are split in two.

    Without `heard_file`, nothing is spoken.
    """
    for language, (folder, topics) in CORPORA.items():
        train = read_examples(data / folder / "train.jsonl")
        if develop:
            test = [row for row in train if _is_for_development(row)]
            train = [row for row in train if not _is_for_development(row)]
        else:
            test = read_examples(data / folder / "test.jsonl")
        tests = {"text": [row for rows in first_turns(test, max(TURNS)) for row in rows]}
        if language == "English" and heard_file:
            tests |= _spoken(tests["text"], heard_file)
        for topic in topics:
            yield Scenario(
                language,
                topic,
                [row for row in train if row.intent != topic],
                {
                    condition: [replace(r, intent=None) if r.intent == topic else r for r in rows]
                    for condition, rows in tests.items()
                },
            )


def _is_for_development(row: Example) -> bool:
    return crc32(str(row.dialogue).encode()) % 2 == 0


def _spoken(test: list[Example], heard_file: Path) -> dict[str, list[Example]]:
    chosen = set(sorted({str(row.dialogue) for row in test})[::_SPOKEN_ONE_IN])
    said = [row for row in test if row.dialogue in chosen]
    heard = recognize([row.text for row in said], heard_file)
    return {"said": said, "heard": [replace(row, text=heard[row.text]) for row in said]}
