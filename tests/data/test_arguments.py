"""Data as programs hand it over, and the options that name labels."""

from collections import namedtuple

import numpy as np
import pyarrow as pa
import pytest

from offscope.data.examples import UNLABELLED
from offscope.data.read import read_examples, read_sets
from offscope.errors import DataError

TEXTS = ["pay my bill", "pay the rent", "lost my card", "card is gone"]
LABELS = ["pay", "pay", "card", "card"]
ROWS = list(zip(TEXTS, LABELS, strict=True))
Row = namedtuple("Row", "Index label text")


@pytest.mark.parametrize(
    "sources",
    [
        (TEXTS, LABELS),
        (iter(TEXTS), tuple(LABELS)),
        (np.array(TEXTS), np.array(LABELS)),
        (np.array(TEXTS)[:, None], np.array(LABELS)[:, None]),
        (pa.table({"text": TEXTS}), pa.table({"y": LABELS})),
        (np.array(ROWS),),
        (np.array([*ROWS, (np.nan, np.nan)], dtype=object),),
        (list(np.array(ROWS)),),
        ({"text": np.array(TEXTS), "intent": np.array(LABELS)},),
        ([Row(n, label, text) for n, (text, label) in enumerate(ROWS)],),
        (ROWS[:2], ROWS[2:]),
    ],
)
def test_texts_and_labels_in_any_usual_shape(pairs, sources):
    assert pairs(*sources) == ROWS


def test_labels_may_be_numbers(pairs):
    assert [intent for _, intent in pairs(TEXTS, np.array([0, 0, 1, 1]))] == list("0011")


def test_two_lists_of_messages_are_still_messages(pairs):
    assert pairs(TEXTS[:3], TEXTS[3:]) == [(text, UNLABELLED) for text in TEXTS]


@pytest.mark.parametrize(
    ("sources", "cause"),
    [
        ((TEXTS[:3], LABELS), "3 texts but 4 labels"),
        ((TEXTS[1:3], LABELS[1:3]), r"may be texts and their labels.*zip\(texts, labels\)"),
        ((LABELS, TEXTS), "may be texts and their labels"),
        ((np.array(ROWS)[:, ::-1],), "Swap the two"),
        (([(n, *row) for n, row in enumerate(ROWS)],), "3 cells with no names"),
        ((list(enumerate(TEXTS)),), "2 cells with no names"),
        (([f"{text},{label}" for text, label in ROWS],), "messages with their labels"),
    ],
)
def test_a_shape_with_two_readings_is_refused(sources, cause):
    with pytest.raises(DataError, match=cause):
        read_examples(*sources)


def test_an_open_table_is_not_taken_for_lines(put, pairs):
    with put("a.txt", "pay\n").open() as lines, put("a.csv", "text\npay\n").open() as table:
        assert pairs(lines) == [("pay", UNLABELLED)]
        with pytest.raises(DataError, match="give its path"):
            read_examples(table)


def test_several_labels_may_be_negative_or_skipped(pairs):
    rows, notes = [("pay", "bill"), ("hi", "chat"), ("spam", "junk"), ("5", "inform")], []
    found = pairs(rows, oos_label=["chat", "junk"], skip_intents="inform", notes=notes)
    assert found == [("pay", "bill"), ("hi", None), ("spam", None)]
    assert notes == ["Left out 1 row of the skipped intent inform."]


@pytest.mark.parametrize("option", ["oos_label", "skip_intents"])
def test_a_label_that_no_row_has_is_an_error(option):
    with pytest.raises(DataError, match=r"'Pays', but no row has that label\. .*: pay, card"):
        read_examples(ROWS, **{option: ["card", "Pays"]})


def test_a_label_need_only_be_in_one_set():
    train, test = read_sets([[ROWS], [[("spam", "junk")]]], oos_label="junk")
    assert (len(train), test[0].intent) == (4, None)


def test_skipping_every_intent_is_an_error():
    with pytest.raises(DataError, match="leaves no examples"):
        read_examples(ROWS, skip_intents=["pay", "card"])
