"""The bots that shared weights are fitted on. Only their training and traffic files are read."""

import random
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.folders import LANGUAGES, read_rows
from fitting.conversations import Conversation
from fitting.phrases import Fillers
from offscope import Detector


@dataclass
class Bot:
    name: str
    detector: Detector
    inside: list[str]
    outside: list[str]

    def __post_init__(self) -> None:
        self.language = LANGUAGES.get(self.name, "en")
        self.fillers = Fillers(self.inside)

    @classmethod
    def train(cls, folder: Path, method: str = "kernel") -> "Bot":
        traffic = next(filter(Path.exists, [folder / "traffic.jsonl", folder / "val.jsonl"]))
        rows = [row for row in read_rows(traffic) if not row.get("history")]
        inside, outside = (
            [row["text"] for row in rows if (row["intent"] == "oos") == out]
            for out in (False, True)
        )
        name = folder.name if traffic.stem == "traffic" else f"full {folder.name}"
        return cls(name, Detector.train(folder / "train.jsonl", method=method), inside, outside)

    def without_labels(self) -> "Bot":
        detector = Detector.train([example.text for example in self.detector.examples])
        return replace(self, name=f"{self.name} unlabelled", detector=detector)

    @classmethod
    def of_assistants(cls, conversations: list[Conversation]) -> "Bot":
        """With an intent for each assistant, which has only the openings of its conversations."""
        examples = [(text, c.assistant) for c in conversations for text in c.said("U")]
        return cls("assistants", Detector.train(examples), [], [])

    def phrase_language(self, languages: list[str], chance: random.Random) -> str:
        """Its own language has few phrases, and its encoder reads the others alike."""
        return (
            self.language
            if self.language == "en" or chance.random() < 0.5
            else chance.choice(languages)
        )
