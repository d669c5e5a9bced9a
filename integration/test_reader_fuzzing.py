"""Whatever a file holds, a reader gives rows or a DataError, and scoring loses no row."""

import csv
import gzip
import io
import json
import zipfile
from contextlib import suppress

import pyarrow as pa
import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl import Workbook
from pyarrow.parquet import read_metadata, write_table

from offscope.batch import score_file
from offscope.data.logs import read_logs
from offscope.data.read import read_examples
from offscope.errors import DataError

thorough = settings(
    max_examples=400,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)

_KEYS = (
    "text intent history dialogue turn role content messages user score nlu examples intents "
    "counterexamples workspace utterances assets userSays data name isTemplate sampleUtterances "
    "utterance rasa_nlu_data common_examples resource trainingPhrases parts displayName entities"
)
KEYS = _KEYS.split()
words = st.sampled_from([*KEYS, "", "- [a](b)", "{Slot}", "[", "\ud800", "=1"]) | st.text(
    max_size=6
)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=4),
    max_leaves=12,
)
records = st.lists(
    st.builds(lambda a, b: b | {"text": a}, values, st.dictionaries(words, values, max_size=3)),
    max_size=4,
)
pieces = st.sampled_from([*KEYS[:6], "a b c", "1", *",,,;\t\n\n\n\r\"' \0é"])
grids = st.lists(pieces, max_size=30).map("".join)

PAIR = {"text": "pay {Card}", "intent": "pay"}
EXPORTS = [
    {"nlu": [{"intent": "pay", "examples": "- pay [it](x)"}, {"intent": "a", "examples": [PAIR]}]},
    {"rasa_nlu_data": {"common_examples": [PAIR]}},
    {"name": "pay", "userSays": [{"data": [PAIR], "isTemplate": True}]},
    {"intents": [{"intent": "pay", "examples": [PAIR]}], "counterexamples": [PAIR]},
    {"assets": {"utterances": [PAIR, PAIR]}},
    {"name": "pay", "sampleUtterances": [{"utterance": "pay {Card}"}]},
    {"rasa_nlu_data": {"common_examples": [PAIR | {"entities": [{"start": 0, "end": 3}]}]}},
    {
        "utterances": [
            PAIR | {"entities": [{"startPos": 0, "endPos": 2}, {"offset": 4, "length": 1}]}
        ]
    },
    {"displayName": "pay", "labels": [{"key": "a"}], "trainingPhrases": [{"parts": [PAIR]}]},
    {
        "resource": {
            "intents": [
                {
                    "name": "pay",
                    "sampleUtterances": ["pay {Card}"],
                    "slots": [{"name": "Card", "slotType": "a"}],
                }
            ],
            "slotTypes": [{"name": "a", "enumerationValues": [{"value": "visa"}]}],
        }
    },
    {
        "actions": [{"action": "a", "title": "Pay", "condition": {"intent": "action_1_intent_2"}}],
        "entities": [{"entity": "card"}],
        "intents": [
            {
                "intent": "action_1_intent_2",
                "examples": [{"text": "pay @card", "mentions": [{"location": [0, 3]}]}],
            }
        ],
    },
]


def read(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with suppress(DataError):
        for example in read_examples(path):
            assert example.text.strip()
            assert example.intent is None or example.intent.strip()
    with suppress(DataError):
        logs = read_logs(path)
        assert len(logs) == len(set(logs))


@thorough
@given(grids, st.sampled_from([".csv", ".tsv", ".txt"]))
def test_any_grid(tmp_path, text, suffix):
    read(tmp_path / f"a{suffix}", text)


@thorough
@given(st.lists(pieces | st.sampled_from(["## intent:", "\n- ", "<!--", "-->", "[a](b)"])))
def test_any_markdown(tmp_path, parts):
    read(tmp_path / "a.md", "".join(parts))


@thorough
@given(values | records)
def test_any_json(tmp_path, value):
    read(tmp_path / "a.json", json.dumps(value))
    read(
        tmp_path / "a.jsonl",
        "\n".join(map(json.dumps, value if isinstance(value, list) else [value])),
    )
    if not isinstance(value, str):
        with suppress(DataError):
            assert read_examples(value)
    if isinstance(value, list):
        with suppress(DataError):
            assert read_examples(value, value[::-1])


def with_one_part_replaced(draw, value):
    if not isinstance(value, dict | list) or not draw(st.integers(0, 4)):
        return draw(values)
    copy = value.copy()
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy[key] = with_one_part_replaced(draw, value[key])
    return copy


@thorough
@given(st.sampled_from(EXPORTS), st.data())
def test_any_export_with_one_part_replaced(tmp_path, export, data):
    document = with_one_part_replaced(data.draw, export)
    read(tmp_path / "a.json", json.dumps(document))
    read(tmp_path / "a.yml", yaml.safe_dump(document))


def samples():
    book, archive, parquet = io.BytesIO(), io.BytesIO(), io.BytesIO()
    workbook = Workbook()
    for row in (PAIR, PAIR.values()):
        workbook.active.append(list(row))
    workbook.save(book)
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr("é/nlu.yml", yaml.safe_dump(EXPORTS[0]))
        zipped.writestr("é/a.csv", "text\npay")
    write_table(pa.Table.from_pylist([PAIR]), parquet)
    return {
        "a.xlsx": book.getvalue(),
        "a.zip": archive.getvalue(),
        "a.parquet": parquet.getvalue(),
        "a.jsonl.gz": gzip.compress(json.dumps(PAIR).encode()),
        "a.csv": "text,intent\npay,pay".encode("utf-16"),
        "a.yml": yaml.safe_dump(EXPORTS[0]).encode(),
    }


SAMPLES = samples()


@pytest.mark.parametrize("name", SAMPLES)
@thorough
@given(st.randoms(use_true_random=False))
def test_any_damage(tmp_path, name, random):
    content = bytearray(SAMPLES[name])
    for _ in range(random.randint(1, 4)):
        content[random.randrange(len(content))] = random.randrange(256)
    read(tmp_path / name, bytes(content))


def count_rows(path):
    if path.suffix == ".parquet":
        return read_metadata(path).num_rows
    with path.open(newline="", encoding="utf-8") as file:
        return len(list(csv.DictReader(file) if path.suffix == ".csv" else map(json.loads, file)))


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet"])
@thorough
@given(records.filter(bool))
def test_scoring_any_records_keeps_every_row(detector, tmp_path, suffix, rows):
    source, output = tmp_path / "in.jsonl", tmp_path / f"out{suffix}"
    source.write_text("\n".join(map(json.dumps, rows)))
    assert score_file(detector, source, output).rows == len(rows)
    assert count_rows(output) == len(rows)
