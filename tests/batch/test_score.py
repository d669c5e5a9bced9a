import csv
import json
from datetime import date
from decimal import Decimal
from unittest.mock import patch

import pyarrow as pa
import pytest
from pyarrow.parquet import read_table, write_table

from offscope.batch import Tally, score_file
from offscope.data import table
from offscope.data.write import write_rows
from offscope.errors import DataError

SUFFIXES = [".csv", ".jsonl", ".parquet"]
TEXTS = ["where is my card", "write me a poem", "", 'a "fee",\nwhy?', "where is my card"]


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(table, "BATCH_ROWS", 2)


@pytest.fixture(autouse=True)
def long_cells():
    before = csv.field_size_limit(10**6)
    yield
    csv.field_size_limit(before)


def rows_of(path):
    if path.suffix == ".parquet":
        return read_table(path).to_pylist()
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file) if path.suffix == ".csv" else map(json.loads, file))


@pytest.fixture
def scored(detector, tmp_path):
    """Score a file of this name and text, and give the rows that come out."""

    def score(name, content, suffix=".jsonl"):
        (tmp_path / name).write_text(content, encoding="utf-8")
        score_file(detector, tmp_path / name, tmp_path / f"out{suffix}")
        return rows_of(tmp_path / f"out{suffix}")

    return score


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize("output", SUFFIXES)
@pytest.mark.parametrize("source", SUFFIXES)
def test_each_row_comes_out_in_order_with_its_verdict(detector, tmp_path, source, output):
    source, output = tmp_path / f"in{source}", tmp_path / f"out{output}"
    given = [{"id": f"00{n}", "Message": text} for n, text in enumerate(TEXTS)]
    write_rows(source, given)
    verdicts = detector.check_many(TEXTS)
    assert score_file(detector, source, output) == Tally(5, sum(v.in_scope for v in verdicts), 0)
    for row, own, verdict in zip(rows_of(output), given, verdicts, strict=True):
        assert list(row)[:6] == [*own, "in_scope", "predicted_intent", "score", "small_talk"]
        assert own.items() <= row.items()
        assert str(row["in_scope"]).lower() == str(verdict.in_scope).lower()
        assert row["predicted_intent"] == verdict.intent
        assert float(row["score"]) == pytest.approx(verdict.score, abs=1e-3)
        assert not row.get("error")
        assert list(row)[-3:] == ["unsure", "confidence", "alternatives"]
        assert float(row["confidence"]) == pytest.approx(verdict.confidence, abs=1e-3)
        listed = row["alternatives"]
        assert (json.loads(listed) if output.suffix == ".csv" else listed) == verdict.alternatives


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_refused_row_is_marked_and_the_job_goes_on(scored, suffix):
    content = lines({"text": "x" * 200_000}, {"text": 7}, {"id": 1}, {"text": "a", "history": [1]})
    rows = scored("in.jsonl", content + "{cut\n" + lines({"text": "fees \ud83d\x00"}), suffix)
    causes = ["limit is 100,000", "not int", "not NoneType", "turn of history", "not valid JSON"]
    for row, cause in zip(rows[:-1], causes, strict=True):
        assert cause in row["error"]
        assert row["score"] in (None, "")
    assert float(rows[-1]["score"]) > 0


def test_a_csv_row_that_is_too_long_or_too_wide_is_marked(scored):
    rows = scored("in.csv", f"id,text\n1,{'x' * 200_000}\n2,hi, fees\n3,fees\n")
    assert ["error" in row for row in rows] == [True, True, False]
    assert rows[1]["text"] == "hi, fees"


def test_blank_lines_keep_their_place(scored):
    assert [row["text"] for row in scored("in.txt", "fees\n\n pay \n")] == ["fees", "", " pay "]


def test_a_message_that_reads_like_a_header_is_scored(scored):
    rows = scored("in.csv", "fees\npay\n\nmessage\nloan\n")
    assert [row["text"] for row in rows] == ["fees", "pay", "", "message", "loan"]


def test_titles_and_repeated_headers_are_counted_and_partitions_kept(detector, tmp_path):
    source = tmp_path / "day=monday" / "in.csv"
    source.parent.mkdir()
    source.write_text("Traffic\n" + "id,text\n1,fees\n2,pay\n3,loan\n" * 2)
    tally = score_file(detector, tmp_path / "day=monday", tmp_path / "out.csv")
    assert [row["day"] for row in rows_of(tmp_path / "out.csv")] == ["monday"] * 6
    assert tally.notes == [
        "Left out 1 row above the header.",
        "Left out 1 row with the header again.",
    ]


def test_irregular_json_is_kept_exactly(scored):
    given = [
        {"text": "a\ud800", "id": 2**70},
        {"text": "b", "id": "x"},
        {"text": "c", "m": {"k": []}},
    ]
    for row, own in zip(scored("in.jsonl", lines(*given)), given, strict=True):
        assert dict(list(row.items())[: len(own)]) == own


def test_a_column_that_starts_late_or_changes_type_is_kept(scored):
    given = [{"text": "a", "n": 1, "id": 1}] * 2 + [{"text": "a", "n": 0.5, "id": "x", "m": [1]}]
    rows = scored("in.jsonl", lines(*given), ".parquet")
    assert [(r["n"], r["id"], r["m"]) for r in rows[1:]] == [(1, "1", None), (0.5, "x", "[1]")]


def test_parquet_keeps_its_types_and_other_formats_spell_them(detector, tmp_path):
    own = pa.table(
        {
            "text": pa.array(["fees"]).dictionary_encode(),
            "at": pa.array([1], pa.timestamp("ns", "UTC")),
            "day": [date(2024, 2, 29)],
            "sum": [Decimal("1.10")],
            "tags": [["a"]],
            "raw": [b"\xff"],
        }
    )
    write_table(own, tmp_path / "in.parquet")
    for suffix in SUFFIXES:
        score_file(detector, tmp_path / "in.parquet", tmp_path / f"out{suffix}")
    assert read_table(tmp_path / "out.parquet").select(own.column_names) == own
    for suffix in (".csv", ".jsonl"):
        [row] = rows_of(tmp_path / f"out{suffix}")
        assert (row["at"][-10:], row["day"], row["sum"]) == ("000000001Z", "2024-02-29", "1.10")


def test_an_input_column_called_score_is_kept(scored):
    [row] = scored("in.csv", "text,score\nfees,5 stars\n", ".csv")
    assert row["input_score"] == "5 stars"


def test_a_formula_stays_text(scored):
    assert scored("in.txt", "=1+1\n", ".csv")[0]["text"] == "'=1+1"


def test_the_history_column_reaches_the_detector(detector, scored):
    with patch.object(detector, "decisions", wraps=detector.decisions) as decisions:
        scored("in.csv", 'text,history\nand savings?,"[""my balance""]"\nfees,\n')
    decisions.assert_called_once_with(["and savings?", "fees"], [(("user", "my balance"),), ()])


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_no_rows_give_no_rows(scored, suffix):
    assert scored("in.csv", "id,text\n", suffix) == scored("in.txt", "", suffix) == []


def test_a_folder_is_scored_in_the_order_of_its_names(detector, tmp_path):
    write_rows(tmp_path / "in" / "2.csv", [{"text": "b", "id": "x"}])
    write_rows(tmp_path / "in" / "1.parquet", [{"text": "a", "id": 1, "day": "monday"}])
    score_file(detector, tmp_path / "in", tmp_path / "out.parquet")
    found = [(row["text"], row["id"], row["day"]) for row in rows_of(tmp_path / "out.parquet")]
    assert found == [("a", "1", "monday"), ("b", "x", None)]
    with pytest.raises(DataError, match="part of the input"):
        score_file(detector, tmp_path / "in", tmp_path / "in" / "out.csv")


def test_a_failure_midway_leaves_the_old_output(scored, tmp_path):
    before = scored("in.csv", "text,id\nfees,1\n")
    with pytest.raises(DataError, match="quotes do not match"):
        scored("in.csv", "text,id\n" + "fees,1\n" * 210 + '"open')
    assert rows_of(tmp_path / "out.jsonl") == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "out.jsonl"]


def test_the_command_counts_rows_and_never_overwrites_its_input(offscope, model, tmp_path):
    source = tmp_path / "in.jsonl"
    source.write_text(content := lines({"text": "where is my card"}, {"text": None}))
    done = offscope("score", model, source, "-o", tmp_path / "out.csv")
    assert not done.returncode
    assert "2 rows" in done.stdout
    assert "Refused rows: 1" in done.stdout
    for output, cause in [(source, "overwrite the input"), (tmp_path / "a.xls", "must end in")]:
        refused = offscope("score", model, source, "-o", output)
        assert (refused.returncode, source.read_text()) == (2, content)
        assert cause in refused.stderr
