"""Masking, and the table of answers."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offscope import OffscopeError
from offscope.data.read import read_examples
from offscope.review.answers import Answer, Answers, question_id
from offscope.review.masking import mask


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("mail ann.o'neil+1@mail.example.org.", "mail name@example.com."),
        ("card 4111 1111-1111 1111 is lost", "card 0000 0000-0000 0000 is lost"),
        ("call +1 (555) 010-9999", "call +0 (000) 000-0000"),
        ("pay GB82WEST12345698765432", "pay GB00WEST00000000000000"),
        ("born 12/03/1985, code a1b2c3d4e5", "born 00/00/0000, code a0b0c0d0e0"),
        (
            "メールはann@example.jpです。番号は１２３４５６",
            "メールはname@example.comです。番号は000000",
        ),
        ("send $250 from the card ending in 9021 @home", None),
    ],
)
def test_addresses_and_long_numbers_are_masked(text, masked):
    assert mask(text) == (masked or text)


@given(st.text("a1 .-@ü\ud800", max_size=30))
def test_masking_again_changes_nothing(text):
    assert mask(mask(text)) == mask(text)


def test_lines_that_differ_only_in_their_details_are_one_question():
    assert question_id("Order 12345?") == question_id("order 99881") != question_id("order 12")


@pytest.mark.parametrize("name", ["answers.csv", "answers.jsonl"])
def test_the_table_gives_back_what_it_was_given_and_train_reads_it(tmp_path, name):
    texts = ['=1+1, "so"\nthen', "¿dónde está?", "007", "'-x"]
    given = [Answer.of(t, i) for t, i in zip(texts, ["=sum", "None", "007", None], strict=True)]
    given.append(Answer("", "", question_id("a secret")))
    table = Answers(tmp_path / name)
    for answer in given:
        table.change([answer.question], [answer])
    assert Answers(tmp_path / name).all() == given
    assert read_examples(tmp_path / name) == [answer.example("") for answer in given[:4]]
    assert name.endswith("jsonl") or '\n"=' not in table.path.read_text("utf-8")


def test_what_the_owner_types_into_the_table_meanwhile_is_kept(tmp_path):
    path = tmp_path / "answers.csv"
    table = Answers(path)
    table.change([], [Answer.of("old", "a")])
    path.write_text("text;intent;remark\nold;b;checked\nunfinished;;\n")
    table.change([], [Answer.of("new", "Out of scope")])
    assert [answer[:2] for answer in table.all()] == [("old", "b"), ("new", "oos")]
    assert all(word in path.read_text() for word in ("checked", "unfinished"))


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.csv", "utterance,label\nhi,x\n"), ("a.jsonl", json.dumps({"text": "hi"})), ("a.txt", "")],
)
def test_a_file_of_another_kind_is_refused_and_left_alone(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(OffscopeError, match=name):
        Answers(tmp_path / name)
    assert (tmp_path / name).read_text() == content


@pytest.mark.parametrize(("text", "intent"), [("hi", " "), ("hi", 3), ("?!", "a"), (None, "a")])
def test_an_answer_that_cannot_be_an_example_is_refused(text, intent):
    with pytest.raises(OffscopeError):
        Answer.of(text, intent)
