import json
import re
from html import escape

import pytest

from offscope.data.examples import Example
from offscope.discovery import Discovery, Group, Message
from offscope.evaluation import evaluate
from offscope.reports import write_discovery_report, write_evaluation_report

MARKUP = "<b>hi</b> {{ 7 * 7 }} <script>x()</script>"


def test_the_evaluation_page_holds_the_figures_and_needs_no_other_file(
    offscope, model, bank, tmp_path
):
    path = tmp_path / "report.html"
    done = offscope("evaluate", model, bank / "test.csv", "--json", "--report", path)
    found, page = json.loads(done.stdout), path.read_text()
    for name in ("auroc", "oos_recall", "false_reject_rate", "eer"):
        assert f"{found[name]:.1%}" in page
    assert "0.05 (in use)" in page
    assert "rate set to 5%" in page
    assert all(row["intent"] in page for row in found["intents"])
    assert re.findall(r'(?:src|href)="(\w+)', page) == ["data", "data"]


def test_a_mistake_is_shown_as_text_with_its_nearest_example(detector, tmp_path):
    rows = [Example(f"ferns and \ud800 soil {MARKUP}", MARKUP), Example("block my card now", None)]
    write_evaluation_report(evaluate(detector, rows), detector, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert f"soil {escape(MARKUP)}" in page
    assert "<script" not in page
    assert detector.explain("block my card now").nearest[0].text in page.replace("&#39;", "'")


def test_wrong_intents_untested_intents_and_mistakes_not_shown_are_told(detector, tmp_path):
    ferns = [Example(f"{number} ferns need better soil", "fees") for number in range(13)]
    rows = [*ferns, Example("my card was stolen", "fees"), Example("what is my balance", None)]
    write_evaluation_report(evaluate(detector, rows), detector, tmp_path / "report.html")
    text = " ".join(re.sub("<[^>]*>", " ", (tmp_path / "report.html").read_text()).split())
    assert "3 more of these 13 not shown" in text
    assert "my card was stolen labelled fees taken for lost_or_stolen_card" in text
    assert "14 of the model&#39;s 15 intents" in text
    untested = text.partition("Intents that were not tested")[2].partition("All figures")[0]
    assert [intent for intent in detector.intents if f" {intent} " not in untested] == ["fees"]
    assert "check_balance 25 1" in untested


@pytest.mark.parametrize("intent", ["check_balance", None])
def test_one_kind_of_row_gives_a_page_without_a_roc_curve(detector, tmp_path, intent):
    found = evaluate(detector, [Example("what is my balance", intent)])
    write_evaluation_report(found, detector, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "Histograms" in page
    assert "ROC" not in page


def test_the_discovery_page_lists_every_message_as_text(tmp_path):
    messages = [Message(MARKUP, 1193), *(Message(f"loan {n} " * 99, 1) for n in range(7))]
    group = Group(1200, ["mortgage"], [MARKUP], "fees", messages)
    others = {kind: [Message(f"one of {kind}", 1)] for kind in ("leftovers", "near_misses")}
    found = Discovery(5000, 1500, [group], [{"text": MARKUP}], **others)
    write_discovery_report(found, tmp_path / "d", "my list.csv")
    page = (tmp_path / "d").read_text()
    assert all(part in page for part in ("mortgage", "1,200 messages", "× 1,193", "30.0%"))
    assert all(escape(m.text) in page for m in messages + found.leftovers + found.near_misses)
    assert "<script" not in page
    assert "offscope train DATA &#39;my list.csv&#39; -o NEW" in page


def test_empty_logs_give_a_page(tmp_path):
    write_discovery_report(Discovery(messages=0, rejected=0, groups=[]), tmp_path / "d")
    assert "rejects 0 of 0" in (tmp_path / "d").read_text()


@pytest.mark.parametrize("name", ["test.csv", "other.csv"])
def test_a_report_never_replaces_data(offscope, model, tmp_path, name):
    for file in ("test.csv", "other.csv"):
        (tmp_path / file).write_text("text,intent\nmy balance,check_balance\n")
    done = offscope("evaluate", model, tmp_path / "test.csv", "--report", tmp_path / name)
    assert done.returncode == 2
    assert (tmp_path / name).read_text().startswith("text,intent")
