import json
import re
import zipfile
from io import BytesIO
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from offscope import errors
from offscope.data import documents
from offscope.data.documents import files, office, read_documents
from offscope.data.documents.sentences import pack, tidy
from offscope.data.read import read_examples
from offscope.data.text import MAX_PART_LENGTH
from offscope.errors import DataError, OffscopeError

FILLING = "Fill the kettle to the line with cold water."
CLEANING = "Descale it monthly with white vinegar."


def texts(source, notes=None, **options):
    return [passage.text for passage in read_documents(source, notes, **options).passages]


def zipped(members):
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def pdf(*pages, trailer=""):
    """Each "!" around a line makes its type larger."""
    objects = ["<</Type/Catalog/Pages 2 0 R>>", ""]
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    for lines in pages:
        sized = [(10 + 3 * line.count("!"), line.strip("!")) for line in lines]
        ink = f"BT 30 TL 50 750 Td {' '.join(f'/F {n} Tf ({text}) Tj T*' for n, text in sized)} ET"
        objects.append(f"<</Length {len(ink)}>>stream\n{ink}\nendstream")
        objects.append(f"<</Type/Page/Parent 2 0 R/Resources{font}/Contents {len(objects)} 0 R>>")
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects[1] = f"<</Type/Pages/MediaBox[0 0 612 792]/Count {len(pages)}/Kids[{kids}]>>"
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R{trailer}>>\n%%EOF".encode()


def word(*paragraphs):
    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    styles = "".join(
        f'<w:style w:type="paragraph" w:styleId="{name}"><w:name w:val="{name}"/></w:style>'
        for name in {style for style, _ in paragraphs}
    )
    body = "".join(
        f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>'
        for style, text in paragraphs
    )
    return zipped(
        {
            "word/document.xml": f"<w:document {space}><w:body>{body}</w:body></w:document>",
            "word/styles.xml": f"<w:styles {space}>{styles}</w:styles>",
        }
    )


KETTLE = {
    "plain.md": f"# Kettle\n## Filling\n{FILLING}\n\n    rm -rf x\n\n## Cleaning\n{CLEANING}\n",
    "windows.md": f"# Kettle\r\n## Filling\r\n{FILLING}\r\n## Cleaning\r\n{CLEANING}".encode(
        "utf-16"
    ),
    "pasted.md": f"# Kettle\n## Filling\n{FILLING}\n## Cleaning\n{CLEANING}".replace(" ", "\xa0"),
    "myst.md": "---\ntitle: Kettle\nlayout: wide\n---\n(target)=\n## Filling\n````{note}\n"
    ":class: tip\nFill the {term}`kettle <pot>` to the line with cold water.\n```sh\nls\n```\n"
    "````\n```{toctree}\nother\n```\n% a comment\n## Cleaning\n```{eval-rst}\n.. tip::\n\n"
    f"   {CLEANING}\n```\n- {{doc}}`elsewhere`\n",
    "site.mdx": "import Tabs from '@theme/Tabs';\n\n# Kettle\n## Filling {#fill}\n<Tabs>\n"
    f'    <TabItem value="a" style={{1}}>\n\n        {FILLING}\n\n    </TabItem>\n</Tabs>\n\n'
    f"## Cleaning\n:::tip\n{CLEANING}\n:::\n![a photo](a.png)",
    "mkdocs.md": f'# Kettle\n## Filling\n!!! note "Tip"\n\n    {FILLING}\n\n'
    f"<h2>Cleaning</h2>\n<div><p>{CLEANING}</p><script>track()</script></div>\n",
    "sphinx.rst": ".. _top:\n\nKettle\n======\n\n.. include:: /etc/passwd\n\nFilling\n-------\n\n"
    ".. tab-set::\n   :sync: a\n\n   Fill the :ref:`kettle <pot>` to the line with *cold* water.\n"
    "\n   .. code-block:: sh\n\n      ls\n\nCleaning\n--------\n\n.. raw:: html\n\n   <p>Raw.</p>"
    f"\n\n.. note:: {CLEANING}\n\n.. a comment\n\n* :doc:`elsewhere`\n",
    "page.html": "<!doctype html><title>Shop</title><style>p{}</style><nav>Home</nav><h1>Kettle"
    f'<a class="headerlink">#</a></h1><h2>Filling</h2><p>{FILLING}<pre>ls</pre><h2>Cleaning</h2>'
    '<div>Descale it <b>month</b>ly with\n white&nbsp;vinegar.</div><div class="sidebar">Offers'
    '</div><ul><li><a href="/a">Toasters</a></ul><footer>Jobs</footer>'
    '<p>Now go on to <a rel="next" href="/b">Toast</a>',
    "notes.txt": f"Kettle\n\nFilling\n\n{FILLING}\n\nboil --watts=2000 -v\n\nCleaning\n{CLEANING}",
    "manual.pdf": pdf(
        ["Shop manual", "Kettle", "Filling", "Fill the kettle to the", FILLING[23:], "Page 1"],
        ["Shop manual", "Cleaning", CLEANING, "Page 2"],
    ),
    "typeset.pdf": pdf(
        ["!!Kettle", "!Filling", "Fill the ket-", FILLING[12:], "!Cleaning", CLEANING]
    ),
    "manual.docx": word(
        ("Title", "Kettle"),
        ("toc 1", "Filling 1"),
        ("heading 1", "Filling"),
        ("Normal", FILLING),
        ("heading 1", "Cleaning"),
        ("Normal", CLEANING),
    ),
}


@pytest.mark.parametrize("name", KETTLE)
def test_every_format_gives_the_same_passages(put, name):
    assert read_documents(put(name, KETTLE[name])).passages == [
        documents.Passage(FILLING, "Filling", name, "Kettle > Filling", "prose"),
        documents.Passage(CLEANING, "Cleaning", name, "Kettle > Cleaning", "prose"),
    ]


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("a.md", "| Plan | Price |\n|---|---|\n| Basic | five euros |"),
        (
            "a.rst",
            "===== ==========\nPlan  Price\n===== ==========\nBasic five euros\n===== ==========",
        ),
        ("a.rst", "+---+---+\n| Plan | Price |\n+---+---+\n| Basic | five euros |\n+---+---+"),
        ("a.rst", ".. list-table::\n\n   * - Plan\n     - Price\n   * - Basic\n     - five euros"),
    ],
)
def test_tables_are_read_even_when_out_of_line(put, name, table):
    [text] = texts(put(name, table))
    assert re.findall(r"\w+", text) == ["Plan", "Price", "Basic", "five", "euros"]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(["ab ", "Cd. ", "水を", "。", "x" * 450, ", ", "?"]))))
def test_cutting_loses_nothing_and_keeps_the_limit(pieces):
    paragraphs = [text for parts in pieces if (text := tidy("".join(parts)))]
    runs = pack(paragraphs, 8)
    assert all(0 < len(run) <= MAX_PART_LENGTH for run in runs)
    assert re.sub("[ ;]", "", "".join(runs)) == "".join(paragraphs).replace(" ", "")


@pytest.mark.parametrize(
    "sentence", ["Step {} needs Dr. Oetker's flour, e.g. rye. ", "手順{}では小麦粉を使います。"]
)
def test_passages_end_with_sentences_and_have_about_the_words_asked(put, sentence):
    path = put("a.md", "".join(map(sentence.format, range(60))))
    for words, count in [(16, 30), (48, 10)]:
        found = texts(path, words=words)
        assert abs(len(found) - count) <= count / 5
        assert all(text.endswith(sentence.strip()[-4:]) for text in found)


def site(count=6):
    return {
        f"guide/{number}.md": f"# {'Setup' if number < 2 else f'Part {number}'}\n\nJoin our "
        f"newsletter today.\n\n## Usage\n\nLever {number} lifts the lid.\n\n## More\n\n"
        f"- Fix a leak (#12{number})\n- [Next page](next.md)\n\n© 2024 Shop. All rights reserved."
        for number in range(count)
    }


def test_pages_are_the_topics_of_a_site_and_its_clutter_is_left_out(put, tmp_path):
    extras = {
        "LICENSE": "Anyone may copy this.",
        "CHANGELOG.md": "Mended the spout.",
        "license.md": "# Out of scope\n\nA licence key covers two kettles.",
        "logo.png": "x",
        "node_modules/a/README.md": "Pads strings.",
        ".git/a.md": "Hidden.",
        "build/html/a.html": "<p>Built.</p>",
        "guide/build/steps.md": "Screw on the handle.",
    }
    for name, text in (site() | extras).items():
        put(f"docs/{name}", text)
    (tmp_path / "docs/link.md").symlink_to(put("secret.md", "Private."))
    notes = []
    found = read_documents(tmp_path / "docs", notes)
    assert [(p.topic, p.text) for p in found.passages] == [
        ("Setup (guide/0.md)", "Lever 0 lifts the lid."),
        ("Setup (guide/1.md)", "Lever 1 lifts the lid."),
        *((f"Part {number}", f"Lever {number} lifts the lid.") for number in range(2, 6)),
        ("steps", "Screw on the handle."),
        ("Out of scope (license.md)", "A licence key covers two kettles."),
    ]
    said = " ".join(notes)
    for words in ("1 file of images", "CHANGELOG.md, LICENSE", "link.md", "build/html/a.html"):
        assert words in said
    assert "logo" not in said
    archive = put("docs.zip", zipped(dict(reversed((site() | extras).items()))))
    assert read_documents(archive) == found


def test_copies_of_a_page_are_read_once(put, tmp_path):
    for version in "123":
        put(f"v{version}/kettle.md", KETTLE["plain.md"])
    assert texts(tmp_path) == [FILLING, CLEANING]


def test_the_order_of_sources_does_not_matter(put):
    paths = [put("a/index.md", FILLING).parent, put("b/index.md", CLEANING).parent]
    found = read_documents(paths)
    assert [passage.source for passage in found.passages] == ["a/index.md", "b/index.md"]
    assert read_documents([str(paths[1]), paths[0], paths[0] / "index.md"]) == found


ENCRYPTED = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>/ID[(a)(a)]"
UNREADABLE = {
    "scan.pdf": (pdf([]), "no text"),
    "locked.pdf": (pdf(["Secret."], trailer=ENCRYPTED), "password"),
    "broken.pdf": (b"%PDF-1.4 and no more", "damaged"),
    "broken.docx": (zipped({"a": "b"}), "damaged"),
    "slides.pptx": (b"x", "type that is not read"),
    "inner.zip": (zipped({"a.md": "Inside."}), "Unpack"),
    "latin.md": ("Un café".encode("cp1252"), "UTF-8"),
    "prices.csv": ("item,price\nkettle,5", "question and answer"),
    "broken.json": ("{", "not valid JSON"),
    "deep.html": ("<div>" * 3000 + "Deep.", "nested"),
    "deep.json": ("[" * 60 + "]" * 60, "nested"),
    "code.md": ("```\nls\n```", "no prose"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_a_file_that_cannot_be_read_is_named_with_its_cause(put, tmp_path, name):
    content, cause = UNREADABLE[name]
    put(name, content)
    with pytest.raises(DataError, match="no prose to learn from") as alone:
        read_documents(tmp_path)
    put("good.md", FILLING)
    notes = []
    assert texts(tmp_path, notes) == [FILLING]
    [note] = notes
    assert name in note
    assert cause in note
    assert note in str(alone.value)
    assert str(tmp_path) not in note


def test_a_missing_parser_gives_the_install_command(put, monkeypatch):
    monkeypatch.setattr(errors, "find_spec", lambda name: None)
    with pytest.raises(OffscopeError, match=r'pip install "\.\[docs\]"'):
        read_documents(put("a.pdf", KETTLE["manual.pdf"]))


@pytest.mark.parametrize(
    ("module", "limit", "name"),
    [
        (documents, "MAX_PROSE_LENGTH", "plain.md"),
        (files, "MAX_TEXT_LENGTH", "plain.md"),
        (files, "MAX_ARCHIVE_FILES", "plain.md"),
        (office, "MAX_PDF_PAGES", "manual.pdf"),
        (office, "MAX_WORD_BYTES", "manual.docx"),
    ],
)
def test_limits_are_named(put, monkeypatch, module, limit, name):
    monkeypatch.setattr(module, limit, 0)
    with pytest.raises(DataError, match=r"limit (of|is) 0"):
        read_documents(put(name, KETTLE[name]))


def workbook(*rows):
    book, buffer = Workbook(), BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(buffer)
    return buffer.getvalue()


ASKED = "How do I descale it?"
ENTRY = {"question": ASKED, "answer": CLEANING}
FAQS = {
    "a.csv": (f"Question,Answer\n{ASKED},{CLEANING}", ASKED),
    "b.csv": (f"Our FAQ;;\n\nTema;Pregunta;Respuesta\nCare;{ASKED};<p>{CLEANING}</p>", "Care"),
    "wrapped.csv": (f'question,answer\n"How do I\ndescale it?",{CLEANING}', ASKED),
    "headless.tsv": (f"{ASKED}\t{CLEANING}", ASKED),
    "excel.txt": (f"Q\tA\n{ASKED}\t{CLEANING}", ASKED),
    "a.xlsx": (workbook(["id", "Customer question", "Reply"], [1, ASKED, CLEANING]), ASKED),
    "a.jsonl": (json.dumps(ENTRY | {"category": "Care"}), "Care"),
    "wrapped.json": ({"faqs": [ENTRY]}, ASKED),
    "pairs.json": ({ASKED: CLEANING}, ASKED),
    "groups.json": ([{"title": "Care", "description": "", "items": [ENTRY]}], "Care"),
    "a.yaml": (f"Care:\n- q: {ASKED}\n  a: {CLEANING}", "Care"),
    "labels.txt": (f"Q: {ASKED}\nA: {CLEANING}", None),
    "bold.md": (f"**{ASKED}**\n{CLEANING}", None),
    "folded.html": (f"<details><summary>{ASKED}</summary>{CLEANING}</details>", None),
}


@pytest.mark.parametrize("name", FAQS)
def test_an_faq_gives_its_questions_and_answers(put, name):
    content, topic = FAQS[name]
    passages = read_documents(put(name, content)).passages
    assert [(p.kind, p.text) for p in passages] == [("question", ASKED), ("prose", CLEANING)]
    assert {passage.topic for passage in passages} == {topic or ASKED}


DEGREES = {"type": "integer", "description": "How hot."}
SCHEMA = {"properties": {"degrees": DEGREES, "tea_kind": {"enum": ["green_tea", "black"]}}}
TOOL = {"name": "boilWater", "description": "Heats the kettle."}
BODY = {"$ref": "#/definitions/Boil"}
OPERATION = {"operationId": "boilWater", "summary": "Heats the kettle."}
LOOP = {"properties": SCHEMA["properties"] | {"again": BODY, "_": {"$ref": "other.json#/a"}}}
TOOLS = {
    "chat": [{"type": "function", "function": TOOL | {"parameters": SCHEMA}}],
    "responses": [TOOL | {"type": "function", "parameters": SCHEMA}, {"type": "web_search"}],
    "anthropic": [TOOL | {"input_schema": SCHEMA}],
    "mcp": {"jsonrpc": "2.0", "result": {"tools": [TOOL | {"inputSchema": SCHEMA}]}},
    "openapi 2": {
        "swagger": "2.0",
        "paths": {"/a": {"post": OPERATION | {"parameters": [{"in": "body", "schema": BODY}]}}},
        "definitions": {"Boil": LOOP},
    },
    "openapi 3": {
        "openapi": "3.1.0",
        "paths": {"/a": {"put": OPERATION | {"requestBody": {"content": {"*": {"schema": BODY}}}}}},
        "definitions": {"Boil": LOOP},
    },
}


@pytest.mark.parametrize("name", TOOLS)
def test_tools_are_read_from_json_yaml_and_memory(put, name):
    for source in (put("t.json", TOOLS[name]), put("t.yaml", TOOLS[name]), TOOLS[name]):
        [passage] = read_documents(source).passages
        assert (passage.topic, passage.kind) == ("boilWater", "tool")
        assert passage.text == "Boil water. Heats the kettle. How hot. tea kind; green tea, black"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("You are a bot for kettles. " * 20, "'system': prompt"),
        ("", "no file or folder"),
        (7, "not int"),
        ([{"colour": "red"}], "no tool definitions"),
        ([], "no prose"),
    ],
)
def test_other_arguments_are_refused(source, message):
    with pytest.raises(DataError, match=message):
        read_documents(source)


def test_the_sample_handbook_is_read_whole():
    folder, notes = Path(__file__).parents[2] / "examples/handbook", []
    found = read_documents(folder / "docs", notes)
    assert {p.source for p in found.passages} == {path.name for path in folder.glob("docs/*")}
    assert {p.kind for p in found.passages} == {"prose", "question", "tool", "prompt"}
    assert "politics" in [passage.text for passage in found.ruled_out]
    asked = {example.text for example in read_examples(folder / "questions.txt")}
    assert asked.isdisjoint(example.text for example in read_examples(folder / "test.csv"))
