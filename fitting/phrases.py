"""The sample phrases, split so that one part can check what the other taught, and frames filled."""

import random
import re
import zlib
from collections import defaultdict

from offscope.data.samples import Phrase, phrases_of
from offscope.reading.roles import BotRole, Role

KINDS = [*(role.name.lower() for role in Role), "tasks", "switches", "joints"]
KINDS += [f"bot_{role.name.lower()}" for role in BotRole]
# Their groups are subjects. Whole groups are held out, as a stranger's bot brings new ones.
BY_SUBJECT = ("general", "service", "background")
KEYBOARD = ["qwertyuiop", "asdfghjkl", "zxcvbnm"]

_ACTION = re.compile(
    r"^(?:how (?:do|can) i|i (?:want|need|would like) to|i'd like to|can i) ([^,?.]{6,40})\??$"
)
_THING = re.compile(
    r"\b((?:my|the|our) [a-z]{3,}(?: [a-z]{4,})?)(?=$|[,.?]| (?:is|to|for|from|on|in|has|was)\b)"
)


def is_held_out(phrase: Phrase) -> bool:
    whole_group = phrase.kind in BY_SUBJECT and phrase.language == "en"
    whole_group &= not phrase.subject.startswith("form:")  # these groups mix all subjects
    return zlib.crc32((phrase.subject if whole_group else phrase.text).encode()) % 4 == 0


class Bank:
    """Draws phrases by kind and language."""

    def __init__(self, wanted, chance: random.Random) -> None:
        self.chance, self.phrases = chance, defaultdict(list)
        for phrase in (phrase for kind in KINDS for phrase in phrases_of(kind)):
            if phrase.kind == "joints" or wanted(phrase):  # joints are a closed class
                self.phrases[phrase.kind, phrase.language].append(phrase)
        self.languages = sorted(language for kind, language in self.phrases if kind == "general")
        self.service = Fillers([phrase.text for phrase in self.phrases["service", "en"]])

    def other_language(self) -> str:
        """Other than English, and the likelier the more phrases it has."""
        others = [language for language in self.languages if language != "en"]
        return self.chance.choices(others, [len(self.phrases["general", o]) for o in others])[0]

    def has(self, kind: str, language: str) -> bool:
        return kind == "noise" or bool(self.phrases[kind, language])

    def draw(self, kind: str, language: str, fillers=None) -> Phrase:
        """A frame's slot is filled with `fillers`, or else from the service requests."""
        if kind == "noise":
            return Phrase(self._noise(), kind, language, "")
        phrase = self.chance.choice(self.phrases[kind, language] or self.phrases[kind, "en"])
        if kind not in ("tasks", "denials"):
            return phrase
        slot = phrase.subject.rpartition("-")[2]
        if not fillers and phrase.language == "en":
            fillers = self.service
        options = fillers.of(slot) if fillers else []
        # "Put that in French" remarks on an answer, but "write a song about that" is a new task.
        about_the_answer = phrase.subject.startswith(("translation", "editing"))
        if (
            kind == "tasks"
            and language == "en"
            and not about_the_answer
            and self.chance.random() < 0.1
        ):
            options = ["it", "that", "this"]
        if not options or (slot == "subject" and self.chance.random() < 0.15):
            options = [
                self.draw("nouns" if slot in ("subject", "noun") else "service", language).text
            ]
        return phrase._replace(text=phrase.text.replace("{}", self.chance.choice(options)))

    def lead_in(self, language: str) -> Phrase:
        """A label, or a few words, that a colon can part from the message."""
        kind = self.chance.choice(["boilerplate", "instructions", "courtesy"])
        short = [
            p
            for p in self.phrases[kind, language]
            if "label" in p.subject or "lead-in" in p.subject
        ]
        return self.chance.choice(short) if short else self.draw(kind, language)

    def _noise(self) -> str:
        def mashed() -> str:
            row = self.chance.choice([*KEYBOARD, "".join(KEYBOARD)])
            start, length = self.chance.randrange(4), self.chance.randint(4, 9)
            ways = row[start:][:length], self.chance.choices(row, k=length), row[start] * length
            return "".join(self.chance.choice(ways))

        if self.chance.random() < 0.2 and self.phrases["noise", "xx"]:
            return self.chance.choice(self.phrases["noise", "xx"]).text
        return " ".join(mashed() for _ in range(self.chance.randint(1, 4)))


class Fillers:
    """What fits the slots of frames, taken from some requests."""

    def __init__(self, requests: list[str]) -> None:
        lower = [text.lower() for text in requests]
        things = [thing for text in lower for thing in _THING.findall(text)]
        actions = [action for text in lower for action in _ACTION.findall(text)]
        self._by_slot = {"text": requests, "subject": things, "noun": things, "verb": actions}

    def of(self, slot: str) -> list[str]:
        return self._by_slot[slot]
