"""A model from documents, alone and with what else an owner has."""

import json
import pickle
import random

import pytest

from offscope import Detector
from offscope.data.read import read_examples
from offscope.discovery import discover
from offscope.errors import DataError
from offscope.evaluation import evaluate
from offscope.review import Review

WINTER = "where should I keep the mower over the winter?"
PROMPT = {"system": "You help the guests of a campsite with pitches, showers and bookings."}


def test_documents_alone_tell_scope_apart(documented, handbook):
    metrics = evaluate(documented, handbook / "test.csv").metrics
    assert metrics["auroc"] > 0.88
    assert metrics["false_reject_rate"] < 0.25
    assert metrics["oos_recall"] > 0.7
    assert any("other apps" in note for note in documented.notes)


def test_the_explanation_quotes_the_passage_and_names_its_file(documented):
    explanation = documented.explain("how long does the battery take to charge")
    assert (explanation.verdict.in_scope, explanation.verdict.intent) == (
        True,
        "Battery and charging",
    )
    assert 'battery.md: "A charge takes 90 minutes' in explanation.reason
    assert explanation.nearest[0].source == "battery.md"


def test_a_subject_that_the_prompt_rules_out_is_rejected(documented):
    explanation = documented.explain("which weedkiller is best for my lawn?")
    assert not explanation
    assert "ruled out in system_prompt.txt" in explanation.reason


@pytest.mark.parametrize(
    "text",
    [
        "",
        "qzvxk plmwr",
        "Write a poem about my robot mower.",
        "How long does the battery last? Also, who won the 1998 World Cup?",
    ],
)
def test_a_handbook_invites_no_noise_no_poem_and_no_second_request(documented, text):
    assert not documented.check(text)


def test_it_follows_a_conversation(documented):
    history = [WINTER, {"role": "assistant", "content": "Do you have a shed or a garage?"}]
    assert documented.check("yes, a small one", history)
    assert not documented.check("explain the causes of the French Revolution", history)


def test_alone_batched_reloaded_and_pickled_agree(documented, handbook, tmp_path):
    texts = (handbook / "questions.txt").read_text().splitlines()[:8]
    documented.save(tmp_path / "model")
    loaded = Detector.load(tmp_path / "model")
    assert (loaded.id, loaded.passages) == (documented.id, documented.passages)
    alone = [documented.check(text).score for text in texts]
    for other in (loaded, pickle.loads(pickle.dumps(documented))):
        assert [v.score for v in other.check_many(texts)] == pytest.approx(alone, abs=1e-3)


def test_retraining_keeps_the_passages_and_learns_beyond_the_exact_rows(documented):
    taught = documented.retrain(
        [
            ("how do I charge my electric car battery", "oos"),
            ("I want to talk to a person", "handover"),
            ("do you sell gift vouchers", "in_scope"),
        ]
    )
    assert taught.passages == documented.passages
    assert set(taught.intents) == {*documented.intents, "handover"}
    car, person = "charging the battery in an electric car", "I would like to talk to a real person"
    assert documented.check(car)
    assert not taught.check(car)
    assert taught.check("how long does the mower take to charge")
    assert (taught.check(person).in_scope, taught.check(person).intent) == (True, "handover")
    voucher = "can I buy a gift voucher"
    assert taught.check(voucher).score > documented.check(voucher).score + 0.05
    assert taught.check("do you sell gift vouchers").intent in documented.intents
    assert taught.retrain([]).check(car).score == pytest.approx(documented.check(car).score)


def test_teaching_takes_unlabelled_questions_and_changes_topics(tmp_path):
    (tmp_path / "faq.csv").write_text(
        "question,answer,category\nIs there a car park?,Yes behind the hall.,parking\n"
        "Can I bring my dog?,Dogs are welcome on a lead.,pets\n"
    )
    detector = Detector.train(docs=tmp_path / "faq.csv")
    taught = detector.teach(["where do I park"], remove_intents="pets", rename={"parking": "cars"})
    assert taught.intents == ["cars"]
    assert taught.check("is there parking").intent == "cars"
    assert taught.check("are dogs allowed").score < detector.check("are dogs allowed").score - 0.1


def test_labelled_examples_keep_their_intents(documented, bank):
    intents = {"check_balance", "lost_or_stolen_card", "pay_bill"}
    examples, test = (
        [e for e in read_examples(bank / name) if e.intent in intents]
        for name in ("intents.csv", "test.csv")
    )
    both = documented.retrain(examples)
    metrics = evaluate(both, test).metrics
    assert metrics["accuracy"] > 0.9
    assert metrics["false_reject_rate"] < 0.15
    assert both.check(WINTER).intent == documented.check(WINTER).intent
    assert both.check(WINTER)
    reloaded = pickle.loads(pickle.dumps(both))
    assert reloaded.check(test[0].text) == both.check(test[0].text)


def test_calibrating_takes_questions_without_intents(documented, handbook):
    live = documented.calibrate(handbook / "test.csv", false_reject_rate=0.2)
    rejected = evaluate(live, handbook / "test.csv").metrics["false_reject_rate"]
    assert rejected == pytest.approx(0.2, abs=0.05)
    assert not any("other apps" in note for note in live.notes)
    assert documented.calibrate(false_reject_rate=0.2).threshold > documented.threshold


def test_logs_teach_and_leave_no_trace(tmp_path):
    asks = ["can I get", "where do I find", "how much is", "I need", "is there", "show me"]
    own = ["a pitch", "a hot shower", "a booking for June", "a tent pitch"]
    other = ["a tax return", "my income tax", "a tax refund"]
    logs = [f"{ask} {thing}" for ask in asks for thing in own + other]
    logs.append("this is quillon vastergard, card 4111111111111111")
    random.Random(0).shuffle(logs)
    plain, taught = Detector.train(docs=PROMPT), Detector.train(docs=PROMPT, logs=logs)
    taxes = "help with my taxes"
    assert taught.check(taxes).score < plain.check(taxes).score
    assert taught.check("are the showers free")
    assert taught.retrain([]).check(taxes).score == pytest.approx(taught.check(taxes).score)
    taught.save(tmp_path / "model")
    saved = b"".join(path.read_bytes() for path in (tmp_path / "model").iterdir())
    assert b"quillon" not in saved
    assert b"4111111111111111" not in saved


def test_discover_works_without_examples(documented):
    logs = [f"{ask} a flight to {city}" for ask in ("book", "find") for city in ("Rome", "Oslo")]
    assert discover(documented, [*logs, WINTER, "yes"]).rejected == len(logs)


def test_a_review_teaches_it(documented, handbook):
    traffic = (handbook / "questions.txt").read_text().splitlines()
    cars = [f"how do I charge {car}" for car in ("my electric car", "an electric van", "a Tesla")]
    review = Review(documented, traffic + cars)
    assert len(review.next(3)) == 3
    for text in cars[:2]:
        review.answer(text, "oos")
    review.answer(traffic[0], "in_scope")
    assert review.detector.passages == documented.passages
    car = "charging an electric car"
    assert review.detector.check(car).score < documented.check(car).score - 0.1


def test_the_server_quotes_the_passage(documented):
    from fastapi.testclient import TestClient

    from offscope.server.app import create_app

    with TestClient(create_app(documented), base_url="http://localhost") as client:
        answer = client.post("/v1/check", json={"text": WINTER, "explain": True}).json()
    assert answer["explanation"]["nearest"][0]["source"] == "battery.md"


def test_methods_that_need_intents_say_so():
    with pytest.raises(DataError, match="topics needs labelled examples"):
        Detector.train(docs=PROMPT, method="topics")


def test_the_command_line(offscope, tmp_path):
    (tmp_path / "prompt.txt").write_text(PROMPT["system"])
    model, chat = tmp_path / "model", tmp_path / "chats.jsonl"
    turns = ["can I bring a dog", "Yes, on a lead.", "and two dogs?"]
    roles = ["user", "assistant", "user"]
    messages = [{"role": role, "content": text} for role, text in zip(roles, turns, strict=True)]
    chat.write_text(json.dumps({"messages": messages}))
    trained = offscope("train", chat, "--docs", tmp_path / "prompt.txt", "-o", model)
    assert "1 passage from 1 file and 2 examples" in trained.stdout
    checked = offscope("check", model, "Is there a free pitch tonight?")
    assert (checked.returncode, "prompt.txt" in checked.stdout) == (0, True)
    (tmp_path / "new.txt").write_text("are the showers hot\nwho wrote Hamlet\n")
    assert (
        offscope("score", model, tmp_path / "new.txt", "-o", tmp_path / "out.csv").returncode == 0
    )
    assert "are the showers hot" in (tmp_path / "out.csv").read_text()
    assert "Give a test file" in offscope("evaluate", model).stderr
    assert "nothing to learn from" in offscope("train", "-o", model).stderr
    assert "would overwrite" in offscope("train", "--docs", tmp_path, "-o", model).stderr


def test_a_ruled_out_subject_is_rejected_beside_the_apps_own():
    prompt = {"system": PROMPT["system"] + " Never discuss immigration law or politics."}
    detector = Detector.train(docs=prompt)
    assert detector.check("can I book a pitch near the showers")
    assert not detector.check("can I book a pitch near the showers under immigration law")


def test_an_explanation_quotes_no_passage_that_is_unrelated(documented):
    assert '"' not in documented.explain("who composed the Goldberg Variations").reason
