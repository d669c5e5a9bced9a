import json
import socket
import time
from contextlib import suppress
from http.client import HTTPResponse

import httpx
import pytest


def address(server):
    url = httpx.URL(server.url)
    return url.host, url.port


def test_sigterm_finishes_a_request_in_flight(serve):
    server = serve()
    assert address(server)[0] == "127.0.0.1"
    body = json.dumps({"messages": [{"text": "block my card"}] * 300}).encode()
    with socket.create_connection(address(server), timeout=60) as connection:
        connection.sendall(
            b"POST /v1/check/batch HTTP/1.1\r\nhost: localhost\r\nexpect: 100-continue\r\n"
            b"content-length: %d\r\n\r\n" % len(body)
        )
        assert b"100 Continue" in connection.recv(100)
        server.terminate()
        with suppress(ConnectionError):  # until it stops listening
            for _ in range(600):
                socket.create_connection(address(server)).close()
                time.sleep(0.1)
            pytest.fail("The server still takes new connections.")
        connection.sendall(body)
        reply = HTTPResponse(connection)
        reply.begin()
        assert [v["in_scope"] for v in json.load(reply)["verdicts"]] == [True] * 300
    assert server.wait(60) == 0


def test_neither_messages_nor_the_key_are_logged(serve, monkeypatch):
    monkeypatch.setenv("OFFSCOPE_API_KEY", "private-key")
    server = serve()
    with httpx.Client(base_url=server.url, headers={"x-api-key": "private-key"}) as client:
        replies = [
            client.post("/v1/check?private", json={"text": "private", "explain": True}),
            client.post("/v1/check", json={"text": ["private"]}),
            client.post("/v1/check", json={"text": "private"}, headers={"x-api-key": "wrong"}),
            client.get("/private"),
        ]
        metrics = client.get("/metrics").text
    with socket.create_connection(address(server)) as connection:
        connection.sendall(b"private words, not HTTP\r\n\r\n")
        assert b"400" in connection.recv(100)
    server.terminate()
    assert [reply.status_code for reply in replies] == [200, 422, 401, 404]
    assert "private" not in server.communicate(timeout=60)[0] + metrics


@pytest.mark.parametrize("key", [[], ["--api-key", " "]])
def test_another_address_is_refused_without_a_key(offscope, tmp_path, key):
    # With no model to load, nothing would listen even if the refusal were missing.
    result = offscope("serve", tmp_path / "none", "--host", "0.0.0.0", *key)
    assert result.returncode == 2
    assert "OFFSCOPE_API_KEY" in result.stderr


def test_a_port_in_use_is_named(offscope, model):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = offscope("serve", model, "--port", port)
    assert result.returncode == 2
    assert f"port {port}" in result.stderr
