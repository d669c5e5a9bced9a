import pytest

from offscope.server.access import is_loopback
from offscope.server.app import GUARDRAIL_PATH


@pytest.fixture(scope="module")
def locked(connect):
    return connect(api_key="secret")


def status(client, headers):
    return client.post("/v1/check", json={"text": "hi"}, headers=headers).status_code


def test_only_loopback_addresses_count_as_this_machine():
    assert all(map(is_loopback, ["localhost", "127.0.0.1", "127.0.0.2", "::1"]))
    assert not any(map(is_loopback, ["", "0.0.0.0", "::", "192.0.2.1", "localhost.example"]))


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ({"host": "[::1]:8000"}, 200),
        ({"origin": "http://localhost:8000"}, 200),
        ({"origin": "https://site.example"}, 403),
        ({"origin": "http://localhost:3000"}, 403),
        ({"origin": "null"}, 403),
        ({"host": "site.example:8000", "origin": "http://site.example:8000"}, 403),
        ({"host": "127.0.0.1.site.example"}, 403),
        ({"host": "[oops"}, 403),
    ],
)
def test_a_keyless_server_keeps_out_other_sites(client, headers, expected):
    assert status(client, headers) == expected


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ({"x-api-key": "secret"}, 200),
        ({"authorization": "bearer secret", "host": "offscope.example"}, 200),
        ({}, 401),
        ({"x-api-key": "secre"}, 401),
        ({"authorization": "Basic secret"}, 401),
        ({"x-api-key": "sécret".encode()}, 401),
    ],
)
def test_a_key_is_taken_from_either_header(locked, headers, expected):
    assert status(locked, headers) == expected


def test_all_that_tells_of_the_model_needs_the_key(locked):
    schema = locked.get("/openapi.json").json()
    assert {"/v1/check", "/v1/check/batch", "/metrics", GUARDRAIL_PATH} < set(schema["paths"])
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            public = path == "/health"
            assert locked.request(method, path).status_code == (200 if public else 401)
            assert ("security" not in operation) == public
