"""Apps that have only documents: offscope beside two rivals, with more data, and at scale.

python -m benchmarks.llm_apps --data DIR [quality] [zero-shot] [more] [ten] [fast] [scale]
"""

import argparse
import json
import random
import resource
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.folders import print_table, read_rows
from offscope import Detector
from offscope.data.documents import Documents, Passage, read_documents
from offscope.data.read import read_examples
from offscope.data.text import clip, normalize
from offscope.encoders.checkpoint import ENGLISH
from offscope.encoders.sentence import SentenceEncoder
from offscope.evaluation.metrics import ranking_metrics
from offscope.methods.settings import Settings
from offscope.training.pipeline import train_model

# What a team would give a zero-shot classifier as its app's topics.
TOPICS = {
    "airline": ["flight reservations", "airline customer service"],
    "covid": ["COVID-19", "coronavirus infections"],
    "ibmcloud": ["IBM Cloud", "cloud computing services"],
    "ray": ["the Ray framework", "distributed machine learning"],
}
APPS = list(TOPICS)
ZERO_SHOT = "facebook/bart-large-mnli"
CACHE = Path("build/llm-apps")


@dataclass
class App:
    folder: Path

    @cached_property
    def documents(self) -> Documents:
        return read_documents(self.folder / "docs")

    @cached_property
    def detector(self) -> Detector:
        return self.trained()

    @cached_property
    def rows(self) -> list[dict]:
        return read_rows(self.folder / "test.jsonl")

    @cached_property
    def inside(self) -> np.ndarray:
        return np.array([row["intent"] != "oos" for row in self.rows])

    @cached_property
    def scores(self) -> np.ndarray:
        return self.judged(self.detector)

    def trained(self, logs=(), method: str = "kernel") -> Detector:
        return Detector(train_model([], logs, Settings(method), self.documents))

    def judged(self, detector: Detector) -> np.ndarray:
        """Each test row's score, less the threshold."""
        texts, histories = ([row.get(key) for row in self.rows] for key in ("text", "history"))
        return (
            np.array([v.score for v in detector.check_many(texts, histories)]) - detector.threshold
        )

    def with_last_turn(self, rows: np.ndarray) -> list[list[str]]:
        """A rival may read each message alone, or after the user's turn before it."""
        texts = [self.rows[row]["text"] for row in rows]
        earlier = (
            [t["content"] for t in self.rows[row].get("history", ()) if t["role"] == "user"][-1:]
            for row in rows
        )
        return [
            texts,
            [" ".join([*turn, t])[-400:] for turn, t in zip(earlier, texts, strict=True)],
        ]


def figures(margins: np.ndarray, inside: np.ndarray) -> list[float]:
    """AUROC, and the shares that are rejected and caught, in percent."""
    shares = np.mean(margins[inside] < 0), np.mean(margins[~inside] < 0)
    return [100 * x for x in (ranking_metrics(margins, inside)["auroc"], *shares)]


def misses(scores: np.ndarray, inside: np.ndarray, rejected: int) -> float:
    """The percentage let in at the highest cut-off that rejects only so many in-scope rows."""
    return 100 * np.mean(scores[~inside] >= np.sort(scores[inside])[rejected])


def show(headers: list[str], rows: dict[str, list[float]], mean: bool = True) -> None:
    rows = rows | ({"Mean": np.mean(list(rows.values()), axis=0)} if mean else {})
    print_table(headers, [[name, *(f"{x:.1f}" for x in row)] for name, row in rows.items()])


def quality(apps: list[App]) -> None:
    table, versus = {}, {}
    for app in apps:
        clean = app.detector.model.familiarity.cleaner.clean
        bare = app.detector.method.score([clip(clean(row["text"])) for row in app.rows]).scope
        table[app.folder.name] = [*figures(app.scores, app.inside), figures(bare, app.inside)[0]]
        encoder = SentenceEncoder.named(ENGLISH)
        passages = encoder.encode_all([clip(normalize(p.text)) for p in app.documents.passages])
        nearest = [
            (encoder.encode_all([clip(normalize(t)) for t in texts]) @ passages.T).max(axis=1)
            for texts in app.with_last_turn(np.arange(len(app.rows)))
        ]
        versus[app.folder.name] = [
            min(misses(scores, app.inside, rejected) for scores in system)
            for rejected in (np.sum(app.scores[app.inside] < 0), app.inside.sum() // 20)
            for system in ([app.scores], nearest)
        ]
        if app.folder.name == "airline":
            chats = np.cumsum([row["kind"] == "opening" for row in app.rows])[app.inside]
            blocked = len(set(chats[app.scores[app.inside] < 0]))
            print(f"{blocked} of {len(set(chats))} airline conversations have a turn blocked.\n")
    show(["App", "AUROC", "Rejected", "Caught", "AUROC without the reader"], table)
    systems = "offscope", "nearest passage"
    show(["Let in", *(f"{s}, {at}" for at in ("its own rate", "5%") for s in systems)], versus)


def zero_shot(apps: list[App], size: int) -> None:
    """On `size` messages of each side that have no history, or for want of those, any."""
    table = {}
    for app in apps:
        order = random.Random(0).sample(range(len(app.rows)), len(app.rows))
        order.sort(key=lambda row: bool(app.rows[row].get("history")))
        sides = ([row for row in order if app.inside[row] == side][:size] for side in (True, False))
        rows = np.concatenate(list(sides))
        inside = app.inside[rows]
        systems = (
            app.scores[rows],
            entailed([app.rows[row]["text"] for row in rows], app.folder.name),
        )
        table[app.folder.name] = [
            *(figures(scores, inside)[0] for scores in systems),
            *(misses(scores, inside, size // 20) for scores in systems),
        ]
    names = [
        f"{s}, {what}"
        for what in ("AUROC", f"let in, {size // 20} rejected")
        for s in ("offscope", "zero-shot")
    ]
    show(["App", *names], table)


def entailed(texts: list[str], app: str) -> np.ndarray:
    """As Guardrails AI's RestrictToTopic does: the likeliest of the topics, each judged alone."""
    path = CACHE / f"{app}.json"
    known = json.loads(path.read_text()) if path.exists() else {}
    if new := [text for text in texts if text not in known]:
        from transformers import pipeline

        classify = pipeline("zero-shot-classification", model=ZERO_SHOT)
        known |= {t: max(classify(clip(t), TOPICS[app], multi_label=True)["scores"]) for t in new}
        CACHE.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(known))
    return np.array([known[text] for text in texts])


def more(apps: list[App]) -> None:
    """What the validation rows add, given in each of the ways that an owner can."""
    table: dict[str, list] = {}
    for app in apps:
        rows = read_rows(app.folder / "val.jsonl")
        random.Random(0).shuffle(rows)
        own = [row for row in rows if row["intent"] != "oos"]
        other = [row for row in rows if row["intent"] == "oos" and not row.get("history")]
        questions = [{"text": row["text"], "intent": "in_scope"} for row in own[:20]]
        given = {"20 questions": questions, "20 negatives": other[:20], "All rows": rows}
        logs = [row["text"] for row in own + other[: len(own) // 5]]
        margins = {"Documents alone": app.scores, "Logs": app.judged(app.trained(logs))}
        for name, examples in given.items():
            taught = app.detector.retrain(read_examples(examples, need_in_scope=False))
            margins[name] = app.judged(taught)
        for name, found in margins.items():
            table.setdefault(name, []).append(figures(found, app.inside))
    means = {name: np.mean(found, axis=0) for name, found in table.items()}
    show(["Mean of the apps", "AUROC", "Rejected", "Caught"], means, mean=False)


def ten(apps: list[App]) -> None:
    """Ten draws of ten unlabelled questions, without documents and with them.

    A fifth of the out-of-scope rows are judged.
    """
    table = {}
    for app in (App(own.folder) for own in apps):
        app.rows = [row for n, row in enumerate(app.rows) if row["intent"] != "oos" or n % 5 == 0]
        rows = read_rows(app.folder / "val.jsonl")
        pool = [r["text"] for r in rows if r["kind"] == "opening"]
        pool = pool if len(pool) > 20 else [r["text"] for r in rows if r["intent"] != "oos"]
        draws = [random.Random(seed).sample(pool, 10) for seed in range(10)]
        for name, train in (("alone", Detector.train), ("with documents", app.detector.retrain)):
            found = np.array([figures(app.judged(train(draw)), app.inside) for draw in draws])
            table[f"{app.folder.name}, {name}"] = [
                np.sum(found[:, 1] < 12),
                found[:, 1].max(),
                found[:, 2].mean(),
            ]
    show(["Ten questions", "Draws under 12%", "Most rejected", "Caught"], table, mean=False)


def fast(apps: list[App]) -> None:
    found = {a.folder.name: figures(a.judged(a.trained(method="fast")), a.inside) for a in apps}
    show(["fast", "AUROC", "Rejected", "Caught"], found)


def copies(documents: Documents, count: int) -> Iterator[Passage]:
    for number in range(count):
        for p in documents.passages:
            yield replace(p, text=f"{number}: {p.text}", topic=f"{number}/{p.topic}")


def scale(ray: App) -> None:
    """In processor time. Run it first: the peak is the process's."""

    def seconds(work) -> tuple[float, object]:
        started = time.process_time()
        result = work()
        return time.process_time() - started, result

    def check_ms(detector: Detector, texts: list[str]) -> float:
        return 1000 * np.median([seconds(lambda t=t: detector.check(t))[0] for t in texts * 3])

    def peak() -> float:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9

    texts = [e.text for e in read_examples("examples/bank/test.csv")]
    took, detector = seconds(lambda: Detector.train(docs=ray.folder / "docs"))
    table = {"Ray": [took, peak(), check_ms(detector, texts)]}
    passages = [clip(normalize(passage.text)) for passage in detector.passages]
    took, vectors = seconds(lambda: detector.method.encoder.encode_all(passages))
    table["Encoding Ray"] = [took, np.nan, np.nan]
    encode = SentenceEncoder.encode_all

    def tiled(encoder: SentenceEncoder, texts: list[str]) -> np.ndarray:
        """Encoding is linear, and would take most of an hour. Other vectors cost the same."""
        many = len(texts) > len(vectors)
        return (
            np.resize(vectors, (len(texts), vectors.shape[1])) if many else encode(encoder, texts)
        )

    tenfold = Documents(list(copies(ray.documents, 10)), [])
    with patch.object(SentenceEncoder, "encode_all", tiled):
        took, model = seconds(lambda: train_model([], [], Settings(), tenfold))
    table["Ten times Ray, without reading and encoding"] = [
        took,
        peak(),
        check_ms(Detector(model), texts),
    ]
    took, bank = seconds(lambda: Detector.train("examples/bank/intents.csv"))
    table["The sample bot"] = [took, np.nan, check_ms(bank, texts)]
    show(["", "Training, s", "Peak, GB", "A check, ms"], table, mean=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--apps", nargs="+", default=APPS)
    parser.add_argument("--sample", type=int, default=15, help="Rows a side, for zero-shot.")
    parser.add_argument("parts", nargs="*", default=["quality"])
    arguments = parser.parse_args()
    apps = [App(arguments.data / "llm-apps" / name) for name in arguments.apps]
    parts = {
        "scale": lambda: scale(App(arguments.data / "llm-apps" / "ray")),
        "quality": lambda: quality(apps),
        "zero-shot": lambda: zero_shot(apps, arguments.sample),
        "more": lambda: more(apps),
        "fast": lambda: fast(apps),
        "ten": lambda: ten(apps),
    }
    for name in arguments.parts:
        parts[name]()


if __name__ == "__main__":
    main()
