"""The report pages in a real browser."""

import pytest

from integration.test_page import browser
from offscope.data.examples import Example
from offscope.data.read import read_examples
from offscope.discovery import discover
from offscope.evaluation import evaluate
from offscope.evaluation.diff import diff
from offscope.reports import write_diff_report, write_discovery_report, write_evaluation_report

__all__ = ["browser"]

MARKUP = "<img src=x onerror=alert(1)> ferns " + "x" * 300


@pytest.mark.parametrize("width", [320, 1100])
def test_the_page_fits_draws_its_charts_and_loads_nothing(browser, detector, bank, tmp_path, width):
    path = tmp_path / "report.html"
    rows = [*read_examples(bank / "test.csv"), Example(MARKUP, MARKUP)]
    write_evaluation_report(evaluate(detector, rows), detector, path)
    page = browser.new_page(viewport={"width": width, "height": 800})
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    page.goto(path.as_uri())
    assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True, True]
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert MARKUP in page.inner_text("main")
    assert urls == [path.as_uri()]


def test_every_change_can_be_read_on_a_phone(browser, detector, bank, tmp_path):
    rows = [*read_examples(bank / "test.csv"), Example(f"what is my balance {MARKUP}", MARKUP)]
    rates = detector.calibrate(false_reject_rate=0.001), detector.calibrate(false_reject_rate=0.6)
    found = diff(*rates, rows)
    write_diff_report(found, tmp_path / "report.html")
    page = browser.new_page(viewport={"width": 320, "height": 800})
    page.goto((tmp_path / "report.html").as_uri())
    for summary in page.locator("summary").all():
        summary.click()
    shown = page.inner_text("main")
    assert len(found.of_kind("broken")) > 20
    assert [change for change in found.changes if change.example.text not in shown] == []
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_every_rejected_message_can_be_read_on_a_phone(browser, detector, bank, tmp_path):
    lines = (bank / "logs.txt").read_text(encoding="utf-8").splitlines() + [MARKUP] * 3
    write_discovery_report(discover(detector, lines), tmp_path / "report.html", "x" * 80 + ".csv")
    page = browser.new_page(viewport={"width": 320, "height": 800})
    page.goto((tmp_path / "report.html").as_uri())
    for summary in page.locator("summary").all():
        summary.click()
    shown, verdicts = page.inner_text("main"), detector.check_many(lines)
    rejected = [line for line, v in zip(lines, verdicts, strict=True) if not (v or v.small_talk)]
    assert MARKUP in rejected
    assert [line for line in rejected if line not in shown] == []
    assert page.evaluate("document.documentElement.scrollWidth") == 320
