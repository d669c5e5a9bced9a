"""A bounded sample of unlabeled traffic."""

from collections import Counter
from typing import Any

from offscope.data.examples import Logs
from offscope.data.read import read_examples


def read_logs(source: Any, seed: int = 0) -> Logs:
    """The distinct user messages of `source`, a path or an iterable, with their counts."""
    if source is None:
        return Logs()
    counts = Counter(example.text for example in read_examples(source))
    messages = sorted(counts)
    return Logs(messages, [counts[message] for message in messages], [], counts.total())
