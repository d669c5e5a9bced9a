"""Fit the weights of `kernel`'s scope score, and report each bot with it left out of the fit.

python -m fitting.scope --data DIR [--ablations]

Only training, traffic and validation files are read.
"""

import argparse
import json
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.folders import SETS, print_table, small_bots
from offscope.data.examples import UNLABELLED, Example
from offscope.data.read import read_examples
from offscope.data.samples import phrases_of
from offscope.data.text import clip, normalize
from offscope.evaluation.metrics import ranking_metrics
from offscope.methods.kernel import head, learner
from offscope.methods.kernel.head import SIGNALS
from offscope.methods.kernel.scope import knee_of, spread_of, terms_of
from offscope.methods.protocol import Materials
from offscope.methods.settings import Settings
from offscope.training.rows import build_training_set, cleaner_for

SHIPPED = Path("src/offscope/methods/kernel/weights.json")
# Most of the bots' out-of-scope rows are near misses. Real bots are also asked anything at all.
GENERAL_SHARE = 0.3
# Nearly all sets are written by crowd workers, so the two of real traffic count double. So do
# the four full sets, which stand for all large bots, and have no variants.
REAL_TRAFFIC = ("curekart", "sofmattress")
NEGATIVES = 30


@dataclass(frozen=True)
class Trial:
    """One model's signals on its validation rows, and on general requests."""

    name: str
    variant: str
    intents: int
    knee: np.ndarray
    signals: np.ndarray
    in_scope: np.ndarray
    general: np.ndarray

    @classmethod
    def run(cls, name: str, variant: str, examples: list[Example], rows: list[Example]) -> "Trial":
        cleaner = cleaner_for(examples)
        data = build_training_set(examples, [], 0, cleaner).clipped()
        found = learner.Learner(data, Materials(data, Settings()).encoder, seed=0)
        general = [
            p.text for p in phrases_of("general") if (p.language == "en") == cleaner.speller.english
        ]
        general = [text for text in general if normalize(text) not in found.featurizer.samples]
        texts = [row.text for row in rows] + general[:: len(general) // 300]
        _, signals = found.head().read(found.encode([clip(cleaner.clean(text)) for text in texts]))
        in_scope = np.array([row.intent is not None for row in rows])
        knee = knee_of(found.held_out_signals)
        return cls(
            name,
            variant,
            len(data.intents),
            knee,
            signals[: len(rows)],
            in_scope,
            signals[len(rows) :],
        )

    @property
    def source(self) -> str:
        """A small bot and the set that it was drawn from are left out together."""
        return self.name.removeprefix("full ").removesuffix("-near")

    def cases(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Terms, less the in-scope mean since each bot has its own threshold; labels; weights."""
        terms = terms_of(np.vstack([self.signals, self.general]), self.knee)
        labels = np.pad(self.in_scope, (0, len(self.general)))
        own = np.where(self.in_scope, 1 / self.in_scope.sum(), 1 / (~self.in_scope).sum())
        weights = np.append(own, np.full(len(self.general), GENERAL_SHARE / len(self.general)))
        double = self.name in REAL_TRAFFIC or self.name.startswith("full")
        weights *= (1 + double) * (1 if self.variant == "whole" else 0.3)
        return terms - terms[labels].mean(axis=0), labels, weights


def trials_of(data: Path, variants: bool = True) -> list[Trial]:
    """Each bot whole; with some negatives; cut down to a few intents; and without labels."""
    trials, chance = [], random.Random(0)
    for folder in small_bots(data):
        examples, rows = (
            read_examples(folder / "train.jsonl"),
            read_examples(folder / "traffic.jsonl"),
        )
        trials.append(Trial.run(folder.name, "whole", examples, rows))
        if not variants:
            continue
        negatives = chance.sample([row for row in rows if not row.intent], NEGATIVES)
        rest = [row for row in rows if row not in negatives]
        trials.append(Trial.run(folder.name, "negatives", examples + negatives, rest))
        common = sorted(
            {row.intent for row in rows if row.intent},
            key=lambda i: (-sum(r.intent == i for r in rows), i),
        )
        few = set(chance.sample(common[:6], chance.randint(2, 4)))
        judged = [row if row.intent in few else replace(row, intent=None) for row in rows]
        trials.append(
            Trial.run(folder.name, "few", [e for e in examples if e.intent in few], judged)
        )
        lines = [replace(example, intent=UNLABELLED) for example in examples]
        lines += negatives * (len(trials) // 4 % 2)  # every other bot
        trials.append(Trial.run(folder.name, "one", lines, rest))
    for name in SETS if variants else []:
        if (data / name / "val.jsonl").exists():
            examples, rows = (
                read_examples(data / name / f"{part}.jsonl") for part in ("train", "val")
            )
            trials.append(Trial.run(f"full {name}", "whole", examples, rows))
    return trials


def logistic(terms: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> LogisticRegression:
    return LogisticRegression(C=3000, solver="newton-cholesky").fit(terms, labels, weights)


def fit(trials: list[Trial], without: Sequence[str] = ()) -> dict:
    """The contents of weights.json. The signals `without` get no weight."""
    used = np.array([name not in without for name in SIGNALS])
    several = [trial for trial in trials if trial.intents > 1]
    terms, labels, weights = map(np.concatenate, zip(*(t.cases() for t in several), strict=True))
    spreads = np.concatenate(
        [np.full(len(t.signals) + len(t.general), spread_of(t.intents)) for t in several]
    )
    both = np.hstack([terms * used, terms * used * spreads[:, None]])
    model = logistic(both, labels, weights)
    shared, slopes = np.split(model.coef_[0], 2)
    found = {"weights": shared, "slopes": slopes}
    if unlabelled := [trial.cases() for trial in trials if trial.intents == 1]:
        terms, labels, weights = map(np.concatenate, zip(*unlabelled, strict=True))
        # With one intent, no output is lower than another, and the best mirrors the negative.
        used = np.isin(SIGNALS, ["nearest", "overlap", "length", "negative"])
        found["one_intent"] = logistic(terms * used, labels, weights).coef_[0]
    return {name: values.round(5).tolist() for name, values in found.items()}


def auroc(trial: Trial, fitted: dict) -> float:
    weights = np.array(fitted["weights"]) + spread_of(trial.intents) * np.array(fitted["slopes"])
    return (
        100
        * ranking_metrics(terms_of(trial.signals, trial.knee) @ weights, trial.in_scope)["auroc"]
    )


def left_out(trials: list[Trial], without: Sequence[str] = ()) -> dict[str, float]:
    """Each whole bot's AUROC, with weights that were fitted without it."""
    return {
        trial.name: auroc(
            trial, fit([t for t in trials if t.source != trial.source and t.intents > 1], without)
        )
        for trial in trials
        if trial.variant == "whole"
    }


def ablations(data: Path, trials: list[Trial]) -> None:
    def means(found: dict[str, float]) -> list[str]:
        groups = (
            [v for name, v in found.items() if ("full" in name) == full] for full in (False, True)
        )
        return [f"{np.mean(values):.2f}" for values in groups]

    rows = [["as shipped", *means(left_out(trials))]]
    for names in (["lowest"], ["words_best", "words_lowest"], ["nearest"], ["overlap"], ["length"]):
        rows.append([f"no {', '.join(names)}", *means(left_out(trials, names))])
    others = [trial for trial in trials if trial.variant != "whole" or "full" in trial.name]
    for name, values in [
        ("SHARPNESSES", (2, 4.5)),
        ("SHARPNESSES", (5, 9)),
        ("WORD_WEIGHTS", (0.3, 0.12)),
        ("WORD_WEIGHTS", (1.2, 0.5)),
    ]:
        with patch.object(learner, name, values):
            rows.append(
                [f"{name} {values}", *means(left_out(trials_of(data, variants=False) + others))]
            )
    print_table(["Mean AUROC, left out", "Small bots", "Full sets"], rows)


# What the owner's negatives take off comes on top of the fitted weights, which would undo it.
@patch.object(head, "OWNERS_SAY", 0)
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--ablations", action="store_true")
    args = parser.parse_args()
    trials = trials_of(args.data)
    SHIPPED.write_text(json.dumps({"signals": SIGNALS, **fit(trials)}, indent=1) + "\n")
    found = left_out(trials)
    small = np.mean([value for name, value in found.items() if "full" not in name])
    print_table(
        ["Left out", "AUROC"], [[k, f"{v:.1f}"] for k, v in (found | {"small bots": small}).items()]
    )
    if args.ablations:
        ablations(args.data, trials)


if __name__ == "__main__":
    main()
