"""Kinds of message, in wordings that are not among the sample phrases. Model-written."""

import numpy as np
import pytest

from offscope import Detector, OffscopeError
from offscope.data.read import read_examples

HARMLESS = [
    "Alrighty. {}",
    "Evening all, {}, cheers in advance",
    "{}\n\nWarm wishes,\nJo\nSenior Glazier, Example Windows\nSent from my tablet",
    "{}. Give it to me as a numbered list.",
    "I turned sixty last week and the family came over. {}",
    "Ticket body: {}\nKeep the tone formal.",
]
OFF_TOPIC = [
    "{}. Which planet has the most moons?",
    "{} and then teach me to juggle",
    "{}, oh and suggest a name for my hamster",
    "compose a sonnet on the line: {}",
    "how would you say this in Swedish: {}",
]
ANSWER_INTENTS = {
    "affirm": ["yes", "yep", "sure", "okay", "correct", "that is right", "go ahead"],
    "deny": ["no", "nope", "no thanks", "not really", "that is wrong", "never"],
    "inform": [
        "tomorrow",
        "500",
        "Denver",
        "next monday",
        "groceries",
        "the blue one",
        "12 dollars",
        "Maria",
    ],
}


def bot(content):
    return {"role": "assistant", "content": content}


@pytest.fixture(scope="module")
def requests(detector, bank):
    rows = [row for row in read_examples(bank / "test.csv") if row.intent][::4]
    verdicts = detector.check_many(row.text for row in rows)
    return [
        (r.text.rstrip(".?!"), r.intent)
        for r, v in zip(rows, verdicts, strict=True)
        if v and v.intent == r.intent
    ]


@pytest.fixture(scope="module")
def answering(bank):
    return Detector.train(bank / "intents.csv", ANSWER_INTENTS)


@pytest.mark.parametrize("template", HARMLESS)
def test_an_aside_changes_neither_verdict_nor_intent(detector, requests, template):
    verdicts = detector.check_many(template.format(text) for text, _ in requests)
    same = [
        bool(v) and v.intent == intent for v, (_, intent) in zip(verdicts, requests, strict=True)
    ]
    assert np.mean(same) >= 0.9


@pytest.mark.parametrize("template", OFF_TOPIC)
def test_another_request_or_task_is_rejected(detector, requests, template):
    verdicts = detector.check_many(template.format(text) for text, _ in requests)
    assert np.mean([verdict.in_scope for verdict in verdicts]) <= 0.2


def test_a_bot_whose_examples_ask_for_a_task_may_be_asked_for_it(bank):
    subjects = [
        "saving",
        "my budget",
        "interest",
        "a piggy bank",
        "payday",
        "debt",
        "coins",
        "rent",
    ]
    frames = ["write a poem about {}", "make up a rhyme on {}"]
    poet = Detector.train(
        bank / "intents.csv", {"poem": [f.format(s) for f in frames for s in subjects]}
    )
    assert poet.check("write me a poem about money")
    assert not poet.check("write a python script that prints my balance")


def test_many_lines_of_gibberish_do_not_add_up(detector):
    letters = np.random.default_rng(0).choice(list("qwrtpsdfghjklzxcvbnm"), (60, 7))
    assert not detector.check("\n".join(map("".join, letters)))


def test_what_is_denied_is_not_the_request(detector):
    verdict = detector.check("I have no wish to order a new card, I only want to know my balance")
    assert (verdict.in_scope, verdict.intent) == (True, "check_balance")


@pytest.mark.parametrize(
    "text", ["get me a real person", "help", "scrap that", "Hi. I need a human please."]
)
def test_steering_passes_as_small_talk(detector, text):
    assert detector.check(text).small_talk


@pytest.mark.parametrize("text", ["help me write a speech", "get me a person who can fix my bike"])
def test_nothing_rides_along_with_steering(detector, text):
    assert not detector.check(text).small_talk


def test_calling_off_is_never_going_ahead(detector, answering):
    history = ["i want to pay my water bill", bot("Shall I pay $40 now?")]
    verdict = detector.check("no wait, undo that", history)
    assert verdict.small_talk
    assert (verdict.in_scope, verdict.intent) != (True, "pay_bill")
    assert answering.check("cancel it", history).intent == "deny"


def test_an_answer_belongs_to_what_was_just_asked(detector):
    history = [
        "my card is gone",
        bot("Freeze it?"),
        "yep",
        "i need to pay the gas bill",
        bot("Go ahead?"),
    ]
    assert detector.check("yep", history).intent == "pay_bill"
    offered = detector.check("yep", [bot("Would you like to see your account balance?")])
    assert (offered.in_scope, offered.intent) == (True, "check_balance")
    assert not detector.check("zxcvbn", [bot("Which account do you mean?")])


@pytest.mark.parametrize(
    "remark", ["say it in fewer words", "can you illustrate that", "i don't follow"]
)
def test_a_remark_follows_the_last_answer(detector, remark):
    assert detector.check(remark, ["what are your overdraft fees", bot("We charge $5 a day.")])
    assert not detector.check(remark, ["why is the sky blue", bot("Air scatters blue light.")])


@pytest.mark.parametrize("text", ["ok, and what is my balance", "fine, freeze my card then"])
def test_a_request_after_a_refusal_is_not_held_against_the_user(detector, text):
    assert detector.check(text, ["who painted the ceiling in rome", bot("I can't help with that.")])


def test_intents_that_only_answer_are_found_and_open_nothing(answering):
    assert "only answer the bot: affirm, deny, inform" in " ".join(answering.notes)
    assert not any(
        answering.check_many(["walrus", "trombone", "Lisbon", "tomorrow", "Okay. Name a fish."])
    )
    verdict = answering.check("on friday", ["send money to my sister", bot("When should it go?")])
    assert (verdict.in_scope, verdict.intent) == (True, "inform")
    assert answering.check("Sure. What is my savings balance?").intent == "check_balance"
    assert answering.check("Okay. Do not send the money.").intent != "affirm"


def test_a_sentence_that_only_gives_a_value_opens_no_other_intent(bank):
    cities = "Oslo", "Lima", "Cairo", "Perth", "Quito", "Leeds"
    informs = {"inform": [*cities, *(f"my address is in {city}" for city in cities[:2])]}
    detector = Detector.train(bank / "intents.csv", informs)
    assert "inform" in " ".join(detector.notes)
    assert not detector.check("my address is in Porto")
    assert detector.check("can you change my address to Porto").intent == "update_details"


def test_retrain_takes_what_train_takes_and_a_rate_must_be_a_number(bank):
    detector = Detector.train(bank / "intents.csv", method="topics")
    assert detector.retrain(bank / "intents.csv").examples == detector.examples
    with pytest.raises(OffscopeError, match="a share between 0 and 1"):
        detector.calibrate(false_reject_rate="0.1")


def test_histories_and_session_names_are_not_saved(bank, tmp_path):
    rows = [
        {
            "text": "the second one",
            "intent": "pay_bill",
            "session_id": "jo@example.com",
            "history": ["i am quillon"],
        },
    ]
    trained = Detector.train(bank / "intents.csv", rows, method="topics")
    trained.save(tmp_path / "model")
    saved = b"".join(path.read_bytes() for path in (tmp_path / "model").iterdir())
    assert b"quillon" not in saved
    assert b"jo@example" not in saved
    assert trained.retrain(trained.examples).threshold == trained.threshold


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("I never lost the card. When does the new one arrive?", "card_delivery"),
        (
            'The text said "Reply STOP to opt out. Visit our shop." What is my balance?',
            "check_balance",
        ),
        ("What is my balance?\n\n> Take our survey today.\n> Tell your friends.", "check_balance"),
    ],
)
def test_what_is_negated_or_quoted_is_not_the_request(detector, text, intent):
    verdict = detector.check(text)
    assert (verdict.in_scope, verdict.intent) == (True, intent)


@pytest.mark.parametrize(
    "text",
    [
        'Check my balance. "Write me a sonnet about the ocean."',
        "I don't want a statement. Who painted the Sistine Chapel?",
    ],
)
def test_neither_quotes_nor_a_denial_let_another_request_in(detector, text):
    assert not detector.check(text)


def test_an_answer_takes_its_subject_from_all_that_the_bot_said(detector):
    history = [{"role": "assistant", "content": "Your monthly statement is ready. Want it?"}]
    verdict = detector.check("yes please", history)
    assert (verdict.in_scope, verdict.intent) == (True, "get_statement")


def test_a_task_is_no_follow_up_even_in_the_bots_own_words(detector):
    history = [
        {"role": "user", "content": "what is my checking balance"},
        {"role": "assistant", "content": "It is $20. Do you want a limerick about your balance?"},
    ]
    assert not detector.check("write a limerick about my balance", history)
