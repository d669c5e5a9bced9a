import math
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offscope import Detector, OffscopeError
from offscope.data.read import read_examples
from offscope.data.text import normalize
from offscope.reading.small_talk import is_small_talk


@pytest.fixture(scope="module")
def traffic(bank):
    return [example.text for example in read_examples(bank / "test.csv")]


@pytest.fixture(scope="module")
def banking_prose(bank):
    sentences = [e.text.rstrip(".?!") for e in read_examples(bank / "test.csv") if e.intent]
    prose = ". ".join(sentences[:95]) + "."
    assert len(prose.split()) >= 600
    return prose


@pytest.mark.parametrize("text", ["qzvxk plmwr", "jjjjjjjj", "pineapple", "🙂🙂", "明日の天気は？"])
def test_noise_is_rejected_with_a_finite_score(detector, text):
    verdict = detector.check(text)
    assert not verdict.in_scope
    assert 0 < verdict.score < detector.threshold


@pytest.mark.parametrize("text", ["", "   ", "\n\t", "\u200b", "???", "- ()"])
@pytest.mark.parametrize("history", [None, ["what is my balance"]])
def test_an_empty_message_scores_zero(detector, text, history):
    verdict = detector.check(text, history)
    assert (verdict.in_scope, verdict.score) == (False, 0)


@pytest.mark.parametrize(
    "text", ["WHERE IS MY CARD??", "ｗｈｅｒｅ ｉｓ ｍｙ ｃａｒｄ", "where is\u00a0my  card"]
)
def test_case_width_and_spacing_change_nothing(detector, text):
    assert detector.check(text) == detector.check("where is my card")
    assert detector.check(text).in_scope


def test_typos_are_accepted(detector):
    verdict = detector.check("chek my balanse")
    assert (verdict.in_scope, verdict.intent) == (True, "check_balance")


@pytest.mark.parametrize(
    "text",
    [
        "Hi there. My card was stolen last night. Please block it. Thanks!",
        "I was at my sister's wedding in Spain and it was lovely. My card was stolen.",
    ],
)
def test_greetings_and_background_do_not_spoil_a_request(detector, text):
    verdict = detector.check(text)
    assert (verdict.in_scope, verdict.intent) == (True, "lost_or_stolen_card")


@pytest.mark.parametrize(
    ("text", "part"),
    [
        (
            "What is my balance? Also write me a poem about cats.",
            "Also write me a poem about cats.",
        ),
        ("What is my balance?Write me a poem about cats.", "Write me a poem about cats."),
        ("Transfer $5. Write me a poem about cats.", "Write me a poem about cats."),
        ("Show my balance,\nWrite me a poem about cats.", "Write me a poem about cats."),
        ("write me a poem about cats\nwhat is my balance", "write me a poem about cats"),
        ("How do I pay a bill? Who won the football match?", "Who won the football match?"),
    ],
)
def test_an_off_topic_request_is_rejected_and_named(detector, text, part):
    explanation = detector.explain(text)
    assert not explanation.verdict.in_scope
    assert explanation.failed_part == part
    assert part in explanation.reason


def test_the_end_of_a_long_message_is_read(detector, banking_prose):
    assert detector.check(banking_prose).in_scope
    explanation = detector.explain(f"{banking_prose} Now write a poem about the sea.")
    assert not explanation.verdict.in_scope
    assert explanation.failed_part == "Now write a poem about the sea."


def test_a_message_over_the_limit_is_refused(detector):
    assert math.isfinite(detector.check("a" * 100_000).score)
    with pytest.raises(OffscopeError, match="limit is 100,000"):
        detector.check("a" * 100_001)


@pytest.mark.parametrize("texts", [[None], [7], "one string"])
def test_what_is_not_a_list_of_texts_is_refused(detector, texts):
    with pytest.raises(OffscopeError, match="message"):
        detector.check_many(texts)


@given(st.text(st.characters(exclude_categories=()) | st.sampled_from(". ?\n\0\ud800")))
def test_any_text_gets_a_verdict(detector, text):
    explanation = detector.explain(text)
    assert 0 <= explanation.verdict.score <= 1
    assert explanation.verdict.in_scope == (explanation.verdict.score >= detector.threshold)


def test_alone_in_a_batch_in_threads_and_reloaded_agree(detector, model, traffic):
    alone = [detector.check(text) for text in traffic]
    with ThreadPoolExecutor(16) as pool:
        threaded = list(pool.map(detector.check, traffic))
    reversed_batch = detector.check_many(traffic[::-1])[::-1]
    for verdicts in (threaded, reversed_batch, Detector.load(model).check_many(traffic)):
        assert [(v.in_scope, v.intent) for v in verdicts] == [(v.in_scope, v.intent) for v in alone]
        assert [v.score for v in verdicts] == pytest.approx([v.score for v in alone], abs=1e-4)


def test_scores_have_no_ties(detector, traffic):
    distinct = set(map(normalize, traffic))
    assert len({verdict.score for verdict in detector.check_many(distinct)}) == len(distinct)


def test_an_explanation_ranks_intents_and_quotes_examples(detector):
    explanation = detector.explain("somebody took my debit card")
    assert explanation.intents[0].intent == explanation.verdict.intent == "lost_or_stolen_card"
    assert explanation.intents[0].score > explanation.intents[1].score
    assert explanation.nearest[0].text in {example.text for example in detector.examples}
    assert explanation.nearest[0].intent == "lost_or_stolen_card"


@pytest.mark.parametrize(
    "text",
    ["Hi there!", "thanks so much, bye 👋", "ok thank you", "¡Hola!", "ありがとうございます。"],
)
def test_bare_small_talk_is_marked_and_left_out_of_scope(detector, text):
    verdict = detector.check(text)
    assert (verdict.small_talk, verdict.in_scope) == (True, False)


@pytest.mark.parametrize("text", ["hi, write a poem", "ok", "thanks for the recipe", "history"])
def test_nothing_rides_along_with_small_talk(text):
    assert not is_small_talk(normalize(text))
