"""Several models in one server, and taking up a new one."""

import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import httpx
import pytest

from offscope import Detector
from offscope.server.app import GUARDRAIL_PATH
from offscope.server.models import ID_HEADER, Models
from offscope.server.reloading import Reloader
from offscope.storage.folder import MANIFEST

CARD, PIZZA = "block my card", "order a large pizza"


@pytest.fixture(scope="module")
def shop():
    orders = [
        f"order a {size} {dish}" for size in ("large", "small") for dish in ("pizza", "salad")
    ]
    hours = [
        f"when do you {verb} {day}" for verb in ("open", "close") for day in ("today", "daily")
    ]
    return Detector.train({"order": orders, "hours": hours}, method="topics")


@pytest.fixture(scope="module")
def both(connect, detector, shop, mock):
    models = Models({"bank": detector, "docs": shop})  # /docs is also the server's own
    return connect(models, upstream=mock.url, refusals={"docs": "Food only."})


def test_a_request_names_its_model_in_the_body_or_the_path(both, detector, shop):
    for name, own, text in ("bank", detector, CARD), ("docs", shop, PIZZA):
        for reply in (
            both.check(text, model=name),
            both.post(f"/{name}/v1/check", json={"text": text}),
        ):
            assert reply.json()["intent"] == own.check(text).intent
            assert reply.json()["model_id"] == reply.headers[ID_HEADER] == own.id
        for path in f"/{name}/v1/model", f"/v1/model?model={name}":
            assert both.get(path).json().items() >= {"id": own.id, "name": name}.items()
        assert both.metric("model_info", model=name, id=own.id) == 1
        assert both.metric("intents_total", model=name, intent=own.check(text).intent) == 2


def test_one_batch_may_ask_several(both, detector, shop):
    messages = [{"text": "hi"}, {"text": "hi", "model": "docs"}, {"text": "hi"}]
    reply = both.post("/v1/check/batch", json={"model": "bank", "messages": messages})
    assert [v["model_id"] for v in reply.json()["verdicts"]] == [detector.id, shop.id, detector.id]


def test_a_missing_or_wrong_name_is_never_guessed(both, client, upstream):
    for reply, status in [
        (both.check(CARD), 422),
        (both.get("/v1/model"), 422),
        (both.check(CARD, model="bnak"), 404),
        (both.post("/bnak/v1/check", json={"text": CARD}), 404),
        (both.get("/bnak/v1/models"), 404),
        (both.post("/v1/responses", json={"model": "bank", "input": CARD}), 400),
    ]:
        assert (reply.status_code, "bank, docs" in reply.text) == (status, True)
    assert both.post("/bank/v1/check", json={"text": CARD, "model": "docs"}).status_code == 422
    assert client.check(CARD, model="bank").status_code == 404
    assert upstream.calls == []


def test_gateways_and_the_proxy_take_the_prefix_and_each_models_refusal(both, upstream):
    body = {"model": "gpt", "texts": [CARD], "input": CARD}
    assert both.post(f"/bank{GUARDRAIL_PATH}", json=body).json() == {"action": "NONE"}
    assert both.post(f"/docs{GUARDRAIL_PATH}", json=body).json()["blocked_reason"] == "Food only."
    assert "Food only." in both.post("/docs/v1/responses", json=body).text
    assert "Done." in both.post("/bank/v1/responses", json=body).text
    assert [call.path for call in upstream.calls] == ["/v1/responses"]


def test_each_model_has_its_page(both):
    assert both.get("/").url.path == both.get("/bank").url.path == "/bank/"
    assert both.get("/docs/").text == both.get("/bank/").text != both.get("/docs").text
    assert both.get("/bank/static/page.js").status_code == 200


def test_a_prefix_opens_nothing_without_the_key(connect, detector):
    locked = connect(Models({"bank": detector}), api_key="secret")
    for path in "/bank/v1/model", "/bank/metrics", "/other/v1/model":
        assert locked.get(path).status_code == 401
    assert locked.get("/v1/model", headers={"x-api-key": "secret"}).json()["name"] == "bank"


def test_two_models_share_their_encoder(model):
    models = Reloader({"a": model, "b": model}, None, print).models.current.values()
    first, second = (served.detector.method.state().parts["encoder"] for served in models)
    assert first is second


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["one", "two"], "is not NAME=MODEL"),
        (["a=one", "a=two"], "/a is taken"),
        (["v1=one"], "/v1 is taken"),
        (["a b=one"], "is not NAME=MODEL"),
        (["one", "--upstream", "localhost/v1"], "must be a base URL"),
        (["one", "--upstream", "http://me:secret@localhost/v1"], "must be a base URL"),
        (["one", "--upstream", "http://localhost:8000/v1"], "own port"),
        (["one", "--allow-route", "batches"], "--upstream"),
    ],
)
def test_bad_arguments_are_explained(offscope, arguments, cause):
    result = offscope("serve", *arguments)
    assert (result.returncode, cause in result.stderr) == (2, True)


def test_a_request_under_way_ends_with_the_model_that_it_began_with(connect, stalling, quick, shop):
    models = Models({"": quick})
    client = connect(models, threads=1)
    with ThreadPoolExecutor(2) as threads:
        slices = threads.submit(client.check_batch, ["stall", *[f"{CARD} " * 30] * 80])
        assert stalling.stalled.wait(60)
        models.replace("", shop)
        later = threads.submit(client.check_batch, [f"{PIZZA} " * 20] * 90)
        client.await_metric("queued_requests", 2, lane="large")
        stalling.go.set()
    for reply, own in (slices, quick), (later, shop):
        verdicts = reply.result().json()["verdicts"]
        assert {v["model_id"] for v in verdicts} == {own.id}
        assert {v["intent"] for v in verdicts} <= set(own.intents)


def test_a_damaged_or_half_copied_model_leaves_the_old_one_until_it_is_whole(
    connect, shop, tmp_path
):
    live, new, lines = tmp_path / "live", tmp_path / "new", []
    stricter = shop.calibrate(false_reject_rate=0.3)
    shop.save(live)
    stricter.save(new)
    reloader = Reloader({"": live}, None, lines.append)
    client = connect(reloader.models)

    def serving():
        reloader.refresh()
        reloader.refresh()
        return client.check(PIZZA).json()["model_id"]

    (live / "notes.txt").write_text("not part of the model")
    assert (serving(), lines) == (shop.id, [])
    (live / MANIFEST).write_text("{")
    assert serving() == shop.id
    shutil.rmtree(live)
    assert serving() == shop.id
    live.mkdir()
    shutil.copy(new / MANIFEST, live)
    assert serving() == shop.id
    assert [f"Still serving model {shop.id}" in line for line in lines] == [True] * 3
    for path in new.glob("*-*"):
        shutil.copy(path, live)
    assert serving() == stricter.id
    assert client.metric("reloads_total", outcome="failed") == 3
    assert client.metric("model_info", id=shop.id) == 0
    assert client.metric("model_info", id=stricter.id) == 1
    assert client.metric("threshold") == stricter.threshold
    assert client.metric("score_count") == 1


def test_a_link_that_is_moved_brings_its_new_model(shop, model, detector, tmp_path):
    shop.save(tmp_path / "shop")
    (link := tmp_path / "current").symlink_to(tmp_path / "shop")
    reloader = Reloader({"": link}, None, print)
    link.unlink()
    link.symlink_to(model)
    reloader.refresh()
    assert reloader.models.current[""].detector.id == detector.id


def test_the_command_takes_up_a_save_under_load_and_reads_again_on_sighup(
    serve, shop, detector, tmp_path
):
    shop.save(folder := tmp_path / "rate=0.05")
    server, done = serve(models=[folder]), Event()

    def ask():
        with httpx.Client(base_url=server.url, timeout=60) as client:
            seen = set()
            for finished in iter(done.is_set, None):
                verdict = client.post("/v1/check", json={"text": CARD}).raise_for_status().json()
                seen.add((verdict["model_id"], verdict["intent"]))
                if finished:
                    return seen
        return None

    with ThreadPoolExecutor(2) as threads:
        clients = [threads.submit(ask) for _ in range(2)]
        try:
            server.send_signal(signal.SIGHUP)
            assert f"Still serving model {shop.id}" in server.stdout.readline()
            detector.save(folder)
            assert f"Now serving model {detector.id}" in server.stdout.readline()
        finally:
            done.set()
    old, new = ((own.id, own.check(CARD).intent) for own in (shop, detector))
    assert all(client.result() - {old} == {new} for client in clients)
