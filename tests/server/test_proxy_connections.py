"""The proxy on real sockets, when the upstream is slow or dies, or the client leaves."""

import socket
from contextlib import ExitStack

import httpx
import pytest

from tests.server.mock_openai import PATIENCE, mock_openai

CHAT = "/v1/chat/completions?key=private"
ASK = {"messages": [{"role": "user", "content": "block my private card"}], "stream": True}


@pytest.fixture(scope="module")
def elsewhere():
    with mock_openai() as server:
        yield server


@pytest.fixture(scope="module")
def server(serve, mock, elsewhere):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy"):
            patch.setenv(name, elsewhere.url.removesuffix("/v1"))
        for name in ("no_proxy", "NO_PROXY"):
            patch.delenv(name, raising=False)
        # By name, since cookies from a bare address are dropped anyway.
        return serve("--upstream", mock.url.replace("127.0.0.1", "localhost"))


@pytest.fixture
def caller(server):
    headers = {"authorization": "Bearer private"}
    with httpx.Client(base_url=server.url, headers=headers, timeout=PATIENCE) as client:
        yield client


def stream(caller, how):
    return caller.stream("POST", CHAT, json=ASK, headers={"x-mock": how})


def start_request(server, head, body):
    url = httpx.URL(server.url)
    connection = socket.create_connection((url.host, url.port), timeout=PATIENCE)
    connection.sendall(head + b"\r\nhost: localhost\r\n\r\n" + body)
    return connection


def test_each_piece_comes_as_it_is_sent(caller, upstream):
    with stream(caller, "pause") as reply:
        lines = reply.iter_lines()
        assert "Done." in next(lines)
        upstream.go.set()
        assert "data: [DONE]" in list(lines)


def test_an_upload_goes_on_before_it_ends(server, upstream):
    head = b"POST /v1/files HTTP/1.1\r\ntransfer-encoding: chunked"
    with start_request(server, head, b"2\r\nab\r\n") as connection:
        assert upstream.asked.wait(PATIENCE)
        connection.sendall(b"1\r\nc\r\n0\r\n\r\n")
        assert b"200 OK" in connection.recv(100)
    assert upstream.calls[0].body == b"abc"


def test_an_upstream_that_dies_is_not_taken_for_one_that_has_finished(caller, upstream):
    with stream(caller, "die") as reply:
        lines = reply.iter_lines()
        assert "Done." in next(lines)
        upstream.go.set()
        with pytest.raises(httpx.RemoteProtocolError):
            list(lines)
    assert caller.post(CHAT, json=ASK, headers={"x-mock": "vanish"}).status_code == 502
    assert len(upstream.calls) == 2


def test_a_client_that_leaves_a_stream_stops_the_upstream(caller, upstream):
    with stream(caller, "hang") as reply:
        next(reply.iter_lines())
    assert upstream.left.wait(PATIENCE)


def test_so_does_one_that_leaves_before_the_answer(server, upstream):
    with start_request(server, b"GET /v1/models HTTP/1.1\r\nx-mock: think", b""):
        assert upstream.asked.wait(PATIENCE)
    assert upstream.left.wait(PATIENCE)


def test_open_streams_hold_up_no_other_request(server, caller, upstream):
    with ExitStack() as streams:
        for _ in range(110):  # HTTP clients allow 100 connections by default
            upstream.asked.clear()
            head = b"GET /v1/models HTTP/1.1\r\nx-mock: think"
            streams.enter_context(start_request(server, head, b""))
            assert upstream.asked.wait(PATIENCE)
        assert caller.post(CHAT, json=ASK).status_code == 200


def test_only_the_upstream_is_contacted(caller, upstream, elsewhere):
    upstream.redirect_to = f"{elsewhere.url}/moved"
    moved = {"x-mock": "redirect"}
    judged = caller.post(CHAT, json=ASK, headers=moved, follow_redirects=True)
    assert (judged.status_code, "--upstream" in judged.text) == (307, True)
    download = caller.get("/v1/files/1/content", headers=moved)
    assert download.headers["location"] == upstream.redirect_to
    assert (len(upstream.calls), elsewhere.calls) == (2, [])


def test_one_callers_cookie_is_not_anothers(server, upstream):
    for _ in range(2):
        assert httpx.get(f"{server.url}/v1/models").cookies["who"] == "1"
    assert [call.headers.get("cookie") for call in upstream.calls] == [None, None]


def test_neither_text_nor_keys_are_logged(server, caller, upstream):
    caller.post(CHAT, json=ASK, headers={"x-mock": "vanish"})
    caller.post("/v1/private", json=ASK)
    metrics = caller.get("/metrics").text
    server.terminate()
    output = server.communicate(timeout=PATIENCE)[0]
    assert "The upstream gave no answer" in output
    assert "private" not in output + metrics
    assert "Traceback" not in output
    assert server.returncode == 0
