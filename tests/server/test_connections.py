"""Clients that stall or leave, and a stop with work left, on real sockets."""

import json
import re
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from http.client import HTTPResponse

import httpx
import pytest

from offscope.server.uploads import SMALL_BODY_BYTES

# `offscope serve` with shorter limits, and a model that says what it checks and never ends "stall".
PROGRAM = f"""
import threading
from offscope.server import settings
settings.STALL_SECONDS = settings.ROOM_SECONDS = settings.DRAIN_SECONDS = 1
settings.EXIT_SECONDS = 0.1
from offscope.server import uploads
uploads.ROOM_BYTES = {4 * SMALL_BODY_BYTES}
from offscope.cli.app import main
from offscope.detector import Detector

def check_many(self, texts, *rest, real=Detector.check_many, **options):
    if "stall" in texts:
        print("stalled", flush=True)
        threading.Event().wait()
    return real(self, texts, *rest, **options)

Detector.check_many = check_many
main()
"""


class Server:
    def __init__(self, process, connections):
        self.process, self._connections = process, connections
        self.url = httpx.URL(re.search(r"http://\S+", process.stdout.readline())[0])

    def send(self, data):
        connection = socket.create_connection((self.url.host, self.url.port), timeout=60)
        self._connections.enter_context(connection).sendall(data)
        return connection

    def await_metric(self, line):
        deadline = time.monotonic() + 60
        while line not in httpx.get(self.url.join("/metrics")).text:
            assert time.monotonic() < deadline
            time.sleep(0.02)


@pytest.fixture(scope="module")
def server(model):
    command = [sys.executable, "-c", PROGRAM, "serve", model, "--port", "0", "--threads", "1"]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, **options) as process, ExitStack() as connections:
        connections.callback(process.kill)
        yield Server(process, connections)


def request(text, size=0):
    body = json.dumps({"text": text}).encode().ljust(size)
    head = b"POST /v1/check HTTP/1.1\r\nhost: localhost\r\ncontent-length: %d\r\n\r\n"
    return head % len(body) + body


def status(connection):
    reply = HTTPResponse(connection)
    reply.begin()
    reply.read()
    return reply.status


def test_stalled_requests_are_closed_and_give_back_their_room(server):
    large = request("hi", 3 * SMALL_BODY_BYTES)
    in_the_head = server.send(b"POST /v1/check HTTP/1.1\r\nhost: loc")
    in_a_refused_body = server.send(request("hi").replace(b"localhost", b"elsewhere")[:-1])
    in_the_body = server.send(request("hi")[:-1])
    in_large_bodies = [server.send(large[:-1]) for _ in range(3)]
    assert status(server.send(request("block my card"))) == 200

    assert (status(in_a_refused_body), status(in_the_body)) == (403, 408)
    # There is room for one at a time, so at least the last never gets any.
    assert set(map(status, in_large_bodies)) == {408, 503}
    for connection in in_the_head, in_a_refused_body, in_the_body:
        assert connection.recv(1) == b""
    assert status(server.send(large)) == 200


def test_work_leaves_the_queue_with_its_client_and_none_outlives_sigterm(server):
    stuck = server.send(request("stall"))
    assert server.process.stdout.readline() == "stalled\n"
    impatient = server.send(request("block my card"))
    server.await_metric('queued_requests{lane="small"} 2')
    impatient.close()
    server.await_metric('queued_requests{lane="small"} 1')
    server.await_metric('status="499"} 1')

    server.process.terminate()
    assert status(stuck) == 503
    assert server.process.wait(60) == 0
    assert "Traceback" not in server.process.stdout.read()
