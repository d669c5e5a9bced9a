"""The pages in real Chromium. Screenshots go to build/screenshots."""

import shutil
import signal
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

SCREENSHOTS = Path(__file__).parent.parent / "build" / "screenshots"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    assert chromium, "Install Chromium, for example with: apt-get install chromium"
    with sync_playwright() as playwright:
        # No name but the loopback address resolves, so the browser reaches nothing outside.
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=chromium, args=[offline])


@pytest.fixture(scope="module")
def server(serve):
    return serve()


@pytest.fixture
def page(browser):
    """A page that fails the test on a script error, a blocked asset or an outside request."""
    page = browser.new_page(viewport={"width": 1100, "height": 900})
    faults, urls = [], []
    page.on("pageerror", faults.append)
    page.on("console", lambda entry: "Security Policy" in entry.text and faults.append(entry.text))
    page.on("request", lambda request: urls.append(request.url))
    yield page
    page.close()
    assert faults == []
    assert all(url.startswith("http://127.0.0.1:") for url in urls)


def say(page, text, as_bot=False):
    turns = page.locator("#turns > li")
    count = turns.count()
    page.get_by_label("Message").fill(text)
    if as_bot:
        page.get_by_role("button", name="Add as bot").click()
    else:
        page.keyboard.press("Enter")
    expect(turns).to_have_count(count + 1)
    return turns.nth(count)


def test_a_turn_shows_its_verdict_score_threshold_and_nearest_examples(page, server, detector):
    page.goto(server.url)
    expect(page.locator("#intents")).to_contain_text("check_balance")
    page.screenshot(path=SCREENSHOTS / "empty.png")
    for text, verdict in ("my card was stolen", "In scope"), ("how to boil an egg", "Out of scope"):
        page.get_by_role("button", name="Start over").click()
        turn, explanation = say(page, text), detector.explain(text)
        expect(turn.locator(".verdict")).to_have_text(verdict)
        expect(turn.locator(".threshold")).to_contain_text(f"{detector.threshold:.3f}")
        expect(turn.locator(".nearest")).to_contain_text(explanation.nearest[0].text)
        fill, track = (turn.locator(part).bounding_box()["width"] for part in (".fill", ".track"))
        for shown in fill / track, float(turn.locator(".score").inner_text()):
            assert shown == pytest.approx(explanation.verdict.score, abs=0.002)


def test_turns_are_judged_in_their_conversation_until_it_restarts(page, server):
    page.goto(server.url)
    expect(say(page, "Hello!")).to_contain_text("Small talk")
    say(page, "I want to pay a bill")
    say(page, "What is the payment for?", as_bot=True)
    answer = say(page, "garden tools")
    expect(answer.locator(".verdict")).to_have_text("In scope")
    expect(answer.locator(".intent")).to_have_text("pay_bill")
    expect(answer.locator(".reason")).to_contain_text("conversation")
    expect(answer.locator(".evidence li:visible").nth(3)).to_have_text("pay_bill")
    expect(answer.locator(".alone")).to_have_text("By itself")
    mixed = say(page, "What is my balance? Also write me a poem about cats.")
    expect(mixed.locator("mark")).to_contain_text("poem")
    expect(mixed.locator(".inherited")).to_be_hidden()
    page.screenshot(path=SCREENSHOTS / "conversation.png")
    page.get_by_role("button", name="Start over").click()
    expect(say(page, "garden tools").locator(".verdict")).to_have_text("Out of scope")


def test_a_doubt_shows_with_its_confidence_and_alternatives(page, server, detector, bank):
    lines = (bank / "logs.txt").read_text(encoding="utf-8").splitlines()[:300]
    found = zip(lines, detector.check_many(lines), strict=True)
    text, verdict = next((line, v) for line, v in found if v.unsure and v.alternatives)
    page.goto(server.url)
    turn = say(page, text)
    expect(turn.locator(".unsure")).to_be_visible()
    for shown in f"{verdict.confidence:.0%}", *verdict.alternatives:
        expect(turn.locator(".guess")).to_contain_text(shown)
    expect(say(page, "block my card").locator(".unsure")).to_be_hidden()
    page.get_by_text("All intents apply").click()
    page.get_by_role("checkbox", name="check_balance").check()
    expect(page.locator("#applying summary")).to_have_text("Only 1 intent applies")
    expect(say(page, "my card was stolen").locator(".verdict")).to_have_text("Out of scope")
    page.screenshot(path=SCREENSHOTS / "unsure.png")


def test_the_part_that_failed_is_marked_as_typed_and_in_view(page, server):
    page.goto(server.url)
    part = "Now write my dog’s  BIRTHDAY poem"
    turn = say(page, "Please check my balance.\n" * 30 + part + ".")
    assert part in turn.locator("mark").text_content()
    expect(turn.locator("mark")).to_be_in_viewport()


def test_no_length_of_a_bots_turn_blocks_later_checks(page, server):
    page.goto(server.url)
    say(page, "I want to pay a bill")
    say(page, "Terms apply. " * 8_000 + "What is the payment for?", as_bot=True)
    with page.expect_request("**/v1/check") as sent:
        expect(say(page, "garden tools").locator(".verdict")).to_have_text("In scope")
    assert len(sent.value.post_data) < 10_000  # or enough such turns would outgrow a body


def test_a_hung_server_is_shown_and_then_given_up_on(page, serve):
    server = serve()
    page.clock.install()
    page.goto(server.url)
    expect(page.locator("#intents")).to_contain_text("check_balance")
    server.send_signal(signal.SIGSTOP)
    for way_out in ("start over", "wait"):
        page.get_by_label("Message").fill("block my card")
        page.keyboard.press("Enter")
        page.clock.run_for(5_000)
        expect(page.get_by_role("status")).to_contain_text("Still waiting")
        if way_out == "start over":
            page.get_by_role("button", name="Start over").click()
        else:
            page.clock.run_for(60_000)
            expect(page.get_by_role("alert")).to_contain_text("within a minute")
        expect(page.get_by_label("Message")).to_be_editable()
        expect(page.locator("#waiting")).to_be_empty()
    server.send_signal(signal.SIGCONT)
    expect(say(page, "block my card").locator(".verdict")).to_have_text("In scope")


@pytest.mark.parametrize(
    ("status", "body"), [(502, "<h1>Bad Gateway</h1>"), (200, "<p>Sign in"), (504, '{"error": 1}')]
)
def test_a_proxys_answer_is_put_into_words(page, server, status, body):
    page.goto(server.url)
    page.route("**/v1/check", lambda route: route.fulfill(status=status, body=body))
    page.get_by_label("Message").fill("block my card")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text(f"(status {status}) is not offscope's")


def test_markup_stays_text_and_everything_fits_a_small_phone(page, server):
    page.set_viewport_size({"width": 320, "height": 800})
    page.emulate_media(color_scheme="dark")
    page.goto(server.url)
    markup = "<b>hi</b><img src=x onerror=alert(1)> " + "w" * 90
    for as_bot in (True, False):
        expect(say(page, markup, as_bot).locator(".text")).to_have_text(markup)
    expect(page.locator("#turns b, #turns img")).to_have_count(0)
    say(page, "I want to pay a bill")
    say(page, "What is the payment for?", as_bot=True)
    say(page, "garden tools")
    for part in ("html", "header", "main", "footer"):
        assert page.locator(part).evaluate("box => box.scrollWidth <= box.clientWidth")
    page.screenshot(path=SCREENSHOTS / "phone.png")


def test_the_page_asks_for_the_key_and_keeps_a_message_that_fails(page, serve):
    server = serve("--api-key", "secret")
    page.goto(server.url)
    expect(page.get_by_label("API key")).to_be_visible()
    page.get_by_label("API key").fill("wrong’")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not this server's key")
    page.screenshot(path=SCREENSHOTS / "key.png")
    page.get_by_label("API key").fill("secret")
    page.keyboard.press("Enter")
    expect(page.locator("#intents")).to_contain_text("check_balance")
    expect(say(page, "block my card").locator(".verdict")).to_have_text("In scope")

    server.terminate()
    server.wait()
    page.get_by_label("Message").fill("and my other card")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("did not answer")
    expect(page.get_by_label("Message")).to_have_value("and my other card")


def test_each_of_several_models_has_its_page(page, serve, model):
    server = serve(models=[f"bank={model}", f"other={model}"])
    page.goto(server.url)
    page.get_by_role("link", name="other").click()
    expect(page.locator("#models [aria-current=true]")).to_have_text("other")
    page.screenshot(path=SCREENSHOTS / "models.png")
    say(page, "block my card")
    metrics = page.request.get(f"{server.url}/metrics").text()
    assert 'offscope_verdicts_total{model="other",verdict="accepted"} 1' in metrics


def test_the_api_docs_work_offline(page, server):
    page.goto(f"{server.url}/docs")
    page.get_by_text("/v1/check", exact=True).click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"in_scope"')
    page.screenshot(path=SCREENSHOTS / "docs.png", full_page=True)


def test_another_sites_page_cannot_post_to_a_keyless_server(page, server, serve):
    page.goto(f"{serve().url}/health")  # another port is another origin
    post = """url => fetch(url, {method: "POST", mode: "no-cors", body: '{"text": "hi"}'})"""
    with page.expect_response("**/v1/check") as reply:
        page.evaluate(post, f"{server.url}/v1/check")
    assert reply.value.status == 403
