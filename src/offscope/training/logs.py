"""Which log lines a method learns from, and what the owner is told of them."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from offscope.data.training_set import TrainingSet
from offscope.reading.roles import LEANING, ROLE_COLUMNS, Role
from offscope.reading.tagger import shipped_tagger
from offscope.support.arrays import softmax
from offscope.support.threads import in_chunks
from offscope.training.model import Model

FEWEST_LINES = 20  # and as many examples; fewer show no pattern

_COUNTED_LINES = 2000


def requests_among(data: TrainingSet) -> list[str]:
    """The new lines that stand alone. "Yes" scores low by itself, but it is not out of scope."""
    known = {*data.texts, *data.negatives}
    lines = [line for line in data.logs if line not in known]
    if len(lines) < FEWEST_LINES or (len(data.texts) < FEWEST_LINES and not data.documents):
        return []
    requests = stand_alone(lines)
    return requests if len(requests) >= FEWEST_LINES else []


def stand_alone(lines: Sequence[str]) -> list[str]:
    logits = np.vstack(
        in_chunks(lambda chunk: shipped_tagger().tag(chunk)[0], lines, "Reading the logs")
    )
    leaning = softmax(logits[:, ROLE_COLUMNS])[:, [*LEANING, Role.COURTESY]].sum(axis=1)
    return list(compress(lines, leaning < 0.5))


def note_on(requests: Sequence[str], model: Model) -> str:
    if not requests:
        also = "" if model.documents else ", and as many examples"
        return f"The logs were not used: that takes {FEWEST_LINES} new requests{also}."
    sample = requests[:: 1 + len(requests) // _COUNTED_LINES]
    verdicts = in_chunks(
        lambda chunk: model.decider.verdicts(model.reader.read(chunk)), sample, "Judging the logs"
    )
    rejected = np.mean([not verdict for chunk in verdicts for verdict in chunk])
    return (
        f"Of {len(requests):,} distinct new requests in the logs, {rejected:.0%} look out of scope."
    )
