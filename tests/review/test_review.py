import shutil

import numpy as np
import pytest
from fastapi.testclient import TestClient

from offscope import Detector, OffscopeError
from offscope.data.examples import Turn
from offscope.data.notes import Notes
from offscope.data.read import read_examples
from offscope.evaluation import evaluate
from offscope.review import Review, lines
from offscope.server.review.app import ReviewApp
from offscope.server.review.keeper import Keeper

PRIVATE = "send Quillon the terms of mortgage 4111 1111 1111 at quillon@example.org"


@pytest.fixture(scope="module")
def halves(bank):
    rows = read_examples(bank / "test.csv")
    return {row.text: row.intent or "oos" for row in rows[::2]}, rows[1::2]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return tmp_path_factory.mktemp("review") / "answers.csv"


@pytest.fixture(scope="module")
def answered(detector, halves, table):
    review = Review(detector, [*halves[0], PRIVATE], answers=table)
    review.answer(PRIVATE, "oos", edited=PRIVATE.replace("Quillon ", ""))
    for _ in range(10):
        for question in review.next(4):
            review.answer(question.text, halves[0][question.text])
    return review


@pytest.fixture
def review(answered, table):
    """The same, with its answers put back afterwards."""
    before = table.read_bytes()
    yield answered
    table.write_bytes(before)


def test_answers_make_a_better_detector_and_say_what_changed(review, detector, halves):
    before, after = (evaluate(d, halves[1]).metrics for d in (detector, review.detector))
    assert after["oos_recall"] > before["oos_recall"]
    assert after["auroc"] > before["auroc"] - 0.005
    assert after["false_reject_rate"] <= 0.12
    outcome = review.outcome
    assert outcome.answers == 41
    assert outcome.now.false_rejects.low < 0.05 < outcome.now.false_rejects.high
    assert outcome.now.missed.value < outcome.before.missed.value
    for kind, accepted in ("rejected", False), ("accepted", True):
        for text in outcome.changes[kind].messages:
            assert review.detector.check(text).in_scope == accepted != detector.check(text).in_scope
    assert outcome.changes["rejected"].lines


def test_no_detail_and_no_unanswered_line_is_kept(review, halves, table, tmp_path):
    review.detector.save(tmp_path / "model")
    files = [table, *(tmp_path / "model").glob("values-*")]
    kept = b"".join(path.read_bytes() for path in files).decode().lower()
    answered = {text for text, _ in review.answers}
    others = [text.lower() for text in halves[0] if text not in answered and len(text) > 25]
    assert others
    assert not [text for text in ["quillon", "4111", *others] if text in kept]
    assert not review.detector.check(PRIVATE)


def test_the_same_table_resumes_the_same_review(review, detector, halves, table, tmp_path):
    review.skip(review.next()[0].text)
    again = Review(detector, [PRIVATE, *halves[0]], shutil.copy(table, tmp_path))
    assert (again.answers, again.next(5)) == (review.answers, review.next(5))
    [skipped] = again.undo()
    assert again.next()[0] == skipped != review.next()[0]
    assert skipped.text not in table.read_text("utf-8")


def test_undo_takes_back_one_step_however_many_lines_it_had(review):
    before, asked = review.answers, review.next(3)
    review.answer_all([before[-1][0], *(question.text for question in asked)], "loans")
    assert "loans" in review.intents
    assert not {question.text for question in asked} & {q.text for q in review.next(100)}
    review.undo()
    assert (review.answers, review.next(3)) == (before, asked)


def test_every_line_is_asked_once_at_most(review, halves):
    texts = [question.text for question in review.next(1000)]
    assert len(set(texts)) == len(texts) > 40
    assert set(texts) <= halves[0].keys() - {text for text, _ in review.answers}


def test_a_group_becomes_an_intent_that_is_then_suggested_and_known(with_logs, bank):
    review = Review(with_logs, bank / "logs.txt")
    [group] = [group for group in review.groups if "mortgage" in group.phrases]
    review.answer_all([message.text for message in group.messages[:8]], "mortgage")
    rest = {message.text for message in group.messages[8:]}
    suggested = [q.suggestions[0] for q in review.next(1000) if q.text in rest]
    assert np.mean(np.equal(suggested, "mortgage")) > 0.6
    mortgage, coins = review.detector.check_many(["I'd like a mortgage", "sell all my bitcoin"])
    assert (mortgage.in_scope, mortgage.intent, coins.in_scope) == (True, "mortgage", False)


def test_a_review_of_other_traffic_keeps_what_logs_taught(detector, with_logs, halves):
    text = "can I pay off my mortgage early"
    reviewed = Review(with_logs, [t for t, intent in halves[0].items() if intent != "oos"]).detector
    assert reviewed.check(text).score < 0.8 * detector.check(text).score


@pytest.mark.parametrize("kind", ["topics", "documents"])
def test_other_kinds_of_model_are_reviewed_too(bank, halves, kind):
    if kind == "documents":
        detector = Detector.train(docs=bank.parent / "handbook" / "docs" / "orders.md")
    else:
        few = [e for e in read_examples(bank / "intents.csv") if e.intent < "d"]
        detector = Detector.train(few, method=kind)
    review = Review(detector, list(halves[0])[::3])
    for question in review.next(12):
        review.answer(question.text, halves[0][question.text])
    assert review.outcome.now
    verdicts = review.detector.check_many(text for text, _ in review.answers)
    assert [v.intent if v else "oos" for v in verdicts] == [label for _, label in review.answers]


@pytest.mark.parametrize("form", ["rows", "messages", "history"])
def test_a_line_comes_with_its_conversation_and_its_count(form):
    turns = [("user", "hello"), ("assistant", "How can I help?"), ("user", "order 12345 is late")]
    messages = [{"role": role, "content": text} for role, text in turns]
    traffic = {
        "rows": [{"session_id": "a", "role": role, "text": text} for role, text in turns],
        "messages": [{"text": messages}],
        "history": [{"text": turns[2][1], "history": messages[:2]}],
    }[form]
    found = lines.Lines.read([*traffic, {"text": "order 99881 is late"}], Notes())
    assert found.histories == [(Turn(*turns[0]), Turn(*turns[1]))]
    assert found.messages[0].count == 2


def test_a_line_is_asked_as_it_was_given():
    assert lines.Lines.read(["\n Where is it? "], Notes()).texts == ["\n Where is it? "]


def test_a_sample_has_the_frequent_lines_and_adds_up_to_all(monkeypatch):
    monkeypatch.setattr(lines, "MOST_LINES", 300)
    found = lines.Lines.read([f"item {n}" for n in range(3000)] + ["a refund"] * 500, Notes())
    assert found.weights[found.texts.index("a refund")] == 500
    assert (len(found.ids), found.weights.sum()) == (300, pytest.approx(3500, rel=0.15))


def test_traffic_with_nothing_to_ask_is_refused(detector):
    with pytest.raises(OffscopeError, match="no messages"):
        Review(detector, ["hello", "thanks"])


def test_the_page_answers_only_its_own_site_and_names_bad_requests(review, table, tmp_path):
    keeper = Keeper(review, tmp_path / "new")
    client = TestClient(ReviewApp(review, keeper, table, print), base_url="http://localhost:1")
    step, before = {"texts": ["a poem"], "intent": "oos"}, table.read_bytes()
    for headers in {"origin": "http://localhost:2"}, {"host": "example.com"}:
        assert client.get("/state", headers=headers).status_code == 403
        assert client.post("/answer", json=step, headers=headers).status_code == 403
    assert "frame-ancestors 'none'" in client.get("/").headers["content-security-policy"]
    assert "intent's name" in client.post("/answer", json=step | {"intent": ""}).json()["detail"]
    assert client.post("/answer", content="{").status_code == 422
    assert table.read_bytes() == before
    assert client.post("/finish", json={}).json()["saved"]["answers"] == 41
    assert Detector.load(tmp_path / "new").id == review.detector.id


def test_the_command_overwrites_none_of_its_inputs(offscope, model, bank, tmp_path):
    logs = shutil.copy(bank / "test.csv", tmp_path)
    for options in ("-o", model), ("-o", tmp_path / "new", "--answers", logs):
        assert "would overwrite" in offscope("review", model, logs, *options).stderr


def test_undo_leaves_the_rows_that_the_owner_brought(detector, bank, halves, tmp_path):
    shutil.copy(bank / "intents.csv", mine := tmp_path / "mine.csv")
    review = Review(detector, [*halves[0]][:30], answers=mine)
    review.undo()
    assert not review.can_undo
    assert mine.read_bytes() == (bank / "intents.csv").read_bytes()


def test_neither_a_bare_yes_nor_the_twin_of_a_skipped_line_is_asked(detector, halves):
    twins = ["book me a table at the pizzeria", "book me a table at the pizzeria tonight"]
    review = Review(detector, [*[*halves[0]][:30], "yes", "nope", *twins])
    assert {question.text for question in review.next(50)} & {"yes", "nope", *twins} == {*twins}
    review.skip(twins[0])
    assert twins[1] not in [question.text for question in review.next(50)]
    review.answer(twins[1], "Pay-Bill")
    assert review.answers == [(twins[1], "pay_bill")]
