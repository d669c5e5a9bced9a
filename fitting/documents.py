"""Fit the score and the day-one threshold of documents, and report each app with it left out.

python -m fitting.documents --data DIR [--bare]

Only validation and traffic files are read. Run it after the reader's weights are fitted.
"""

import argparse
import json
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.folders import print_table, read_rows
from benchmarks.llm_apps import APPS
from offscope.data.documents import Documents, Passage, read_documents
from offscope.data.text import clip
from offscope.detector import Detector
from offscope.evaluation.metrics import ranking_metrics
from offscope.methods.documents import judging
from offscope.methods.documents.library import SIGNALS
from offscope.methods.settings import DEFAULT_FALSE_REJECT_RATE, Settings
from offscope.training.logs import stand_alone
from offscope.training.model import Model
from offscope.training.pipeline import train_model

SHIPPED = Path(judging.__file__).with_name("weights.json")
INVENTED = [*sorted(filter(Path.is_dir, Path("fitting/apps").iterdir())), Path("examples/handbook")]
AS_FAQ = ["curekart", "sofmattress", "insurance", "banking77"]  # three examples of each intent
# How much an app counts: those with real documents and real questions most.
PUBLIC_SAY, INVENTED_SAY, DERIVED_SAY = 4.0, 1.0, 0.5
SIZE = SIGNALS.index("size")
# Few pages tell subjects apart less well. By log-odds alone they would reject a seventh of their
# questions, and holding them to the default rate would halve the catches of the smallest.
MOST_ON_SMALL = 0.07
COST = 3  # of a false rejection against a miss, which puts even odds near the threshold
EXPECTED = 100  # the number of the owner's own questions that count as much as all these apps


@dataclass
class App:
    name: str
    documents: Documents
    inside: list[dict]
    outside: list[dict]
    say: float

    @property
    def source(self) -> str:
        """What is made from an app is left out with it."""
        return self.name.partition(",")[0]

    @cached_property
    def model(self) -> Model:
        return train_model([], [], Settings(), self.documents)

    @cached_property
    def signals(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the requests that are in scope, and of the others."""
        clean, method = self.model.familiarity.cleaner.clean, self.model.method
        inside = stand_alone([clip(clean(row["text"])) for row in self.inside])
        outside = [clip(clean(row["text"])) for row in self.outside if not row.get("history")]
        library = method.judge.library
        return tuple(
            library.match(texts, library.centred(method.encoder.encode_all(texts))).signals
            for texts in (inside, outside)
        )

    def levels(self, weights: np.ndarray) -> list[np.ndarray]:
        """Of all its rows, in scope and not, as they are read with their histories."""
        method = replace(self.model.method, judge=replace(self.model.method.judge, weights=weights))
        detector = Detector(replace(self.model, method=method))
        return [
            np.array(
                detector._read([r["text"] for r in rows], [r.get("history") for r in rows]).levels
            )
            for rows in (self.inside, self.outside)
        ]


def apps_in(data: Path) -> list[App]:
    public = []
    for name in APPS:
        rows = read_rows(data / "llm-apps" / name / "val.jsonl")
        sides = ([row for row in rows if (row["intent"] == "oos") == out] for out in (False, True))
        public.append(
            App(name, read_documents(data / "llm-apps" / name / "docs"), *sides, PUBLIC_SAY)
        )
    general = [row for row in public[-1].outside if row["kind"] == "general"]
    small = [*map(invented, INVENTED), *(as_faq(data / "small-bots" / name) for name in AS_FAQ)]
    # Most of the public apps' other rows are for a chatbot. Users also ask what another firm does.
    english = [app for app in small if not app.outside]
    for app in english + public:
        others = [row for other in english if other is not app for row in other.inside[::12]]
        app.outside = (app.outside or general) + others
    return [*public, *small, *resized(public, general)]


def invented(folder: Path) -> App:
    sides = (
        [{"text": line} for line in path.read_text("utf-8").splitlines()] if path.exists() else []
        for path in (folder / "questions.txt", folder / "unrelated.txt")
    )
    return App(folder.name, read_documents(folder / "docs"), *sides, INVENTED_SAY)


def as_faq(folder: Path) -> App:
    texts = defaultdict(list)
    for row in read_rows(folder / "train.jsonl"):
        texts[row["intent"]].append(row["text"])
    passages = [
        Passage(text, intent, "faq", intent.replace("_", " "), "question")
        for intent, own in texts.items()
        for text in random.Random(0).sample(own, min(3, len(own)))
    ]
    inside = [row for row in read_rows(folder / "traffic.jsonl") if row["intent"] != "oos"]
    return App(folder.name, Documents(passages, []), inside[:120], [], DERIVED_SAY)


def resized(public: Sequence[App], general: list[dict]) -> Iterator[App]:
    """Documents that leave most questions unanswered, and documents on several subjects."""
    _, covid, ibmcloud, ray = public
    topics = set(ray.documents.topics[::10])
    few = [passage for passage in ray.documents.passages if passage.topic in topics]
    yield App("ray, a tenth", Documents(few, []), ray.inside[::3], general, DERIVED_SAY)
    both = Documents(ibmcloud.documents.passages + covid.documents.passages, [])
    yield App(
        "ibmcloud, with covid", both, ibmcloud.inside + covid.inside[::3], general, DERIVED_SAY
    )


def pooled(levels: Sequence[np.ndarray], apps: Sequence[App], shares: np.ndarray) -> np.ndarray:
    """Quantiles of the apps' levels, in which each app counts for its say."""
    says = [np.full(len(own), app.say / len(own)) for own, app in zip(levels, apps, strict=True)]
    return np.quantile(
        np.concatenate(levels), shares, weights=np.concatenate(says), method="inverted_cdf"
    )


def fit_weights(apps: Sequence[App]) -> np.ndarray:
    """Log-odds, scaled so that the weak end of real questions is 0 and their middle is 1."""
    sides = [(app, n == 0, rows) for app in apps for n, rows in enumerate(app.signals)]
    fit = LogisticRegression(C=30, solver="newton-cholesky").fit(
        np.vstack([rows for *_, rows in sides]),
        np.concatenate([np.full(len(rows), inside) for _, inside, rows in sides]),
        np.concatenate(
            [
                np.full(len(rows), 100 * app.say * (COST if own else 1) / len(rows))
                for app, own, rows in sides
            ]
        ),
    )
    weights = fit.coef_[0]
    while rejected_on_small(apps, weights) > MOST_ON_SMALL:
        weights[SIZE] -= 0.02 * abs(weights[0])
    scores = [app.signals[0] @ weights for app in apps]
    weak, typical = pooled(scores, apps, np.array([DEFAULT_FALSE_REJECT_RATE, 0.5]))
    return (np.append(weights, -weak) / (typical - weak)).astype(np.float32)


def rejected_on_small(apps: Sequence[App], weights: np.ndarray) -> float:
    """The mean share of questions that the apps with few passages lose at the default threshold."""
    scores = [app.signals[0] @ weights for app in apps]
    threshold = pooled(scores, apps, np.array(DEFAULT_FALSE_REJECT_RATE))
    sizes = np.array([app.signals[0][0, SIZE] for app in apps])
    rejected = np.array([np.mean(own < threshold) for own in scores])
    return float(rejected[sizes < sizes.max()].mean())


def figures(inside: np.ndarray, outside: np.ndarray, threshold: float) -> list[float]:
    levels = np.concatenate([inside, outside])
    auroc = ranking_metrics(levels, np.arange(len(levels)) < len(inside))["auroc"]
    return [100 * x for x in (auroc, np.mean(inside < threshold), np.mean(outside < threshold))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--bare", action="store_true", help="Skip the reader, and write nothing.")
    arguments = parser.parse_args()
    apps = apps_in(arguments.data)
    others = [[n for n, other in enumerate(apps) if other.source != app.source] for app in apps]
    blind = [fit_weights([apps[n] for n in kept]) for kept in others]
    table = [
        figures(*(rows @ weights[:-1] + weights[-1] for rows in app.signals), threshold=0)
        for app, weights in zip(apps, blind, strict=True)
    ]
    headers = ["App", "Bare AUROC", "Rejected", "Caught"]
    if not arguments.bare:
        headers += ["Read AUROC", "Rejected", "Caught"]
        read = [app.levels(weights) for app, weights in zip(apps, blind, strict=True)]
        for row, sides, kept in zip(table, read, others, strict=True):
            rate = np.array(DEFAULT_FALSE_REJECT_RATE)
            threshold = pooled([read[n][0] for n in kept], [apps[n] for n in kept], rate)
            row += figures(*sides, float(threshold))
        expected = pooled(
            [own for own, _ in read], apps, np.arange(1, EXPECTED + 1) / (EXPECTED + 1)
        )
        fitted = {"weights": fit_weights(apps), "expected": expected}
        rounded = {name: values.astype(float).round(4).tolist() for name, values in fitted.items()}
        lines = (f' "{k}": {json.dumps(v)}' for k, v in {"signals": SIGNALS, **rounded}.items())
        SHIPPED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    names = [app.name for app in apps] + ["Mean", "Mean of the public apps"]
    table += [np.mean(table, axis=0), np.mean(table[: len(APPS)], axis=0)]
    rows = [[name, *(f"{x:.1f}" for x in row)] for name, row in zip(names, table, strict=True)]
    print_table(headers, rows)


if __name__ == "__main__":
    main()
