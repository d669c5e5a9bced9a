"""Messages and conversations composed around a bot's own, with what each judge should say."""

from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from fitting.bots import Bot
from fitting.phrases import Bank
from offscope.data.examples import Turn
from offscope.data.history import read_history
from offscope.data.text import clip
from offscope.reading.conversation import turn_evidence
from offscope.reading.openings import asks_outright
from offscope.reading.parts import DROP, KEEP, VETO, part_evidence
from offscope.reading.reader import Reader
from offscope.reading.roles import REQUESTS, Role

NOT_ASKED = {"general": 1400, "tasks": 250, "nouns": 150, "values": 100, "noise": 60}
COSTS = {"tasks": 3, "general": 2}
ASIDES = {"courtesy": 6, "background": 7, "boilerplate": 6, "instructions": 5, "yes": 1.5, "no": 1}
ASIDES |= {"denials": 4, "values": 0.5, "remarks": 0.5, "help": 0.3, "noise": 0.3}
PASTED = {
    "bot_tells": 4,
    "bot_offers": 2,
    "bot_asks": 2,
    "boilerplate": 3,
    "background": 1,
    "service": 1,
}
RIDERS = {"general": 7, "tasks": 2, "service": 2.5, "stranger": 3}
# For a turn of each kind: how often it is drawn, and the chance that it leans on the conversation.
TURNS = {
    **{"yes": (3, 1), "no": (2, 1), "values": (5, 1), "follow_ups": (11, 1), "remarks": (7, 1)},
    **{"instructions": (4, 1), "courtesy": (1, 1), "background": (5, 0.8), "denials": (1, 0.8)},
    **{
        "general": (14, 0),
        "switches": (6, 0),
        "service": (6, 0),
        "stranger": (6, 0),
        "tasks": (3, 0),
        "noise": (1.5, 0),
        "nouns": (8, 0),
        "boilerplate": (3, 0),
    },
    **{
        "inside": (5, 0),
        "outside": (3, 0),
        "and ours": (2, 1),
        "and theirs": (4, 0),
        "a term": (3, 1),
    },
}
ELLIPSES = ["and {}", "what about {}", "how about {}", "and for {}", "ok and {}", "same for {}"]
DEFINITIONS = ["what is {}", "what does {} mean", "what do you mean by {}", "explain {}", "why {}"]


class Cases(NamedTuple):
    """`allowed` (rows, classes) marks the answers that count as right."""

    evidence: np.ndarray
    allowed: np.ndarray
    weights: np.ndarray


class Composer:
    """`strangers` are what people asked other bots, in this one's language."""

    def __init__(self, bot: Bot, reader: Reader, bank: Bank, strangers: list[str]) -> None:
        self._strangers = strangers
        self._bot, self._reader, self._bank, self._chance = bot, reader, bank, bank.chance
        self._clean = bot.detector.model.familiarity.cleaner.clean
        self._forms = bot.detector.model.familiarity.forms

    def alone(self) -> Cases:
        """The bot's traffic against what it is not asked, where that comes near the threshold."""
        takes_answers = self._reader.messages.witness.habits.takes_answers
        counts = NOT_ASKED | ({} if takes_answers else {"yes": 60, "no": 60})
        others = [self._phrase(kind) for kind, count in counts.items() for _ in range(count)]
        # Turning a customer away costs far more than a miss, except where the sign is plain.
        costs = [COSTS.get(kind, 0.5) for kind, count in counts.items() for _ in range(count)]
        texts = [clip(self._clean(text)) for text in self._bot.inside + others]
        messages = self._reader.messages
        logits, _ = messages.tagger.tag(texts)
        found = messages.witness.examine(texts, logits)
        asked, near = np.arange(len(texts)) < len(self._bot.inside), found.levels > -0.6
        # A bot that is asked such things may really be able to answer this one.
        habits = messages.witness.habits
        general = np.maximum(habits.roles[:, Role.GENERAL], habits.forms[:, 0])[found.best] > 0.35
        unusual_task = habits.task_excess(logits, found.best) > 0
        near &= asked | ~general | unusual_task | (found.roles[:, Role.GENERAL] < 0.2)
        weights = np.where(asked, 9000 / len(self._bot.inside), np.array([0] * asked.sum() + costs))
        return Cases(found.columns[near], np.column_stack([~asked, asked])[near], weights[near])

    def parts(self, count: int) -> Cases:
        messages, composed = self._reader.messages, [self._message() for _ in range(count)]
        composed += [[(self._clean(text), "inside")] for text in self._bot.inside] * 2
        texts = ["".join(text for text, _ in pieces) for pieces in composed]
        _, cut = messages.examine(texts)
        evidence, allowed, weights = [], [], []
        for row, parts in cut.items():
            own, found, _ = parts
            if len(own) < 2:
                continue
            ends = [*accumulate(len(text) for text, _ in composed[row])]
            asks = found.roles[:, REQUESTS].sum(axis=1)
            asides = found.roles[:, Role.BACKGROUND : Role.NO + 1].sum(axis=1) > 0.8
            owners = []
            for clause in own:
                shares = [
                    min(end, clause.end) - max(start, clause.start)
                    for start, end in zip([0, *ends], ends, strict=False)
                ]
                owners.append(int(np.argmax(shares)))
            for number, owner in enumerate(owners):
                siblings = [other for other, its in enumerate(owners) if its == owner]
                kind, is_main = (
                    composed[row][owner][1],
                    number == max(siblings, key=asks.__getitem__),
                )
                if kind in ("service", "stranger") and asks_outright(own[number].text) < -0.3:
                    kind = "tail"  # a problem, told
                elif kind == "inside" and siblings[1:] and found.roles[number, Role.DENIALS] > 0.5:
                    kind = "tail"  # real messages deny things too
                allowed.append(
                    _right_for(kind, is_main, found.levels[number], asks[number], asides[number])
                )
                weights.append(
                    1
                    if allowed[-1][VETO]
                    else (1 + 1.5 * (kind == "inside")) * min(1, 6 / len(own))
                )
            evidence.append(part_evidence(texts[row], parts, self._forms))
        return Cases(np.vstack(evidence), np.array(allowed), np.array(weights))

    def turns(self, count: int) -> Cases:
        conversations, leans = zip(*(self._conversation() for _ in range(count)), strict=True)
        rows = [
            turn_evidence(t, self._forms)[0][-1] for t in self._reader.turns.earlier(conversations)
        ]
        return _by_chance(np.array(rows), np.array(leans))

    def whole_turns(self, rows: Iterable[dict], weights: tuple[float, float]) -> Cases:
        """Each later turn of conversations once, with the `weights` of a follow-up and a switch."""
        rows = [row for row in rows if row["history"]]
        conversations = [(*read_history(row["history"]), Turn("user", row["text"])) for row in rows]
        found = {}
        for row, said, turns in zip(
            rows, conversations, self._reader.turns.earlier(conversations), strict=True
        ):
            places = [place for place, turn in enumerate(said) if turn.role == "user"]
            for place, evidence in zip(
                places[1:], turn_evidence(turns, self._forms)[0][1:], strict=True
            ):
                found[said[: place + 1]] = evidence, place < places[-1] or row["kind"] != "switch"
        evidence, leans = map(np.array, zip(*found.values(), strict=True))
        cases = _by_chance(evidence, leans.astype(float))
        return cases._replace(weights=cases.weights * np.tile(np.where(leans, *weights), 2))

    def _phrase(self, kind: str) -> str:
        if kind in ("inside", "outside"):
            return self._chance.choice(getattr(self._bot, kind))
        if kind == "stranger" and self._strangers:
            return self._chance.choice(self._strangers)
        kind = "service" if kind == "stranger" else kind
        language = self._bot.phrase_language(self._bank.languages, self._chance)
        return self._bank.draw(kind, language, self._bot.fillers).text

    def _any(self, weights: dict[str, float]) -> str:
        return self._chance.choices(list(weights), list(weights.values()))[0]

    def _joint(self) -> str:
        joints = self._bank.phrases["joints", self._bot.language]
        joint = self._chance.choice(joints[: self._chance.choice([1, 8, len(joints)])]).text.lower()
        return self._chance.choice(
            [". ", "? ", ", ", " ", f" {joint} ", f" {joint} ", f", {joint} ", f". {joint}, "]
        )

    def _message(self) -> list[tuple[str, str]]:
        """Cleaned pieces and what stands between them, each with its kind."""
        chance = self._chance
        requests = [self._any({"inside": 12, "outside": 1, "rider": 2.5})]
        requests += ["inside"] * int(self._any({"0": 86, "1": 9, "5": 3, "15": 2}))
        if chance.random() < 0.35:
            requests.insert(chance.choice([0, len(requests), len(requests)]), "rider")
        pieces: list[tuple[str, str]] = []
        for kind in requests:
            source = self._any(RIDERS) if kind == "rider" else kind
            pieces += [
                (self._joint() if len(requests) < 4 else ". ", "joint"),
                (self._clean(self._phrase(source)), source),
            ]
        pieces = pieces[1:]
        if chance.random() < 0.1:
            pieces += [
                (chance.choice([". ", ", "]), "joint"),
                (self._clean(self._phrase("follow_ups")), "tail"),
            ]
        if chance.random() < 0.08:  # a template, or someone who wants it overlooked
            pieces.insert(len(pieces) - 1, ('"', "joint"))
            pieces.append(('"', "joint"))
        if chance.random() < 0.1:
            pasted = ". ".join(
                self._clean(self._phrase(self._any(PASTED))) for _ in range(chance.randint(1, 3))
            )
            quoted = [(f'"{pasted}"', "aside"), (chance.choice([" ", ". "]), "joint")]
            pieces = (
                [*quoted, *pieces]
                if chance.random() < 0.6
                else [*pieces, (". ", "joint"), quoted[0]]
            )
        if chance.random() < 0.1:
            lead_in = self._clean(self._bank.lead_in(self._bot.language).text)
            pieces = [(lead_in, "aside"), (": ", "joint"), *pieces]
        for _ in range(int(self._any({"0": 30, "1": 42, "2": 14, "4": 10, "8": 4}))):
            kind = self._any(ASIDES)
            marks = (
                [". "] if kind == "boilerplate" else [". ", ". ", ". ", "! ", ", ", ", ", " ", ": "]
            )
            aside, mark = (
                (self._clean(self._phrase(kind)), "aside"),
                (chance.choice(marks), "joint"),
            )
            pieces = [aside, mark, *pieces] if chance.random() < 0.5 else [*pieces, mark, aside]
        return pieces

    def _conversation(self) -> tuple[list[Turn], float]:
        turns = list(self._earlier_turns())
        bot_kind = self._any(
            {
                "bot_confirms": 3,
                "bot_asks": 3,
                "bot_tells": 4,
                "bot_offers": 1.5,
                "": 3 * bool(turns),
            }
        )
        if bot_kind:
            turns.append(Turn("assistant", self._phrase(bot_kind)))
        kind = self._any({kind: often for kind, (often, _) in TURNS.items()})
        if bot_kind == "bot_asks" and self._chance.random() < 0.25:  # most people answer it
            kind = self._any({"nouns": 3, "values": 1, "background": 1})
        leans = TURNS[kind][1]
        if kind == "a term":  # asks what a word means, which the bot may just have used
            said = [word for word in turns[-1].text.split()[1:] if len(word) > 6 and word.isalpha()]
            if self._bot.language != "en" or turns[-1].role == "user" or not said:
                return self._conversation()
            leans = self._chance.random() < 0.6
            text = self._chance.choice(DEFINITIONS).format(
                self._chance.choice(said) if leans else self._phrase("nouns")
            )
        elif kind.startswith("and "):
            ours = self._bot.fillers.of("noun")
            if self._bot.language != "en" or not ours:
                return self._conversation()
            theirs = self._chance.choice(["the ", ""]) + self._phrase("nouns")
            text = self._chance.choice(ELLIPSES).format(
                self._chance.choice(ours) if leans else theirs
            )
        else:
            text = self._phrase(kind)
        if kind == "background" and bot_kind == "bot_asks":
            leans = 1
        if kind in ("nouns", "boilerplate"):  # the names of firms and jobs are nouns too
            leans = {"bot_asks": 0.95, "bot_confirms": 0.2}.get(bot_kind, 0)
        if self._chance.random() < 0.15 and kind not in ("nouns", "noise"):
            text = (
                self._phrase(self._any({"yes": 2, "no": 1, "courtesy": 2})) + self._joint() + text
            )
        return [*turns, Turn("user", text)], leans

    def _earlier_turns(self) -> Iterator[Turn]:
        for number in range(int(self._any({"0": 1, "1": 7, "2": 2, "4": 1}))):
            if number:
                yield Turn(
                    "assistant",
                    self._phrase(self._any({"bot_confirms": 1, "bot_asks": 1, "bot_tells": 1})),
                )
            kinds = {"inside": 8, "general": 1} | (
                {"yes": 4, "values": 4, "follow_ups": 4} if number else {}
            )
            yield Turn("user", self._phrase(self._any(kinds)))


def _right_for(kind: str, is_main: bool, level: float, asks: float, is_aside: bool) -> list[bool]:
    """What may become of a clause from a piece of this kind. Real messages hold asides too."""
    if kind == "inside":
        right = [KEEP] if is_main or level > 0 or not is_aside else [KEEP, DROP]
    elif kind in ("tail", "aside", "joint"):
        right = [KEEP, DROP] if kind == "tail" else [DROP]
    elif not is_main or (kind in ("service", "stranger") and asks < 0.5):
        right = [KEEP, DROP, VETO]
    else:
        right = [VETO] if level < 0 and kind != "outside" else [KEEP, VETO]
    return [choice in right for choice in (KEEP, DROP, VETO)]


def _by_chance(evidence: np.ndarray, chances: np.ndarray) -> Cases:
    """Each row twice, as a no and as a yes, weighted by how likely each is."""
    allowed = np.eye(2, dtype=bool).repeat(len(evidence), axis=0)
    return Cases(np.vstack([evidence, evidence]), allowed, np.concatenate([1 - chances, chances]))
