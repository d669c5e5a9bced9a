import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from offscope.server.app import GUARDRAIL_PATH
from offscope.server.batching import Batcher, Message
from offscope.server.models import Models
from offscope.server.settings import ServerSettings

LONG = "please tell me the balance of my checking account " * 4


@pytest.fixture
def background(stalling):
    with ThreadPoolExecutor(8) as threads:
        yield threads.submit
        stalling.go.set()


@pytest.fixture
def stalled(connect, quick, stalling, background):
    """Start a server whose only thread for small requests is busy."""

    def start(**settings):
        client = connect(quick, threads=1, **settings)
        background(client.check, "stall")
        assert stalling.stalled.wait(60)
        return client

    return start


def test_requests_that_arrive_during_a_batch_form_the_next(stalled, stalling, background):
    client = stalled()
    replies = [background(client.check, f"message {number}") for number in range(5)]
    client.await_metric("queued_requests", 6, lane="small")
    stalling.go.set()
    assert all(reply.result().status_code == 200 for reply in replies)
    assert [len(batch) for batch in stalling.batches] == [1, 5]


def test_a_burst_is_shared_among_the_threads(quick, stalling):
    models = Models({"": quick})
    batcher = Batcher(models.metrics, ServerSettings(threads=2))

    async def burst():
        checks = (batcher.check(models.current[""], [Message(f"card {n}")]) for n in range(8))
        await asyncio.gather(*checks)

    asyncio.run(burst())
    assert [len(batch) for batch in stalling.batches] == [4, 4]


def test_a_full_queue_answers_503_at_once_and_recovers(stalled, stalling):
    client = stalled(max_queue=1)
    for refused in client.check("hi"), client.post(GUARDRAIL_PATH, json={"texts": ["hi"]}):
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
    assert client.get("/health").json() == {"status": "ok"}
    stalling.go.set()
    client.await_metric("queued_requests", 0, lane="small")
    assert client.check("hi").status_code == 200


def test_an_observing_guardrail_passes_when_the_queue_is_full(stalled):
    client = stalled(max_queue=1, observe_only=True)
    assert client.post(GUARDRAIL_PATH, json={"texts": ["hi"]}).json() == {"action": "NONE"}
    assert client.metric("guardrail_total", outcome="unchecked") == 1


def test_a_huge_batch_holds_up_neither_single_messages_nor_other_batches(
    connect, quick, stalling, background
):
    client = connect(quick, threads=1)
    huge = background(client.check_batch, ["stall", *[LONG] * 200, "last"])
    assert stalling.stalled.wait(60)
    assert client.check("block my card").json()["in_scope"]

    other = background(client.check_batch, ["other", *[LONG] * 150])
    client.await_metric("queued_requests", 2, lane="large")
    stalling.go.set()
    assert len(other.result().json()["verdicts"]) == 151
    assert len(huge.result().json()["verdicts"]) == 202
    order = [text for batch in stalling.batches for text in batch]
    assert order.index("other") < order.index("last")


def test_chats_hold_up_no_short_message_and_the_lighter_goes_first(
    connect, quick, stalling, background
):
    client = connect(quick, threads=1, max_queue=4)
    replies = [background(client.check, "stall", history=[LONG] * 3)]
    assert stalling.stalled.wait(60)
    for name, turns in ("heavy", 90), ("light", 20):
        replies.append(background(client.check, name, history=[LONG] * turns))
        client.await_metric("queued_requests", len(replies), lane="medium")
    assert client.check("block my card").json()["in_scope"]
    stalling.go.set()
    assert [reply.result().status_code for reply in replies] == [200] * 3
    assert stalling.batches[-1] == ["light", "heavy"]


def test_a_failure_spares_the_rest_of_its_batch_and_logs_no_text(
    stalled, stalling, background, caplog
):
    client = stalled()
    good, bad = [background(client.check, text) for text in ("block my card", "crash 4111")]
    client.await_metric("queued_requests", 3, lane="small")
    stalling.go.set()
    assert good.result().json()["in_scope"]
    assert bad.result().status_code == 500
    assert "KeyError" in caplog.text
    assert "4111" not in caplog.text
