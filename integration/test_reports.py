"""The report pages in a real browser."""

import pytest

from integration.test_page import browser
from offscope.data.examples import Example
from offscope.data.read import read_examples
from offscope.evaluation import evaluate
from offscope.reports import write_evaluation_report

__all__ = ["browser"]

MARKUP = "<img src=x onerror=alert(1)> ferns " + "x" * 300


@pytest.mark.parametrize("width", [390, 1100])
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
