"""What documents are read into: blocks on pages, and then passages."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Kind = Literal["prose", "question", "tool", "prompt"]
Role = Literal["text", "item", "heading", "question", "ruled_out", "links", "code"]

LOWEST = 7  # the level of a heading that no markup declares, such as a question in bold


class Block(NamedTuple):
    """A paragraph, list item, table row or heading. Its text may hold line breaks."""

    text: str
    role: Role = "text"
    level: int = 0  # of a heading


class Page(NamedTuple):
    """A file of prose, or one tool or FAQ entry, which brings its own `topic`."""

    source: str
    blocks: list[Block]
    kind: Kind = "prose"
    topic: str = ""


@dataclass(frozen=True, slots=True)
class Passage:
    """A few sentences of a document.

    Attributes:
        topic: The page, section, FAQ entry or tool that it belongs to. It becomes the intent.
        source: The file's name, relative to what was given.
        heading: The page's title and the nearest headings, joined by " > ".
        kind: "question" is an FAQ's question, or a sample request in a system prompt.
    """

    text: str
    topic: str
    source: str
    heading: str
    kind: Kind


@dataclass(frozen=True)
class Documents:
    """What an app's documents cover, and the subjects that its system prompt rules out."""

    passages: list[Passage]
    ruled_out: list[Passage]

    @property
    def topics(self) -> list[str]:
        return sorted({passage.topic for passage in self.passages})
