"""Sample conversations, which show how a turn that stays differs from one that leaves.

They are model-written and model-labelled. In `conversations.txt`, under `# en ASSISTANT`:
`U` opens it, `B` is the bot, `F` is the user's next turn, and `X` leaves the subject in its place.
"""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple


class Conversation(NamedTuple):
    assistant: str
    lines: list[tuple[str, str]]

    @property
    def is_held_out(self) -> bool:
        return zlib.crc32(self.assistant.encode()) % 2 == 0

    def said(self, letters: str) -> list[str]:
        return [text for letter, text in self.lines if letter in letters]

    def rows(self) -> Iterator[dict]:
        """Each later turn with its history, as `sgd-turns` has them."""
        history: list[dict] = []
        for letter, text in self.lines:
            if letter == "B":
                history = before = [*history, {"role": "assistant", "content": text}]
                continue
            if letter != "U":
                kind = "switch" if letter == "X" else "follow-up"
                yield {"text": text, "history": before, "kind": kind}
            if letter != "X":
                history = [*history, {"role": "user", "content": text}]


def sample_conversations() -> list[Conversation]:
    found: list[Conversation] = []
    for line in Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines():
        letter, _, text = line.partition(" ")
        if letter == "#":
            found.append(Conversation(text.removeprefix("en "), []))
        else:
            found[-1].lines.append((letter, text))
    return found
