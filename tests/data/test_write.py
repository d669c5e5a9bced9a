import codecs
import csv

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from offscope.data.formats import read_table
from offscope.data.source import File
from offscope.data.write import write_rows
from offscope.errors import DataError


def test_no_csv_cell_can_run_as_a_formula(tmp_path):
    risky = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1"]
    write_rows(tmp_path / "a.csv", [{"=name": cell, "n": -1.5} for cell in [*risky, "-5", "it's"]])
    with (tmp_path / "a.csv").open(newline="") as file:
        names, numbers = zip(*csv.reader(file), strict=True)
    assert list(names) == ["'=name", *("'" + cell for cell in risky), "-5", "it's"]
    assert set(numbers[1:]) == {"-1.5"}


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet"])
@given(texts=st.lists(st.text() | st.text("'=-+ 1\t\r\n\v,;\""), min_size=1))
@example(texts=["'-5", "'\v=1", "''=1"])
def test_any_text_is_read_back_as_written(tmp_path_factory, suffix, texts):
    path = tmp_path_factory.mktemp("rows") / f"a{suffix}"
    write_rows(path, [{"text": text, "intent": "oos"} for text in texts])
    assert [text for batch in read_table(File.at(path)) for text in batch.find("text")] == texts


def test_plain_lines_hold_one_text_each(tmp_path):
    write_rows(tmp_path / "a.txt", [{"text": "one\ntwo", "kl": 1}, {"text": "three", "kl": 2}])
    assert (tmp_path / "a.txt").read_text() == "one two\nthree\n"


def test_a_csv_with_accents_is_marked_for_excel(tmp_path):
    write_rows(tmp_path / "a.csv", [{"text": "café"}])
    assert (tmp_path / "a.csv").read_bytes().startswith(codecs.BOM_UTF8)


def test_no_rows_still_give_a_header(tmp_path):
    write_rows(tmp_path / "a.csv", [], columns=["text", "intent"])
    assert (tmp_path / "a.csv").read_text() == '"text","intent"\n'


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(DataError, match=r"must end in \.csv"):
        write_rows(tmp_path / "a.xlsx", [])
