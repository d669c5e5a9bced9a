import gzip
import json
from itertools import repeat

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook
from pyarrow.dataset import write_dataset
from pyarrow.parquet import write_table

from offscope.data import labelled
from offscope.data.examples import UNLABELLED, Example, Turn
from offscope.data.read import read_examples
from offscope.errors import DataError

ROWS = [("where is my card", "card"), ("a café, twice", "dispute"), ("card is late", "card")]
RECORDS = [{"text": text, "intent": intent} for text, intent in ROWS]
BODY = 'where is my card,card\n"a café, twice",dispute\ncard is late,card\n'
CSV = "text,intent\n" + BODY
TSV = "".join(f"{text}\t{intent}\n" for text, intent in [("text", "intent"), *ROWS])
JSONL = "".join(json.dumps(record) + "\n" for record in RECORDS)

SAME_ROWS = {
    "clean.csv": CSV,
    "bom.csv": CSV.encode("utf-8-sig"),
    "utf16.csv": CSV.encode("utf-16"),
    "crlf.csv": CSV.replace("\n", "\r\n"),
    "blank rows.csv": "\n" + CSV.replace("card\n", "card\n\n,\n"),
    "title.csv": "Our examples\n\nExported,today\n" + CSV,
    "headers.csv": "Utterance ,Label\n" + BODY,
    "no header.csv": BODY,
    "intent first.csv": "".join(f'{intent},"{text}"\n' for text, intent in ROWS),
    "semicolons.csv": "sep=;\n" + TSV.replace("\t", ";"),
    "spaced.csv": CSV.replace(",card", ", card").replace(",d", ", d").replace(",i", ", i"),
    "more columns.csv": "id,Intent Name,text\n" + "".join(f'1,{i},"{t}"\n' for t, i in ROWS),
    "joined.csv": CSV.replace("dispute\n", 'dispute\n\ufeff"Utterance",Label\n'),
    "joined.jsonl": JSONL.replace("\n", "\n\ufeff"),
    "key twice.json": f'{{"data": {json.dumps(ROWS[:1])}, "data": {json.dumps(ROWS[1:])}}}',
    "tabs.tsv": TSV,
    "unicode text from excel.txt": TSV.encode("utf-16"),
    "UPPER.CSV": CSV,
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "rows.jsonl": JSONL,
    "lines in disguise.json": JSONL,
    "rows.json": RECORDS,
    "pairs.json": ROWS,
    "wrapped.json": {"version": 1, "data": RECORDS},
    "columns.json": {"text": [t for t, _ in ROWS], "label": [i for _, i in ROWS]},
}


@pytest.mark.parametrize("name", SAME_ROWS)
def test_files_as_people_save_them_give_the_same_examples(put, pairs, name):
    assert pairs(put(name, SAME_ROWS[name])) == ROWS


def test_parquet_gives_the_same_examples(tmp_path, pairs):
    write_table(pa.Table.from_pylist(RECORDS), tmp_path / "rows.parquet")
    assert pairs(tmp_path / "rows.parquet") == ROWS


def workbook(path, **sheets):
    book = Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_is_read_from_the_sheet_with_the_table(tmp_path, pairs):
    table = [["Examples"], [], [None, "Question", "Topic"], *[[None, *row] for row in ROWS]]
    path = workbook(tmp_path / "a.xlsx", notes=[["Read me first"]] * 9, data=table)
    notes = []
    assert pairs(path, notes=notes) == ROWS
    assert notes[0] == "a.xlsx was read from sheet 3 alone."
    assert read_examples(path)[0].source == "a.xlsx:4"


def test_a_workbook_with_two_tables_is_refused(tmp_path):
    table = [("text", "intent"), *ROWS]
    with pytest.raises(DataError, match="sheets train, test"):
        read_examples(workbook(tmp_path / "a.xlsx", train=table, test=table))


@pytest.mark.parametrize(
    "source",
    [
        ROWS,
        RECORDS,
        iter(ROWS),
        [Example(*ROWS[0]), ROWS[1], RECORDS[2]],
        pa.Table.from_pylist(RECORDS),
        {"card": [ROWS[0][0], ROWS[2][0]], "dispute": [ROWS[1][0]]},
        [
            {"tag": "card", "patterns": [ROWS[0][0], ROWS[2][0]]},
            {"tag": "dispute", "patterns": [ROWS[1][0]]},
        ],
    ],
)
def test_objects_in_memory_give_the_same_examples(pairs, source):
    assert sorted(pairs(source)) == sorted(ROWS)


def test_a_pandas_frame_gives_the_same_examples(pairs):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame([*RECORDS, {"text": None, "intent": None}]).convert_dtypes()
    assert pairs(frame) == ROWS
    assert pairs(frame.set_index("intent")) == ROWS
    assert pairs(frame["text"]) == [(text, UNLABELLED) for text, _ in ROWS]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "hi, where is my card\n\n fees \npay it\n"),
        ("a.csv", "hi, where is my card\nfees\npay it\n"),
        ("a.csv", "text\nhi, where is my card\nfees\npay it\n"),
        ("a.json", ["hi, where is my card", "fees", "pay it"]),
    ],
)
def test_lines_without_labels_are_one_intent(put, pairs, name, content):
    texts = ["hi, where is my card", "fees", "pay it"]
    assert pairs(put(name, content)) == [(text, UNLABELLED) for text in texts]


def test_intents_are_kept_as_typed(put, pairs):
    names = ["None", "NA", "007", "null", "1.0", "true"]
    path = put("a.csv", "text,intent\n" + "".join(f"pay,{name}\n" for name in names))
    assert [intent for _, intent in pairs(path)] == names


def test_an_example_that_reads_like_a_header_is_an_example(put, pairs):
    assert len(pairs(put("a.csv", "send a text,sms\nmessage,sms\ncall mum,call\n"))) == 3


def test_a_tsv_needs_no_quoting(put, pairs):
    assert pairs(put("a.tsv", 'text\tintent\n"free" account?\tfees\n')) == [
        ('"free" account?', "fees")
    ]


def test_a_quote_anywhere_in_a_tsv_shows_that_it_has_no_quoting(put, pairs):
    rows = [(f"pay {n}", "pay") for n in range(300)]
    for late in ([('"free" account?', "fees")], [('"big fees', "fees"), ('a 5" card"', "card")]):
        content = "text\tintent\n" + "".join(f"{t}\t{i}\n" for t, i in rows + late)
        assert pairs(put("a.tsv", content)) == rows + late
    assert pairs(put("a.tsv", 'text\tintent\n"a ""b""\nc"\tx\n')) == [('a "b"\nc', "x")]


def test_excels_escapes_are_undone(tmp_path, pairs):
    table = [("text", "intent"), ("pay_x000D_\nit _xD83D__xDCB3_", "pay_x")]
    assert pairs(workbook(tmp_path / "a.xlsx", a=table)) == [("pay\nit 💳", "pay_x")]


@pytest.mark.parametrize("form", ["parquet", "csv"])
def test_partition_folders_give_the_labels(tmp_path, pairs, form):
    rows = [("let me in", "in/out"), ("tell a joke", "oos"), ("pay it", "pay")]
    for key in ("intent", "bucket"):
        table = pa.Table.from_pylist([{"text": text, key: label} for text, label in rows])
        write_dataset(
            table, tmp_path / key, format=form, partitioning=[key], partitioning_flavor="hive"
        )
    expected = [rows[0], ("tell a joke", None), rows[2]]
    assert pairs(tmp_path / "intent") == expected
    assert pairs(*sorted(tmp_path.glob("intent/*/*"))) == expected
    (tmp_path / "intent/intent=pay").rename(tmp_path / "intent/intent=test_drive")
    assert pairs(tmp_path / "intent")[2] == ("pay it", "test_drive")
    (tmp_path / "bucket/bucket=oos").rename(tmp_path / "bucket/bucket=joke")
    with pytest.raises(DataError, match="If the folders bucket=… hold the labels"):
        read_examples(tmp_path / "bucket")


ALOUD = {
    "roles.csv": (
        "text,intent,role\npay,a,user\nfees,a,admin\nDone,,Assistant\nloan,a,\n",
        ["pay", "fees", "loan"],
        "Left out 1 row with the bot's role 'Assistant': roles.csv:4.",
    ),
    "gaps.csv": (
        "text,intent\npay,a\n,\n\n" + " ,a\n" * 7,
        ["pay"],
        "Left out 7 rows with no text: gaps.csv:5, gaps.csv:6, gaps.csv:7, gaps.csv:8, gaps.csv:9 "
        "and 2 more.",
    ),
    "title.csv": ("Ours\n\ntext\npay\n", ["pay"], "1 row above the header: title.csv:1."),
    "comments.csv": ("sep=,\n# From: us\ntext\npay\n", ["pay"], "2 rows above the header"),
    "word.csv": ("pay\nfees\n\nmessage\nloan\n", ["pay", "fees", "message", "loan"], "no known"),
    "again.csv": ("text\npay\ntext\nfees\n", ["pay", "fees"], "header again: again.csv:3."),
    "header.txt": ("Utterance\npay\n", ["Utterance", "pay"], "read as a message, not a header"),
    "wide.csv": ("tag,example,example\na,pay,send\n", ["pay"], "only 'example' was read as text"),
    "numbers.csv": ("text,y\npay,0\nfees,1\n", ["pay", "fees"], "Columns not read: y."),
    "ids.json": ({"id": [1, 2], "text": ["pay", "fees"]}, ["pay", "fees"], "not read: id."),
    "case.csv": ("text,intent\npay,bill\nfees,Bill.\n", ["pay", "fees"], "'Bill.' and 'bill'"),
    "keys.json": ({"rows": [["pay", "a"]], "oos": ["joke"]}, ["pay"], "key 'rows', not oos."),
    "twice.json": ('{"a": ["pay"], "b": [], "a": ["fees"]}', ["pay", "fees"], None),
}


@pytest.mark.parametrize("name", ALOUD)
def test_what_is_left_out_or_assumed_is_said(put, pairs, name):
    content, texts, note = ALOUD[name]
    notes = []
    assert [text for text, _ in pairs(put(name, content), notes=notes)] == texts
    assert [note in said for said in notes] == ([True] if note else [])


@given(st.lists(st.tuples(st.sampled_from(["pay", "", "text"]), st.sampled_from(["", "bot", "x"]))))
def test_every_row_is_read_or_counted(rows):
    notes = []
    records = [{"text": text, "role": role, "intent": "a"} for text, role in [("pay", ""), *rows]]
    found = read_examples(records, notes=notes)
    assert len(found) + sum(int(note.split()[2]) for note in notes) == len(records)


def test_out_of_scope_labels_become_negatives(pairs):
    labels = ["fees", "oos", "OOS", "Out of scope", "out_of_scope/other", "junk", "oosterhout"]
    found = pairs([("text", label) for label in labels], oos_label="junk")
    assert [intent for _, intent in found] == ["fees", None, None, None, None, None, "oosterhout"]


def test_history_dialogue_and_turn_are_read(put):
    path = put(
        "a.csv",
        "Conversation ID,turn,speaker,text,intent,history\n"
        "7,1,bot,Hello,,\n"
        '7,2,user,and savings?,balance,"[""my balance""]"\n',
    )
    expected = Example("and savings?", "balance", (Turn("user", "my balance"),), "7", 2)
    assert read_examples(path) == [expected]


def test_negatives_alone_are_refused_but_fine_beside_examples(put, pairs):
    negatives = put("fakes.csv", "text,intent,kl\ntell a joke,oos,0.3\n")
    assert pairs(put("a.csv", CSV), negatives) == [*ROWS, ("tell a joke", None)]
    assert pairs(negatives, need_in_scope=False) == [("tell a joke", None)]
    with pytest.raises(DataError, match=r"only out-of-scope examples in .*fakes\.csv"):
        read_examples(negatives)


def test_unfilled_rows_of_discoveries_are_skipped(put, pairs):
    header = "text,intent,suggested_intent,score,group\n"
    unfilled = "buy bitcoin,,fees,0.1,1\n"
    assert pairs(put("a.csv", header + "'=fee?,fees,fees,0.2,1\n" + unfilled)) == [
        ("=fee?", "fees")
    ]
    assert pairs(ROWS, put("b.csv", header + unfilled)) == ROWS


REFUSED = {
    "empty.csv": ("", "no examples"),
    "header.csv": ("text,intent\n", "no examples"),
    "no text.csv": ("id,intent\n1,card\n", "no text column"),
    "unknown header.csv": ("Customer said,Bucket\n" + BODY, "no text column"),
    "long unknown header.csv": ("All that customers wrote,Bucket\n" + BODY, "may be a header"),
    "ids.csv": (
        "t1,pay it for me\nt2,my card\nt3,the fees\nt3,a loan\nt4,a cheque\n",
        "such as ids",
    ),
    "dates.csv": ("2024-05-01,pay the bill\n2024-05-01,where is my card\n", "such as ids"),
    "pairs.txt": (BODY, "may be messages or messages with their labels"),
    "intent first.txt": ("card: it is late\ncard: lost\nfees: why\n", "with their labels"),
    "fasttext.txt": ("__label__a pay\n__label__a send\n__label__b fees\n", "with their labels"),
    "swapped.csv": ("intent,text\n" + BODY, "Swap the two"),
    "joined.csv": (CSV + "intent,text\ncard,lost it\n", ":5 may be a row, or the header"),
    "late header.csv": (BODY + CSV, ":1 stands above the header"),
    "text twice.json": ('[{"text": "pay", "text": "fees"}]', "'text' is given twice"),
    "intent twice.jsonl": (JSONL + '{"text": "a", "tag": "b", "tag": "c"}', ":4: .*given twice"),
    "triples.json": ([["pay", "bill", "en"]], "3 cells with no names"),
    "columns.json": ({"text": ["pay", "send"], "y": ["a", "a"]}, "intents or columns"),
    "few labels.csv": ("text,kind\npay,bill\njoke,oos\n", "If 'kind' holds the labels"),
    "oos.txt": ("tell a joke\n", "its name says that they are not"),
    "unknown label.csv": ("text,bucket\n" + BODY * 2, "If 'bucket' holds the labels"),
    "blank label.csv": (CSV + "pay my bill,\n", "no intent in row 5"),
    "missing label.jsonl": (JSONL + '{"text": "pay"}\n', "no intent in row 4"),
    "bare comma.csv": (CSV + "hi, pay it,bill\n", ":5: The row has 3 cells"),
    "open quote.csv": (CSV + '"pay,bill\nmore,bill\n', ":5: The quotes do not match"),
    "code page.csv": (CSV.encode("cp1252"), r"near .*caf\\xe9.*Windows-1252"),
    "long.txt": ("pay\n" + "x" * 100_001, ":2: .*limit is 100,000"),
    "bad turn.csv": ("text,turn\npay,first\n", ":2: A turn must be a whole number"),
    "cut.jsonl": (JSONL[:-9], ":3: The line is not valid JSON"),
    "no text.jsonl": ('{"id": 1}\n', "no text column"),
    "deep.json": ("[" * 100_000, "nested too deeply"),
    "splits.json": ({"train": ROWS, "test": ROWS}, "'train, test' and is in no known layout"),
    "old.xls": ("x", "no known format"),
    "fake.xlsx": (CSV, r"is not a \.xlsx file"),
    "fake.parquet": (CSV, "is not Parquet"),
    "fake.csv.gz": (CSV, "cannot be read"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(put, name):
    content, cause = REFUSED[name]
    with pytest.raises(DataError, match=cause) as refusal:
        read_examples(put(name, content))
    assert name in str(refusal.value)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("missing.csv", "no file or folder missing.csv"),
        (["a.csv", "b.csv"], "argument of its own"),
        (7, "not int"),
        ([], "no examples"),
        ([("pay", None)], "no intent in row 1"),
    ],
)
def test_a_wrong_argument_is_named(source, cause):
    with pytest.raises(DataError, match=cause):
        read_examples(source)


def test_a_folder_is_read_unless_test_rows_could_slip_in(put, pairs):
    folder = put("parts/1.csv", CSV).parent
    put("parts/2.csv", CSV), put("parts/README.md", "Notes"), put("parts/.old.csv", "x,y,z")
    assert pairs(folder) == ROWS * 2
    put("parts/test.csv", CSV)
    with pytest.raises(DataError, match="Name the files"):
        read_examples(folder)


def test_an_endless_source_is_refused_at_the_limit(monkeypatch):
    monkeypatch.setattr(labelled, "MAX_EXAMPLE_ROWS", 10)
    with pytest.raises(DataError, match="over the limit for examples, 10 rows"):
        read_examples(repeat("pay"))


def test_joined_tables_with_different_separators_are_refused(tmp_path):
    (tmp_path / "joined.csv").write_text(CSV + "text;intent\nwhen do you open;hours\n")
    with pytest.raises(DataError):
        read_examples(tmp_path / "joined.csv")
