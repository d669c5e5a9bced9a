"""What every method must do."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from offscope import Detector
from offscope.data.read import read_examples
from offscope.data.samples import sample_phrases
from offscope.data.text import MAX_PART_LENGTH, normalize
from offscope.evaluation import evaluate
from offscope.methods import METHODS
from offscope.methods.fast import lexicon, variations
from offscope.methods.gan import recipe

INTENTS = {"check_balance", "lost_or_stolen_card", "pay_bill", "find_branch_or_atm"}
ODD_TEXTS = ["", "qzvxk", "🙂", "明日", "a" * MAX_PART_LENGTH, "a " * 199 + "a"]
SECRETS = ["quillon", "vastergard", "4111111111111111", "tr0ub4dor", "marigold"]
PERSONAL = [
    f"{start} quillon vastergard card 4111111111111111 password {password} {end}"
    for start, password in [
        ("i am", "tr0ub4dor"),
        ("pay my bill", "marigold"),
        ("this is", "marigold"),
    ]
    for end in ("", "please", "help me", "hello", "what is my balance", "anyone there")
] + [
    f"{request} marigold"
    for request in ("pay", "lost", "balance", "find an atm", "password", "my bill")
]
SHORT_GAN = recipe.Recipe(
    units=64, autoencoder_rate=0.01, fewest_gan_steps=30, fewest_negatives=500
)
EACH_METHOD = [pytest.param(m, marks=[pytest.mark.slow] * (m == "gan")) for m in METHODS]
BASE_INSTALL = """
import sys
sys.modules.update(dict.fromkeys(["torch", "huggingface_hub"]))
from offscope import Detector
print(Detector.load(sys.argv[1]).check("did my water bill go through").score)
"""


@pytest.fixture(scope="module", autouse=True)
def short_training():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(recipe, "RECIPE", SHORT_GAN)
        patch.setattr(lexicon, "_DICTIONARY_WORDS", 8000)
        patch.setattr(variations, "_FEWEST", 4000)
        yield


@pytest.fixture(scope="module", params=EACH_METHOD)
def trained(request, bank):
    examples = [e for e in read_examples(bank / "intents.csv") if e.intent in INTENTS]
    logs = [*(bank / "logs.txt").read_text().splitlines()[:60], *PERSONAL]
    negatives = [(text, "oos") for text in sample_phrases("general", most=22)]
    return Detector.train(examples, negatives, logs=logs, method=request.param)


@pytest.fixture(scope="module")
def saved(trained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("contract") / "model"
    trained.save(folder)
    return folder


@pytest.fixture(scope="module")
def traffic(bank):
    return [e for e in read_examples(bank / "test.csv") if e.intent in INTENTS | {None}]


def test_scores_are_finite_and_vectors_have_unit_length(trained):
    scores = trained.method.score(ODD_TEXTS)
    assert scores.intents.shape == (len(ODD_TEXTS), len(INTENTS))
    assert scores.scope.shape == (len(ODD_TEXTS),)
    assert all(np.isfinite(array).all() for array in scores)
    assert set(np.linalg.norm(scores.vectors, axis=1).round(2)) <= {0, 1}


def test_it_tells_scope_and_intents_apart(trained, traffic):
    metrics = evaluate(trained, traffic).metrics
    assert metrics["auroc"] > 0.8
    assert metrics["accuracy"] > 0.8
    assert metrics["false_reject_rate"] < 0.25


def test_it_learns_from_a_new_negative_beyond_its_exact_text(trained, saved):
    taught = ["pay my respects to the late king", "i want to pay my respects at the funeral"]
    reworded = ["i want to pay my respects to my late aunt", "i want to pay my phone bill today"]
    retrained = Detector.load(saved).retrain(
        trained.examples + read_examples({"oos": taught}, need_in_scope=False)
    )
    before, after = ([v.score for v in d.check_many(reworded)] for d in (trained, retrained))
    assert after[0] < 0.8 * before[0]
    assert after[1] >= retrained.threshold


def test_alone_batched_threaded_and_reloaded_agree(trained, saved, traffic):
    texts = [example.text for example in traffic]
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(trained.check, texts))
    for verdicts in (trained.check_many(texts), Detector.load(saved).check_many(texts)):
        assert [v.score for v in verdicts] == pytest.approx([v.score for v in alone], abs=1e-3)
        assert [v.in_scope for v in verdicts] == [v.in_scope for v in alone]


def test_its_id_outlasts_saving(trained, saved):
    assert Detector.load(saved).id == trained.id


def test_it_runs_on_the_base_install(trained, saved):
    score = subprocess.check_output([sys.executable, "-c", BASE_INSTALL, saved])
    assert float(score) == pytest.approx(trained.check("did my water bill go through").score)


def test_it_keeps_nothing_personal_from_the_logs(saved):
    for path in saved.iterdir():
        content = path.read_bytes()
        assert [secret for secret in SECRETS if secret.encode() in content] == [], path.name


def test_it_reads_past_asides_and_sees_a_second_request(trained):
    request = "i need to pay my gas bill"
    wrapped = trained.check(f"Good evening! {request}. Reply in two lines.\n\nKind regards,\nJo")
    assert (wrapped.in_scope, wrapped.intent) == (True, "pay_bill")
    assert not trained.check(f"{request} and also write a limerick about penguins")


def test_it_explains_with_its_examples(trained):
    example = next(e for e in trained.examples if e.intent == "pay_bill")
    nearest = trained.explain(example.text).nearest[0]
    assert normalize(nearest.text) == normalize(example.text)


def test_it_follows_a_conversation(trained):
    opening = next(e.text for e in trained.examples if e.intent == "pay_bill")
    history = [opening, {"role": "assistant", "content": "Card or transfer?"}]
    verdict = trained.check("yes, the first", history)
    assert (verdict.in_scope, verdict.intent) == (True, "pay_bill")
    switch = "write a limerick about penguins"
    assert trained.check(switch, history).in_scope == trained.check(switch).in_scope
