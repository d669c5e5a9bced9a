"""Fit the reader's three judges, on messages composed across many bots.

python -m fitting.reader --data DIR [--without BOT... -o FOLDER]

Run `fitting.tagger` first. The judges learn only from phrases which the tagger never saw, so they
trust it as far as it deserves on a stranger's wording.
"""

import argparse
import random
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
import safetensors.numpy
import torch
from torch import nn

from benchmarks.folders import read_rows, small_bots
from fitting.bots import Bot
from fitting.cases import Cases, Composer
from fitting.conversations import sample_conversations
from fitting.phrases import Bank, is_held_out
from offscope import Detector
from offscope.data.samples import Phrase, phrases_of
from offscope.reading import forms, judges
from offscope.reading.judges import Judge, Judges
from offscope.reading.reader import Reader

SHIPPED = Path("src/offscope/reading/fitted")
# A method without a sentence encoder shows the judges what weak vectors look like.
WEAK_METHOD, WEAK_EVERY = "topics", 3
LARGE = "clinc150", "banking77-near"
# Their subjects lie far from those of the other bots, and from one another.
STRANGERS = "clinc150", "hwu64", "snips", "fb-multi", "stackoverflow", "insurance"
UNLABELLED = "insurance", "sofmattress"
HIDDEN = {"alone": 16, "parts": 32, "turns": 32}
COMPOSED = 1100  # for each bot
DECAY = 1e-4
NETWORKS = 4


class Undecided:
    """Stands in for a judge that is not fitted yet."""

    def __init__(self, *logits: float) -> None:
        self._logits = logits

    def logits(self, evidence: np.ndarray) -> np.ndarray:
        return np.tile(self._logits, (len(evidence), 1))


UNFITTED = Judges(Undecided(1e3), Undecided(1, 0, -1e3), Undecided(0))


@contextmanager
def reading_with(found: Judges) -> Iterator[None]:
    """Detectors that are made inside read with these weights."""
    judges.shipped_judges.cache_clear()
    with patch.object(judges, "read_judges", lambda _: found):
        yield
    judges.shipped_judges.cache_clear()


def taught_phrases(kind: str) -> list[Phrase]:
    """The bots' forms must not have seen the held-out phrases either."""
    return [phrase for phrase in phrases_of(kind) if not is_held_out(phrase)]


def fit_judge(cases: list[Cases], hidden: int) -> Judge:
    """The mean of several networks, as one. Each alone has whims of its own on rare input."""
    first, first_bias, second, second_bias = zip(
        *(fit_network(cases, hidden, seed) for seed in range(NETWORKS)), strict=True
    )
    return Judge(
        np.hstack(first),
        np.hstack(first_bias),
        np.vstack(second) / NETWORKS,
        np.mean(second_bias, 0),
    )


def fit_network(cases: list[Cases], hidden: int, seed: int) -> Judge:
    """A judge of two classes gives one logit, that of the second."""
    evidence, allowed, weights = (
        torch.tensor(np.concatenate(column)) for column in zip(*cases, strict=True)
    )
    used = weights > 0
    evidence, allowed, weights = evidence[used].float(), allowed[used], weights[used].float()
    torch.manual_seed(seed)
    classes = allowed.shape[1]
    first, second = (
        nn.Linear(evidence.shape[1], hidden),
        nn.Linear(hidden, 1 if classes == 2 else classes),
    )
    optimizer = torch.optim.Adam([*first.parameters(), *second.parameters()], 0.02)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.02, steps := 2500)
    for _ in range(steps):
        rows = torch.randint(len(evidence), (1024,))
        logits = second(first(evidence[rows]).relu())
        chances = nn.functional.pad(logits, (classes - logits.shape[1], 0)).log_softmax(1)
        loss = -(weights[rows] @ chances.masked_fill(~allowed[rows], -1e4).logsumexp(1)) / 1024
        optimizer.zero_grad()
        (
            loss / weights.mean()
            + DECAY * (first.weight.square().sum() + second.weight.square().sum())
        ).backward()
        optimizer.step()
        schedule.step()
    arrays = first.weight.T, first.bias, second.weight.T, second.bias
    return Judge(*(array.detach().numpy().copy() for array in arrays))


def errors(judge: Judge, cases: list[Cases]) -> str:
    evidence, allowed, weights = map(np.concatenate, zip(*cases, strict=True))
    logits = judge.logits(evidence)
    chosen = logits.argmax(axis=1) if logits.shape[1] > 1 else (logits[:, 0] > 0).astype(int)
    wrong, clear = ~allowed[np.arange(len(chosen)), chosen], allowed.sum(axis=1) == 1
    by_class = (np.average(wrong, weights=weights * clear * column) for column in allowed.T)
    return " ".join(f"{100 * share:.1f}" for share in by_class)


def half_of_the_topics(folder: Path, half: int) -> tuple[Bot, list[dict]]:
    """A bot, its conversations, and the other half's openings put into them as switches.

    Those share dates, places and a manner of speech with the conversation, as real ones do.
    """
    train, rows = (read_rows(folder / f"{part}.jsonl") for part in ("train", "val"))
    topics = sorted({row["intent"] for row in train})[half::2]
    bot = Bot(folder.name, Detector.train([r for r in train if r["intent"] in topics]), [], [])
    own = [row for row in rows if row["intent"] in topics and row["history"]]
    others = [r["text"] for r in rows if r["intent"] not in [*topics, "oos"] and not r["history"]]
    chance = random.Random(half)
    switches = [{**chance.choice(own), "text": text, "kind": "switch"} for text in others * 3]
    return bot, own + switches


class Material:
    """The bots and the whole conversations. Make it, and use it, inside `reading_with`."""

    def __init__(self, data: Path) -> None:
        folders, sgd = small_bots(data), data / "sgd-turns"
        talks = [talk for talk in sample_conversations() if talk.is_held_out]
        with patch.object(forms, "phrases_of", taught_phrases):
            self.bots = [
                *map(Bot.train, [*folders, *(data / name for name in LARGE)]),
                *(Bot.train(folder, WEAK_METHOD) for folder in folders[::WEAK_EVERY]),
            ]
            self.bots += [bot.without_labels() for bot in self.bots if bot.name in UNLABELLED]
            # A switch is rare in the first, and every other row of the second.
            self._talkers = [
                (Bot.train(sgd), read_rows(sgd / "val.jsonl"), (2.5, 4)),
                (Bot.of_assistants(talks), [row for talk in talks for row in talk.rows()], (4, 2)),
                *((*half_of_the_topics(sgd, half), (1.5, 2.5)) for half in (0, 1)),
            ]
        self._bank = Bank(is_held_out, random.Random(0))

    def cases(self, judge: str) -> list[tuple[str, Cases]]:
        """With the name of each bot."""
        self._bank.chance.seed(0)
        counts = [] if judge == "alone" else [COMPOSED]
        found = [(bot.name, getattr(self._composer(bot), judge)(*counts)) for bot in self.bots]
        for bot, rows, weights in self._talkers if judge == "turns" else ():
            found.append((bot.name, self._composer(bot).whole_turns(rows, weights)))
        return found

    def _composer(self, bot: Bot) -> Composer:
        model = bot.detector.model
        reader = Reader(model.decider.scale.applied_to(model.method), model.familiarity, {})
        others = (b for b in self.bots if b.name in STRANGERS and b.name != bot.name)
        strangers = [t for b in others for t in b.inside[:450] if b.language == bot.language]
        return Composer(bot, reader, self._bank, strangers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--without", nargs="*", default=[], help="bots to leave out, and report on")
    parser.add_argument("-o", "--output", type=Path, default=SHIPPED)
    args = parser.parse_args()
    found = UNFITTED
    with reading_with(found):
        material = Material(args.data)
    for name in Judges._fields:
        with reading_with(found):
            cases = material.cases(name)
        fitted = [own for bot, own in cases if bot not in args.without]
        judge = fit_judge(fitted, HIDDEN[name])
        found = found._replace(**{name: judge})
        print(f"{name}: % wrong of each class: {errors(judge, fitted)}", flush=True)
        if left_out := [own for bot, own in cases if bot in args.without]:
            print(f"  on the bots left out: {errors(judge, left_out)}", flush=True)
    arrays = {
        f"{n}.{part}": a
        for n, judge in found._asdict().items()
        for part, a in judge._asdict().items()
    }
    args.output.mkdir(parents=True, exist_ok=True)
    safetensors.numpy.save_file(arrays, args.output / "judges.safetensors")


if __name__ == "__main__":
    main()
