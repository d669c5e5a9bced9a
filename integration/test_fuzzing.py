"""Schemathesis writes requests from the OpenAPI schema, and checks the answers against it."""

import json
import subprocess
import sys
from pathlib import Path

import httpx

# 413 is a right answer to any body, since a schema cannot state a limit in bytes.
# Nor can it know which names of models a server has, so 404 is one too.
CONFIG = """
[checks]
negative_data_rejection.expected-statuses = [401, 404, 405, 413, 422]
positive_data_acceptance.expected-statuses = [200, 401, 404, 413]
"""


def test_the_api_keeps_to_its_schema(serve, detector, tmp_path):
    server = serve("--api-key", "secret")
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    # The schema is open to all, so it does not list the model's intents.
    schema = httpx.get(f"{server.url}/openapi.json").json()
    field = schema["components"]["schemas"]["CheckRequest"]["properties"]["intents"]
    field["anyOf"][0]["items"]["enum"] = detector.intents
    (tmp_path / "openapi.json").write_text(json.dumps(schema))
    command = [
        Path(sys.executable).with_name("schemathesis"),
        *("run", "openapi.json", "--url", server.url),
        *("--header", "x-api-key: secret", "--header", "Authorization: Bearer secret"),
        *("--checks", "all", "--max-examples", "300", "--seed", "0"),
        # It sends a batch of the largest size, and timings are for the benchmarks.
        *("--request-timeout", "300", "--max-response-time", "300"),
    ]
    assert subprocess.run(command, cwd=tmp_path).returncode == 0
    server.terminate()
    assert "Traceback" not in server.communicate()[0]
