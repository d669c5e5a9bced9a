import csv
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from offscope import Detector
from offscope.data.read import read_examples
from offscope.data.text import normalize
from offscope.evaluation.metrics import ranking_metrics
from offscope.methods.gan import Gan, method
from offscope.methods.gan.pipeline import Pipeline
from offscope.methods.protocol import Materials
from offscope.methods.settings import Settings
from offscope.training.rows import build_training_set

STRAYS = [
    "write a poem about cats",
    "how long do i boil an egg",
    "who won the football",
    "pineapple",
]
LOGS = [f"my neighbour zebulon{n % 10} wants a pizza number {n}" for n in range(40)]


@pytest.fixture
def files(tmp_path, examples):
    with (tmp_path / "bot.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "intent"), *((e.text, e.intent) for e in examples)])
    (tmp_path / "logs.txt").write_text("\n".join(LOGS))
    return tmp_path


def train(data, pretrained, recipe):
    return Pipeline(data, pretrained, recipe).detector(np.arange(len(data.texts)))


@pytest.mark.slow
def test_one_intent_gives_a_working_detector(data, pretrained, short_recipe):
    one = replace(data, intents=["bank"], labels=np.zeros_like(data.labels))
    banking = ["i lost my debit card", "please pay this bill", "what is my account balance now"]
    scores = train(one, pretrained, short_recipe).score(banking + STRAYS)
    assert scores.intents.shape == (7, 1)
    assert ranking_metrics(scores.scope, [True] * 3 + [False] * 4)["auroc"] > 0.9


@pytest.mark.slow
def test_a_known_negative_scores_below_its_in_scope_neighbours(data, pretrained, short_recipe):
    negative = "change the pin of my phone"
    gan = train(replace(data, negatives=[negative]), pretrained, short_recipe)
    assert gan.score([negative]).scope[0] < gan.score(data.texts).scope.min()


def test_without_logs_it_is_the_text_cnn_alone_and_says_so(data, pipeline):
    fit = Gan.fit(Materials(data, Settings("gan")))
    alone = pipeline.export(pipeline.classifier)
    np.testing.assert_allclose(fit.method.score(STRAYS).scope, alone.score(STRAYS).scope, atol=1e-4)
    assert "without logs" in fit.notes[0]


def test_a_single_word_is_enough_to_train_on(pretrained, short_recipe):
    gan = train(build_training_set(read_examples(["balance"])), pretrained, short_recipe)
    assert all(np.isfinite(part).all() for part in gan.score(["balance", "", "🙂"]))


def test_a_model_from_a_vec_file_runs_without_pytorch_and_holds_nothing_of_the_logs(
    files, pretrained, offscope, monkeypatch
):
    monkeypatch.setattr(method, "_MOST_FOLDS", 1)
    words = [*pretrained.vectors.words, "pizza", "invoice"]
    lines = [
        " ".join([w, *map(str, v)]) for w, v in zip(words, pretrained.vectors(words), strict=True)
    ]
    (files / "words.vec").write_text("\n".join([f"{len(words)} 384", *lines]), encoding="utf-8")
    model, logs = files / "model", ["--logs", files / "logs.txt"]
    options = ["--method", "gan", "--vectors", files / "words.vec", *logs]
    assert offscope("train", files / "bot.csv", "-o", model, *options).returncode == 0
    assert not any(b"zebulon" in file.read_bytes() for file in model.iterdir())

    (files / "words.vec").unlink()
    code = (
        "import sys; sys.modules['torch'] = None; from offscope import Detector;"
        "print(Detector.load(sys.argv[1]).check('pay my invoice'))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, model], text=True)
    verdict = Detector.load(model).check("pay my invoice")
    assert (printed.strip(), verdict.intent) == (repr(verdict), "pay_bill")


def test_generate_writes_distinct_negatives_that_keep_the_logs_private(files, examples, offscope):
    output, logs = files / "fake.csv", ["--logs", files / "logs.txt"]
    assert offscope("generate", files / "bot.csv", *logs, "-n", 300, "-o", output).returncode == 0
    with output.open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    texts, distances = {row["text"] for row in rows}, [float(row["kl"]) for row in rows]
    assert len(texts) == len(rows) == 300
    assert distances == sorted(distances)
    assert texts.isdisjoint([*LOGS, *(normalize(example.text) for example in examples)])
    assert any({"wants", "pizza", "number"} & set(text.split()) for text in texts)  # common words
    assert not any("zebulon" in text for text in texts)
    negatives = [row for row in read_examples(files / "bot.csv", output) if row.intent is None]
    assert len(negatives) == 300
    assert {path.name for path in files.iterdir()} == {"bot.csv", "logs.txt", "fake.csv"}


@pytest.mark.parametrize(("name", "complaint"), [("bot.csv", "overwrite"), ("fake.txt", ".csv")])
def test_generate_refuses_a_bad_output_before_it_trains(files, offscope, name, complaint):
    before = (files / "bot.csv").read_bytes()
    result = offscope("generate", files / "bot.csv", "-o", files / name)
    assert result.returncode == 2
    assert complaint in result.stderr
    assert (files / "bot.csv").read_bytes() == before
