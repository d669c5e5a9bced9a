import json

import pytest

from offscope.data.read import read_examples


@pytest.fixture
def put(tmp_path):
    """Write text, bytes or a JSON value to a file in a scratch folder, and give its path."""

    def write(name, content):
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=1)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def pairs():
    """read_examples, as (text, intent) pairs."""
    return lambda *sources, **options: [
        (example.text, example.intent) for example in read_examples(*sources, **options)
    ]
