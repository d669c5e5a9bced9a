import shutil
import zipfile

import pytest

from offscope.data import source
from offscope.data.read import read_examples
from offscope.errors import DataError

NLU = """\
version: "3.1"
nlu:
- intent: no
  examples: |
    - pay [Ann](person) from [savings](account:sav)
    - my [visa]{"entity": "card", "value": "x"} or [amex][{"entity": "a"}, {"entity": "b"}]
- intent: faq/hours
  examples:
  - text: |
      are you open [today]?
    metadata: {sentiment: neutral}
- intent: out_of_scope/other
  examples: |
    - tell a joke
- synonym: sav
  examples: |
    - nest egg
stories:
- story: one
  steps:
  - intent: from_a_story
"""


def says(*pieces, **more):
    return {"data": [{"text": piece} for piece in pieces], **more}


def lex(name, *utterances, **more):
    return {
        "name": name,
        "sampleUtterances": [{"utterance": u} for u in utterances] or None,
        **more,
    }


UTTERANCES = [{"text": "pay it", "intent": "Pay"}, {"text": "tell a joke", "intent": "None"}]
PAY_AND_JOKE = [("pay it", "Pay"), ("tell a joke", None)]
LOCALE = "Bank/BotLocales/en_US"

EXPORTS = {
    "rasa": (
        {
            "config.yml": "language: en",
            "credentials.yml": "not: [valid",
            "data/nlu/bank.yml": NLU,
            "data/rules.yml": "rules: []",
            "tests/nlu.yml": NLU,
        },
        [
            ("pay Ann from savings", "no"),
            ("my visa or amex", "no"),
            ("are you open [today]?", "faq"),
            ("tell a joke", None),
        ],
    ),
    "rasa json": (
        {"nlu.json": {"rasa_nlu_data": {"common_examples": UTTERANCES[:1]}}},
        PAY_AND_JOKE[:1],
    ),
    "dialogflow": (
        {
            "agent.json": {"language": "en"},
            "entities/card_entries_en.json": [{"value": "visa", "synonyms": ["visa"]}],
            "intents/empty.json": {"name": "empty"},
            "intents/pay_bill.json": {"name": "pay/bill"},
            "intents/pay_bill_usersays_en.json": [
                says("pay ", "Ann", "'s bill"),
                says("pay @sys.any:payee", isTemplate=True),
            ],
            "intents/z.json": {"name": "Default Fallback", "fallbackIntent": True},
            "intents/z_usersays_en.json": [says("tell a joke")],
        },
        [("pay Ann's bill", "pay/bill"), ("pay payee", "pay/bill"), ("tell a joke", None)],
    ),
    "watson": (
        {
            "skill.json": {
                "intents": [{"intent": "Pay", "examples": [{"text": "pay it"}]}],
                "counterexamples": [{"text": "tell a joke"}],
            }
        },
        PAY_AND_JOKE,
    ),
    "watson csv": (
        {"intents.csv": "pay it,Pay\r\npay,Pay\r\n"},
        [("pay it", "Pay"), ("pay", "Pay")],
    ),
    "luis": ({"app.json": {"intents": [{"name": "Pay"}], "utterances": UTTERANCES}}, PAY_AND_JOKE),
    "clu": ({"project.json": {"assets": {"utterances": UTTERANCES}}}, PAY_AND_JOKE),
    "lex": (
        {
            "Manifest.json": {"metaData": {}},
            f"{LOCALE}/Intents/FallbackIntent/Intent.json": lex("FallbackIntent"),
            f"{LOCALE}/Intents/Pay/Intent.json": lex("Pay", "pay {Card} by {DueDate}", "{Card}"),
            f"{LOCALE}/Intents/Pay/Slots/Card/Slot.json": lex(
                "Card", "it is", slotTypeName="Cards"
            ),
            f"{LOCALE}/SlotTypes/Cards/SlotType.json": {
                "slotTypeValues": [{"sampleValue": {"value": card}} for card in ("visa", "amex")]
            },
        },
        [("pay visa by due date", "Pay"), ("amex", "Pay")],
    ),
}


@pytest.mark.parametrize("platform", EXPORTS)
def test_an_export_is_read_as_folder_zip_or_file(put, pairs, tmp_path, platform):
    files, expected = EXPORTS[platform]
    paths = [put(f"bot/{name}", content) for name, content in files.items()]
    put("bot/__MACOSX/._a.json", b"\x00\x05\x16\x07\xff")
    assert pairs(tmp_path / "bot") == expected
    assert pairs(shutil.make_archive(tmp_path / "bot", "zip", tmp_path, "bot")) == expected
    if len(paths) == 1:
        assert pairs(paths[0]) == expected


def test_a_rasa_example_knows_its_line(put):
    lines = [example.source for example in read_examples(put("nlu.yml", NLU))]
    assert lines == ["nlu.yml:5", "nlu.yml:6", "nlu.yml:10", "nlu.yml:14"]


ALIASES = "a0: &a0 [x, x, x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12)
)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("domain.yml", "intents: [pay]", "no examples under a top-level 'nlu:'"),
        ("nlu.yml", "nlu: [", "not valid YAML"),
        ("nlu.yml", "nlu:\n- intent: a\n  examples: |\n    - b\n    c", "nlu.yml:5: .*'- '"),
        ("nlu.yml", "[" * 200, "limit of 50 levels"),
        ("nlu.yml", ALIASES, "aliases .* expand past the limit"),
        ("a.json", {"utterances": [{"intent": "a"}]}, "export from LUIS or CLU.*'text'"),
        ("a_usersays_en.json", [says("pay")], "needs a.json beside it"),
        ("a.zip", "not a zip", "is damaged"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_export_is_refused_with_its_cause(put, name, content, cause):
    with pytest.raises(DataError, match=cause):
        read_examples(put(name, content))


@pytest.mark.parametrize(
    ("members", "method", "cause"),
    [
        ({"a.txt": "a" * 2000}, zipfile.ZIP_DEFLATED, "2,000 bytes; the limits"),
        (dict.fromkeys("abcd", ""), zipfile.ZIP_DEFLATED, "4 files"),
        ({"a.txt": "a"}, zipfile.ZIP_BZIP2, "unusual compression"),
        ({"inner.zip": "a"}, zipfile.ZIP_DEFLATED, "holds no file that ends in"),
        ({"inner.txt.gz": "a"}, zipfile.ZIP_DEFLATED, "holds no file that ends in"),
    ],
)
def test_an_archive_past_a_limit_is_refused(tmp_path, monkeypatch, members, method, cause):
    monkeypatch.setattr(source, "MAX_ARCHIVE_BYTES", 1000)
    monkeypatch.setattr(source, "MAX_ARCHIVE_FILES", 3)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    with pytest.raises(DataError, match=cause):
        read_examples(tmp_path / "a.zip")
