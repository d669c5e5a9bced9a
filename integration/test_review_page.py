"""`offscope review` in real Chromium. Screenshots go to build/screenshots."""

import json
import re
import signal
import subprocess
import sysconfig
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect

from integration.test_page import SCREENSHOTS, browser, page
from offscope import Detector
from offscope.data.read import read_examples

__all__ = ["browser", "page"]

MARKUP = "<b>pay</b><img src=x onerror=alert(1)> card 4111 1111 1111 1111 of Quillon " + "w" * 90


@pytest.fixture
def review(model, tmp_path):
    """Start the command on some traffic, and give the process, with its `url`."""
    with ExitStack() as processes:

        def start(traffic):
            program = Path(sysconfig.get_path("scripts"), "offscope")
            command = [program, "review", model, traffic, "-o", "new"]
            process = subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True)
            processes.enter_context(process)
            processes.callback(process.kill)
            process.url = next(
                m[0] for line in process.stdout if (m := re.search(r"http\S+", line))
            )
            return process

        yield start


def rows(folder):
    examples = read_examples(folder / "new-answers.csv", need_in_scope=False)
    return [(example.text, example.intent or "oos") for example in examples]


def press(page, key, answers):
    """Press a key, see the count of answers, and give the question that was on show."""
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")
    asked = page.locator("#message").text_content()
    page.keyboard.press(key)
    expect(page.locator("#count")).to_have_text(re.compile(f"^{answers} answer"))
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")
    return asked


def test_a_whole_review_by_keyboard_outlives_a_kill(page, review, bank, tmp_path):
    process = review(bank / "logs.txt")
    page.goto(process.url)
    expect(page.locator("#count")).to_have_text("0 answers")
    suggested = page.locator("#best bdi").text_content()
    expected = [(press(page, "Enter", 1), suggested), (press(page, "o", 2), "oos")]
    suggested = page.locator("#others bdi").first.text_content()
    expected.append((press(page, "2", 3), suggested))

    page.keyboard.press("/")
    page.keyboard.type("card")
    page.keyboard.press("ArrowDown")
    page.screenshot(path=SCREENSHOTS / "review-search.png")
    expected.append((press(page, "Enter", 4), "card_delivery"))
    page.keyboard.press("n")
    page.keyboard.type("card")
    expected.append((press(page, "Enter", 5), "card"))
    assert rows(tmp_path) == expected
    press(page, "u", 4)
    expect(page.locator("#message")).to_have_text(expected.pop()[0])
    skipped = press(page, "s", 4)
    expect(page.locator("#message")).not_to_have_text(skipped)

    waiting = page.locator("#message").text_content()
    process.kill()
    process.wait()
    page.keyboard.press("o")
    expect(page.get_by_role("alert")).to_contain_text("earlier answers are kept")
    process = review(bank / "logs.txt")
    page.goto(process.url)
    expect(page.locator("#message")).to_have_text(waiting)
    assert rows(tmp_path) == expected

    page.keyboard.press("g")
    expect(page.locator("#about")).to_contain_text("lines about")
    if "mortgage" not in page.locator("#about").text_content():  # two groups are about as large
        page.keyboard.press("ArrowRight")
    expect(page.locator("#about")).to_contain_text("mortgage")
    page.keyboard.press("3")
    expect(page.locator("#members input").nth(2)).not_to_be_checked()
    page.screenshot(path=SCREENSHOTS / "review-group.png")
    count = 4 + page.locator("#members input:checked").count()
    page.keyboard.press("Enter")
    page.keyboard.type("mortgage")
    press(page, "Enter", count)
    expect(page.locator("#groups h2")).to_contain_text("Group 2")
    page.keyboard.press("Escape")
    expect(page.locator("#saved")).to_contain_text(f"{count} answers", timeout=120_000)
    expect(page.locator("#errors")).to_contain_text(re.compile(r"\d% to .*before"))
    page.get_by_text("Now accepted").click()
    expect(page.locator("details[open]")).to_contain_text("mortgage")
    page.screenshot(path=SCREENSHOTS / "review.png")

    press(page, "o", count + 1)
    page.keyboard.press("f")
    expect(page.locator("#finished")).to_contain_text("Saved to new", timeout=120_000)
    assert process.wait(60) == 0
    saved = Detector.load(tmp_path / "new")
    assert saved.check("I would like a mortgage").intent == "mortgage"
    assert set(rows(tmp_path)) <= {(e.text, e.intent or "oos") for e in saved.examples}


def test_on_a_phone_markup_stays_text_and_details_are_taken_out(page, review, tmp_path):
    history = ["I need <i>help</i>", {"role": "assistant", "content": "What can I do for you?"}]
    traffic = tmp_path / "traffic.jsonl"
    traffic.write_text(f"{json.dumps({'text': MARKUP, 'history': history})}\n" * 3)
    process = review(traffic)
    page.set_viewport_size({"width": 320, "height": 800})
    page.emulate_media(color_scheme="dark")
    page.goto(process.url)
    expect(page.locator("#message")).to_have_text(MARKUP)
    expect(page.locator("#history li")).to_have_text([history[0], history[1]["content"]])
    expect(page.locator("#reach")).to_contain_text("Sent 3 times")
    expect(page.locator("#kept")).to_contain_text("card 0000 0000 0000 0000")
    expect(page.locator("#work b, #work i, #work img")).to_have_count(0)
    for part in ("html", "header", "main"):
        assert page.locator(part).evaluate("box => box.scrollWidth <= box.clientWidth")
    page.screenshot(path=SCREENSHOTS / "review-phone.png")

    page.get_by_role("button", name="Edit text").click()
    page.get_by_label("Text to keep").fill("pay card 5500 0000 1111 2222")
    page.get_by_label("Text to keep").press("Enter")
    expect(page.locator("#kept")).to_contain_text("pay card 0000 0000 0000 0000")
    page.get_by_role("button", name="Out of scope").click()
    expect(page.locator("#last")).to_contain_text("Out of scope: pay card 0000 0000 0000 0000")
    expect(page.locator("#empty")).to_be_visible()
    assert rows(tmp_path) == [("pay card 0000 0000 0000 0000", "oos")]
    process.send_signal(signal.SIGTERM)
    assert process.wait(120) == 0
    assert not Detector.load(tmp_path / "new").check("pay card 0000 0000 0000 0000")


def test_another_sites_page_cannot_answer(page, review, serve, tmp_path):
    (tmp_path / "traffic.txt").write_text("book me a flight\n")
    process = review(tmp_path / "traffic.txt")
    page.goto(f"{serve().url}/health")  # another port is another origin
    post = (
        """([url, body]) => fetch(url, {method: "POST", mode: "no-cors", body}).catch(() => {})"""
    )
    body = json.dumps({"texts": ["book me a flight"], "intent": "fees"})
    page.evaluate(post, [f"{process.url}/answer", body])
    assert not (tmp_path / "new-answers.csv").exists()
    page.goto(process.url)
    page.evaluate(post, [f"{process.url}/answer", body])
    assert rows(tmp_path) == [("book me a flight", "fees")]
