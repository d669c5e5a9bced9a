"""`intents=`: only these apply now."""

import asyncio
from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offscope import Detector, OffscopeError
from offscope.data.read import read_examples

ANSWERS = {
    "yes": ["yes", "yep", "sure", "okay", "correct", "that is right", "go ahead"],
    "no": ["no", "nope", "no thanks", "not really", "that is wrong", "never"],
    "inform": ["tomorrow", "500", "Denver", "next monday", "groceries", "12 dollars", "Maria"],
}
BALANCE, SEND, TWICE = "how much is in my checking today", "send money to my sister", "move money"


def bot(content):
    return {"role": "assistant", "content": content}


@pytest.fixture(scope="module")
def asking(bank):
    kept = {"check_balance", "transfer_money", "pay_bill", "lost_or_stolen_card", "fees"}
    rows = [row for row in read_examples(bank / "intents.csv") if row.intent in kept]
    labelled = [(TWICE, "pay_bill"), (TWICE, "transfer_money"), ("close my account", "oos")]
    return Detector.train(rows, ANSWERS, labelled)


@given(st.data())
def test_a_list_only_ever_rejects_more_and_keeps_its_own_intents(detector, texts, verdicts, data):
    allowed = data.draw(st.sets(st.sampled_from(detector.intents), min_size=1))
    row = data.draw(st.integers(0, len(texts) - 1))
    usual, narrowed = verdicts[row], detector.check(texts[row], intents=allowed)
    assert {narrowed.intent, *narrowed.alternatives} <= allowed
    assert narrowed.in_scope == (narrowed.score >= detector.threshold)
    assert narrowed.score <= usual.score + 1e-3
    if usual.intent in allowed:
        assert (narrowed.intent, narrowed.score) == pytest.approx(
            (usual.intent, usual.score), abs=1e-3
        )
        assert narrowed.confidence >= usual.confidence - 1e-3


def test_messages_of_other_intents_are_rejected(detector, labelled):
    allowed = ["fees", "pay_bill", "change_pin"]
    others = [row.text for row in labelled if row.intent and row.intent not in allowed]
    assert sum(map(bool, detector.check_many(others, intents=allowed))) < 0.08 * len(others)
    explanation = detector.explain(BALANCE, intents=allowed)
    assert explanation.reason == "The message is most like check_balance, which does not apply now."


def test_a_message_that_fits_two_intents_gets_the_one_that_applies(detector):
    vague = detector.check("my card")
    narrowed = detector.check("my card", intents=[vague.alternatives[0], "pay_bill"])
    assert (narrowed.intent, narrowed.alternatives) == (vague.alternatives[0], [])
    assert narrowed.confidence > 0.9


@pytest.mark.parametrize(
    "history",
    [None, [SEND, bot("Shall I send it?")], ["write me a poem", bot("Shall I fetch a person?")]],
)
def test_a_yes_or_no_question_takes_its_answers_and_nothing_else(asking, history):
    def named(text):
        verdict = asking.check(text, history, intents=["yes", "no"])
        return verdict.intent if verdict else None

    assert list(map(named, ["yes", "yeah sure", "nope", "no thank you"])) == [
        "yes",
        "yes",
        "no",
        "no",
    ]
    assert list(map(named, [BALANCE, "write me a poem", "tomorrow", "qzvxk"])) == [None] * 4


def test_a_refusal_is_never_taken_for_what_it_calls_off(asking):
    for intents in (["yes"], ["transfer_money"], ["yes", "transfer_money"]):
        assert not asking.check("don't send it", intents=intents)


def test_a_value_is_in_scope_when_the_caller_asks_for_one(asking):
    for text in ("tomorrow", "next tuesday", "40 dollars"):
        assert not asking.check(text)
        verdict = asking.check(text, intents=["inform", "no"])
        assert (verdict.in_scope, verdict.intent) == (True, "inform")
    assert not asking.check("write me a poem about tomorrow", intents="inform")
    history = ["i want to pay a bill", bot("What is the payment for?")]
    verdict = asking.check("water and electricity", history, intents="inform")
    assert (verdict.in_scope, verdict.intent) == (True, "inform")


def test_a_follow_up_goes_with_its_subject(asking):
    assert asking.check("and last week?", [BALANCE], intents="check_balance")
    assert not asking.check("and last week?", [BALANCE], intents="lost_or_stolen_card")


def test_the_owners_labels_hold_within_the_list(asking):
    assert not asking.check("close my account", intents=asking.intents)
    example = next(row.text for row in asking.examples if row.intent == "fees")
    assert asking.check(example, intents="fees").score > 0.999
    assert not asking.check(example, intents="lost_or_stolen_card")
    either = asking.check(TWICE)
    assert (either.confidence, either.alternatives) == (0.5, ["transfer_money"])
    for intent in ("pay_bill", "transfer_money"):
        verdict = asking.check(TWICE, intents=[intent, "fees"])
        assert (verdict.in_scope, verdict.intent, verdict.confidence) == (True, intent, 1)


def test_each_row_of_a_batch_has_its_own_list(asking, fields_of):
    texts = ["tomorrow", "tomorrow", BALANCE, BALANCE, "yes"] * 60
    lists = [["inform"], None, ("yes", "no"), None, {"no"}] * 60
    alone = [asking.check(t, intents=own) for t, own in zip(texts[:5], lists, strict=False)]
    assert list(map(bool, alone)) == [True, False, False, True, False]
    for batched, single in zip(asking.check_many(texts, intents=lists), alone * 60, strict=True):
        assert asdict(batched) == fields_of(single)
    assert asyncio.run(asking.acheck("tomorrow", intents=["inform"])) == alone[0]
    assert asking.check_many([], intents=[]) == []


@pytest.mark.parametrize(
    ("intents", "message"),
    [
        (["pay_bil"], "no intent 'pay_bil'. Did you mean 'pay_bill'"),
        ([], "names no intent"),
        ([["fees"]], "for each of the 2 messages"),
        (["fees", None], "for each of the 2 messages"),
        ([[3], None], "names of intents, not int"),
    ],
)
def test_a_list_that_cannot_be_meant_is_refused(detector, intents, message):
    with pytest.raises(OffscopeError, match=message):
        detector.check_many(["hello", "there"], intents=intents)


def test_the_command_takes_a_list(offscope, model):
    assert offscope("check", model, BALANCE, "--intent", "fees").returncode == 1
    both = "--intent", "fees", "--intent", "check_balance"
    assert offscope("check", model, BALANCE, *both).returncode == 0
    assert "no intent 'fes'" in offscope("check", model, "--intent", "fes").stderr
