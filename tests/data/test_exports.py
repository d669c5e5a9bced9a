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
MARKDOWN = """\
<!-- ## intent:old
- gone -->
## intent: Pay
* pay [it](bill) <!-- a remark -->

## regex:zip
- [0-9]{5}

##intent:out_of_scope
+ tell a joke
"""


def phrase(*parts):
    return {"parts": [p if isinstance(p, dict) else {"text": p} for p in parts], "repeatCount": 1}


def lex_v1(resource):
    return {"metadata": {"schemaVersion": "1.0", "importType": "LEX"}, "resource": resource}


def action(number, title):
    condition = {"intent": f"action_{number}_intent_9"}
    return {"action": f"action_{number}", "title": title, "condition": condition}


IT = {"text": "it", "parameterId": "bill"}
CARDS = [{"name": "Cards", "enumerationValues": [{"value": "visa"}, {"value": "amex"}]}]
PAY_V1 = {
    "name": "Pay",
    "sampleUtterances": ["pay {Card}", "{Card}"],
    "slots": [{"name": "Card", "slotType": "Cards", "sampleUtterances": ["it is {Card}"]}],
}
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
    "rasa markdown": (
        {
            "config.yml": "language: en",
            "requirements.txt": "rasa\nrequests",
            "data/nlu.md": MARKDOWN,
            "data/stories.md": "## pay\n* Pay\n  - utter_paid",
            "tests/nlu.md": MARKDOWN,
        },
        PAY_AND_JOKE,
    ),
    "rasa markdown alone": ({"nlu.md": MARKDOWN.replace("\n", "\r\n")}, PAY_AND_JOKE),
    "rasa outside data": (
        {"domain.yml": "intents: []", "nlu.md": MARKDOWN, "tests/nlu.md": MARKDOWN},
        PAY_AND_JOKE,
    ),
    "rasa files joined": (
        {"nlu.yml": "".join(f"version: '3'\nnlu:\n- intent: {i}\n  examples: [x]\n" for i in "ab")},
        [("x", "a"), ("x", "b")],
    ),
    "rasa escapes": (
        {"nlu.yml": 'nlu:\n- intent: a\n  examples: ["caf\\u00e9 \\ud83d\\udcb3 \\u0022"]'},
        [('café 💳 "', "a")],
    ),
    "dialogflow cx": (
        {
            "agent.json": {"displayName": "Bank"},
            "entityTypes/bill/entities/en.json": {"entities": [{"value": "gas"}]},
            "flows/Start/Start.json": {"displayName": "Start", "transitionRoutes": []},
            "intents/a%2Fb/trainingPhrases/en.json": {"trainingPhrases": [phrase("fees")]},
            "intents/log in/log in.json": {"name": "1f", "displayName": "Pay"},
            "intents/log in/trainingPhrases/en.json": {"trainingPhrases": [phrase("pay ", IT)]},
            "intents/z/z.json": {"displayName": "Nothing", "isFallback": True},
            "intents/z/trainingPhrases/en.json": {"trainingPhrases": [phrase("tell a joke")]},
        },
        [("fees", "a/b"), *PAY_AND_JOKE],
    ),
    "dialogflow cx intents": (
        {"a.json": {"intents": [{"displayName": "Pay", "trainingPhrases": [phrase("pay ", IT)]}]}},
        PAY_AND_JOKE[:1],
    ),
    "dialogflow cx csv": (
        {
            "a.csv": "Intent Display Name,Language,Phrase\nPay,en,pay (now)\n"
            ',,"pay (it)[@sys.any, bill]"\nDefault Negative Intent,en,tell a joke\n'
        },
        [("pay (now)", "Pay"), *PAY_AND_JOKE],
    ),
    "lex v1": (
        {"Bank_Export.json": lex_v1({"name": "Bank", "intents": [PAY_V1], "slotTypes": CARDS})},
        [("pay visa", "Pay"), ("amex", "Pay")],
    ),
    "lex v1 intent": (
        {"Pay_Export.json": lex_v1(PAY_V1 | {"slotTypes": CARDS})},
        [("pay visa", "Pay"), ("amex", "Pay")],
    ),
    "watson actions": (
        {
            "skill.json": {
                "workspace": {
                    "actions": [action(1, "Pay a bill"), action(2, "Fees"), action(3, "Fees")],
                    "entities": [{"entity": "card"}],
                    "intents": [
                        {"intent": f"action_{n}_intent_9", "examples": [{"text": text}]}
                        for n, text in enumerate(["pay @card @home", "fees", "costs"], 1)
                    ],
                }
            }
        },
        [
            ("pay {card} @home", "Pay a bill"),
            ("fees", "Fees (action_2)"),
            ("costs", "Fees (action_3)"),
        ],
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
        [("pay Ann's bill", "pay/bill"), ("pay {payee}", "pay/bill"), ("tell a joke", None)],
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
        [("pay visa by {DueDate}", "Pay"), ("amex", "Pay")],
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


def luis(text, *spans, intent="Pay"):
    entities = [{"startPos": start, "endPos": end} for start, end in spans]
    return {"text": text, "intent": intent, "entities": entities}


VISA = {"text": "visa", "meta": "@card"}
ANSWERS = {  # each export holds the request "pay visa", and then only answers
    "rasa.md": "## intent:a\n- pay [visa](c)\n- [visa](c), [5](n)!\n## intent:affirm\n- sure",
    "rasa.json": {
        "rasa_nlu_data": {
            "common_examples": [
                {"text": text, "intent": "a", "entities": [{"start": start, "end": start + 4}]}
                for text, start in [("pay visa", 4), ("visa", 0)]
            ]
        }
    },
    "es.json": {
        "name": "a",
        "userSays": [
            {"data": [{"text": "pay ", "meta": "@sys.ignore"}, VISA]},
            {"data": [VISA]},
            says("@sys.any:card", isTemplate=True),
        ],
    },
    "cx.json": {
        "intents": [
            {"displayName": "a", "trainingPhrases": [phrase("pay visa"), phrase(IT)]},
            {
                "displayName": "b",
                "labels": [{"key": "sys-contextual"}],
                "trainingPhrases": [phrase("sure")],
            },
        ]
    },
    "luis.json": {
        "utterances": [
            luis("pay visa", (0, 7), (4, 7)),
            luis("visa 12", (0, 3), (5, 6)),
            luis("sure", intent="Utilities.Confirm"),
        ]
    },
    "clu.json": {
        "utterances": [
            {"text": text, "intent": "a", "entities": [{"offset": start, "length": 4}]}
            for text, start in [("pay visa", 4), ("visa", 0)]
        ]
    },
    "lex.json": lex_v1(
        {"intents": [PAY_V1, lex("b", "and a car", inputContexts=["paid"])], "slotTypes": CARDS}
    ),
    "watson.json": {
        "intents": [
            {
                "intent": "a",
                "examples": ["pay visa", {"text": "visa", "mentions": [{"location": [0, 4]}]}],
            }
        ]
    },
}


@pytest.mark.parametrize("name", ANSWERS)
def test_examples_that_only_answer_the_bot_are_marked(put, name):
    request, *answers = read_examples(put(name, ANSWERS[name]))
    assert (request.text, request.answers) == ("pay visa", False)
    assert {example.answers for example in answers} == {True}


def test_an_intent_behind_an_input_context_only_answers(put):
    intent = {"name": "a - more", "contexts": ["a-followup"], "userSays": [says("and a car")]}
    assert read_examples(put("a.json", intent))[0].answers


@pytest.mark.parametrize(
    ("name", "content", "note"),
    [
        ("a.yml", "nlu:\n- intent: a\n  examples: |\n    - b\n    c", "'-' in front: a.yml:5."),
        ("a.yml", "nlu:\n- stray\n- intent: a\n  examples: [b]", "lack of a key: a.yml:2."),
        ("a.md", "<!--\n-->\n## intent:a\n- b\nc", "'-' in front: a.md:5."),
        (
            "a.json",
            {"rasa_nlu_data": {"common_examples": [{"text": "b", "intent": "a"}, {"text": "c"}]}},
            "with no intent: a.json:2.",
        ),
    ],
)
def test_what_rasa_skips_is_skipped_aloud(put, pairs, name, content, note):
    notes = []
    assert pairs(put(name, content), notes=notes) == [("b", "a")]
    assert [said.endswith(note) for said in notes] == [True]


def test_sub_intents_are_merged_aloud_or_kept_apart(put, pairs):
    path, notes = put("nlu.yml", NLU), []
    assert pairs(path, notes=notes)[2][1] == "faq"
    assert "sub-intents of faq," in notes[0]
    assert [intent for _, intent in pairs(path, sub_intents=True)[2:]] == ["faq/hours", None]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"config.yml": "language: en", "data/lookup.txt": "visa"}, "bot's project"),
        ({"agent.json": {}, "package.json": {"version": ["1"]}}, "bot's project"),
        ({"bot.py": "", "requirements.txt": "requests"}, "Name the files"),
        ({"train.yml": NLU, "test.yml": NLU}, "Name the files"),
    ],
)
def test_stray_files_and_test_rows_never_become_examples(put, tmp_path, files, cause):
    for name, content in files.items():
        put(name, content)
    with pytest.raises(DataError, match=cause):
        read_examples(tmp_path)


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
        ("nlu.yml", "nlu:\n- intent: a\n  intent: b", "'intent' is given twice"),
        ("notes.md", "# Notes\n- pay", "no examples under '## intent:'"),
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
