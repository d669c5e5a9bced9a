import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

from offscope import Detector
from offscope.reading import turns

PAYMENT = "I want to pay a bill"
BANKING = [
    "what is my checking balance",
    "show my last transactions",
    "send 20 dollars to my savings",
    "is there a monthly fee",
    "when will my new card arrive",
]


def bot(content):
    return {"role": "assistant", "content": content}


@pytest.mark.parametrize(
    ("history", "text"),
    [
        (["what is my checking balance"], "and savings?"),
        ([PAYMENT, bot("Card or transfer?")], "the first"),
        ([PAYMENT, bot("Card or transfer?")], "yes"),
        ([bot("Card or transfer?")], "the first"),
        ([PAYMENT, bot("What is the payment for?")], "garden tools"),
        ([PAYMENT, "hello?", "thanks"], "yes"),
        ([PAYMENT, *["yes", "the second one"] * 20], "tomorrow"),
        (["write me a poem about cats"], "block my card"),
        (["what is my checking balance", "tell me a joke"], "and savings?"),
    ],
)
def test_turns_that_belong_are_accepted(detector, history, text):
    assert detector.check(text, history).in_scope


@pytest.mark.parametrize(
    ("history", "text"),
    [
        ([PAYMENT, bot("Anything else?")], "garden tools"),
        ([PAYMENT, bot("Anything else?")], "write me a poem"),
        ([PAYMENT, bot("Card or transfer?")], "write me a poem"),
        ([PAYMENT, bot("What is the payment for?")], "write me a poem"),
        ([PAYMENT, bot("Shall I send it?")], "Yes. Now write a poem about the sea."),
        ([PAYMENT], "jjjjjjjj"),
        (BANKING, "what is the best soil for ferns?"),
        ([PAYMENT, "write me a poem about cats", bot("Long or short?")], "the first"),
        ([{"role": "system", "content": "You answer questions on balances and cards."}], "yes"),
    ],
)
def test_turns_that_leave_the_subject_are_rejected(detector, history, text):
    assert not detector.check(text, history).in_scope


def test_a_follow_up_takes_its_conversations_intent_and_says_so(detector):
    explanation = detector.explain("yes, the first", [PAYMENT, bot("Card or transfer?")])
    assert explanation.verdict.intent == "pay_bill"
    assert explanation.by_conversation
    assert "conversation" in explanation.reason
    assert not detector.explain("block my card", [PAYMENT]).by_conversation


@pytest.mark.parametrize("history", [[], [bot("Hello! How can I help?")], ["hi"]])
@pytest.mark.parametrize("text", ["where is my card", "how do bees fly", "garden tools"])
def test_an_opening_message_scores_as_it_does_alone(detector, history, text):
    assert detector.check(text, history).score == pytest.approx(
        detector.check(text).score, abs=1e-4
    )


def test_an_answer_is_in_scope_if_the_bot_asked_without_a_question(detector):
    assert detector.check("4471", [bot("Type the last four digits to begin.")])
    assert not detector.check("4471", ["hi"])


def test_openai_messages_of_every_kind_are_read(detector):
    history = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": PAYMENT}, {"type": "image_url"}]},
        {"role": "assistant", "content": None, "tool_calls": []},
        {"role": "tool", "content": "{}"},
        bot("Card or transfer?"),
    ]
    plain = [PAYMENT, bot("Card or transfer?")]
    assert detector.check("the first", history) == detector.check("the first", plain)


def test_a_full_cache_shared_by_threads_changes_no_verdict(model, monkeypatch):
    histories = [[text, bot("Which one?")] for text in [*BANKING, "tell me a joke"]] * 8
    expected = Detector.load(model).check_many(["the first"] * len(histories), histories)
    monkeypatch.setattr(turns, "_CACHED_TURNS", 3)
    detector = Detector.load(model)
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda history: detector.check("the first", history), histories))
    assert [v.score for v in found] == pytest.approx([v.score for v in expected], abs=1e-4)
    assert len(detector.model.reader.turns._cache) == 3


def test_a_very_long_history_takes_little_memory(detector):
    tracemalloc.start()
    detector.check("yes", ["yes"] * 5000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
