"""Sentences of several clauses, with the truth about each token, for the tagger to learn from."""

import random
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from benchmarks.folders import read_rows
from fitting.conversations import sample_conversations
from fitting.phrases import Bank, Fillers
from offscope.data.text import normalize
from offscope.reading.roles import ANSWERS, REQUESTS, TASKS, BotRole, Role

# Public sets whose messages show how people word requests, and whether any of them asks for a
# task. The tagger sees nothing of the bots that benchmarks/reading.py reports on.
PUBLIC = {
    "clinc150": ("en", True),
    "small-bots/hwu64": ("en", True),
    "small-bots/stackoverflow": ("en", True),
    "snips": ("en", False),
    "fb-multi": ("en", False),
    "sgd-turns": ("en", False),
    "small-bots/spanish": ("es", False),
    "small-bots/german": ("de", False),
    "small-bots/chinese": ("zh", False),
    "small-bots/arabic": ("ar", False),
}
NO_REQUESTS = re.compile(r"^(yes|no|maybe|cancel|repeat|greeting|goodbye|thank_you|general_.*)$")
REPORTED_SUBJECTS = re.compile(
    r"card|bank|account|credit|bill|insur|transact|transfer|\bpin\b|order"
)
SEVERAL_SENTENCES = re.compile(r"[.!?] ")
LATER_TURN = [*ANSWERS, Role.FOLLOW_UPS, Role.COURTESY, Role.SERVICE]
ANY_TURN = [*LATER_TURN, Role.REMARKS, Role.BACKGROUND, Role.INSTRUCTIONS, Role.NOUNS, Role.CANCEL]
GENERAL_TASKS = {
    "verse": "poems|lyrics|songs",
    "story": "stories|fiction",
    "humour": "jokes|humour",
    "roleplay": "role play",
    "code": "python|code|programming|coding|sql|regex",
    "translation": "translation",
    "editing": "rewriting|editing",
    "homework": "essays|word problems|algebra",
    "marketing": "marketing|social posts|speeches",
}
# How often each kind stands alone, and beside a request.
ALONE = {
    **{"general": 15, "service": 8, "public": 10, "later": 8, "tasks": 11, "background": 6},
    **{"courtesy": 3, "boilerplate": 6, "instructions": 4, "yes": 2, "no": 2, "values": 4},
    **{"follow_ups": 6, "remarks": 4, "person": 1.5, "help": 1, "cancel": 1.5, "denials": 2},
    **{"nouns": 3, "noise": 1.5, "switches": 2.5, "command": 2, "stays": 1.5, "leaves": 1.5},
}
# Whether a phrase of each kind could open a conversation. Of the others, some can.
OPENING = {"service": True}
OPENING |= dict.fromkeys(("yes", "no", "values", "follow_ups", "remarks", "instructions"), False)
ASIDES = {"courtesy": 8, "background": 7, "instructions": 4, "yes": 2, "no": 1, "denials": 3}
ASIDES |= {"boilerplate": 1, "remarks": 1}
ASKED = {"general": 5, "service": 4, "public": 5, "command": 3, "tasks": 1.5}
INSTEAD = [", just", ", only", "just", ", but", "but", ",", ", i just want", ", i need", "- only"]


class Piece(NamedTuple):
    """`roles` are those that it may have; none for a joint. What is not known is None."""

    text: str
    roles: list[int]
    task: int | None = -1
    bot_role: int | None = None
    opens: bool | None = None


class Sentences:
    def __init__(self, bank: Bank, data: Path) -> None:
        self._bank, self._chance = bank, bank.chance
        self._public = defaultdict(list)
        for name, (language, has_tasks) in PUBLIC.items():
            texts = [
                row["text"]
                for row in read_rows(data / name / "train.jsonl")
                if not NO_REQUESTS.match(row["intent"])
                and _is_usable(row["text"])
                and not REPORTED_SUBJECTS.search(row["text"].lower())
            ]
            self._public[language].append((texts, None if has_tasks else -1))
        self._fillers = Fillers([text for texts, _ in self._public["en"] for text in texts])
        talks = [c for c in sample_conversations() if not c.is_held_out]
        self._turns = {"later": _later_turns(data)} | {
            kind: [normalize(text) for c in talks for text in c.said(letters) if _is_usable(text)]
            for kind, letters in (("stays", "F"), ("leaves", "UX"))
        }

    def draw(self) -> list[Piece]:
        chance = self._chance
        language = "en" if chance.random() < 0.72 else self._bank.other_language()
        shape = chance.random()
        if shape < 0.06:
            return [self._bot_line(language)]
        if shape < 0.1:
            return [self._joint(language), self._piece(ASKED, language)]
        if shape < 0.17:
            marks = [":", ":", ': "', ': "', ",", '="']
            lead, mark = self._bank.lead_in(language), chance.choice(marks)
            role = Role[lead.kind.upper()]
            return [
                Piece(normalize(lead.text), [role]),
                Piece(mark, []),
                self._piece(ASKED, language),
            ]
        if shape < 0.2 and language == "en":
            return self._correction()
        if shape < 0.56:
            return [self._piece(ALONE, language)]
        pieces = [self._piece(ASKED if chance.random() < 0.9 else ALONE, language)]
        if shape < 0.78:
            joint = self._joint(language).text
            joint = chance.choice([joint, joint, joint, f", {joint}", ",", "", ""])
            pieces += [Piece(joint, []), self._piece(ASKED, language)]
        while len(pieces) == 1 or chance.random() < 0.3:
            mark = chance.choice(
                [",", ",", ",", ",", "", "", ":", "-", ", but", "so", "and", "just", "and", ""]
            )
            joint, aside = (
                Piece(mark if language == "en" else mark[:1].strip("saj"), []),
                self._piece(ASIDES, language),
            )
            pieces = [aside, joint, *pieces] if chance.random() < 0.6 else [*pieces, joint, aside]
        return pieces

    def _correction(self) -> list[Piece]:
        """A denial, and what is wanted instead, which is often no whole sentence."""
        chance = self._chance
        denial, joint = self._piece({"denials": 1}, "en"), chance.choice(INSTEAD)
        thing = chance.choice(self._fillers.of("noun")).partition(" ")[2]
        thing = (
            chance.choice(["the ", "my ", "a ", "a new ", "another ", "for the ", "about "]) + thing
        )
        wanted = Piece(thing, [Role.SERVICE, Role.NOUNS, Role.VALUES])
        if chance.random() < 0.4 and not joint.endswith(("want", "need")):
            wanted = self._piece({"command": 1}, "en")
        if chance.random() < 0.2:
            return [self._piece(ASKED, "en"), Piece(",", []), denial]
        return [denial, Piece(joint, []), wanted]

    def _joint(self, language: str) -> Piece:
        chance, joints = self._chance, self._bank.phrases["joints", language]
        # Each language lists its commonest first.
        common = chance.random() < 0.4
        joint = joints[int(chance.random() ** 2 * 8)] if common else chance.choice(joints)
        return Piece(normalize(joint.text) + chance.choice(["", "", "", ",", ":"]), [])

    def _piece(self, weights: dict[str, float], language: str) -> Piece:
        chance = self._chance
        [kind] = chance.choices(list(weights), list(weights.values()))
        if kind == "public" and self._public[language]:
            sets = self._public[language]
            [(texts, task)] = chance.choices(sets, [len(texts) ** 0.5 for texts, _ in sets])
            return Piece(normalize(chance.choice(texts)), REQUESTS, task, opens=True)
        if kind == "command" and language == "en":
            actions = chance.choice([self._fillers, self._bank.service]).of("verb")
            return Piece(chance.choice(actions), REQUESTS, None, opens=True)
        if kind in self._turns and language == "en":
            text = chance.choice(self._turns[kind])
            if kind == "leaves":
                return Piece(text, REQUESTS, None, opens=True)
            return Piece(text, LATER_TURN if kind == "later" else ANY_TURN, opens=False)
        kind = kind if self._bank.has(kind, language) else "service"
        fillers = self._fillers if language == "en" and chance.random() < 0.4 else None
        phrase = self._bank.draw(kind, language, fillers)
        text = normalize(phrase.text)
        if kind == "tasks":
            task = TASKS.index(phrase.subject.partition("-")[0])
            return Piece(text, [Role.GENERAL], task, opens=True)
        if kind == "switches":
            return Piece(text, [Role.GENERAL], None, opens=True)
        if kind == "general":
            tasks = (
                t for t, subjects in GENERAL_TASKS.items() if re.search(subjects, phrase.subject)
            )
            return Piece(text, [Role.GENERAL], next(map(TASKS.index, tasks), None), opens=True)
        return Piece(text, [Role[kind.upper()]], opens=OPENING.get(kind))

    def _bot_line(self, language: str) -> Piece:
        role = self._chance.choice(list(BotRole))
        phrase = self._bank.draw(f"bot_{role.name.lower()}", language)
        role = BotRole.ASKS if "choices" in phrase.subject else role
        return Piece(normalize(phrase.text), list(Role), None, role)


def _is_usable(text: str) -> bool:
    return len(text) < 120 and not SEVERAL_SENTENCES.search(text)


def _later_turns(data: Path) -> list[str]:
    """Of dialogues that open with a training row, so that none is a test conversation."""
    known = {normalize(row["text"]) for row in read_rows(data / "sgd-turns/train.jsonl")}
    rows = read_rows(data / "sgd-dialogues/train.jsonl")
    usable = {
        row["dialogue"] for row in rows if row["turn"] == 1 and normalize(row["text"]) in known
    }
    later = (row["text"] for row in rows if row["dialogue"] in usable and row["turn"] > 1)
    return sorted({normalize(text) for text in later if _is_usable(text)} - {""})


def with_typo(text: str, chance: random.Random) -> str:
    """Without its apostrophes, or one letter."""
    if "'" in text:
        return text.replace("'", "")
    gap = chance.randrange(len(text))
    return text[:gap] + text[gap + 1 :] if len(text) > 8 and text[gap].isalpha() else text
