"""Give labels to the log lines that are clearly in or out of scope."""

from typing import NamedTuple

import numpy as np

from offscope.data.training_set import TrainingSet
from offscope.encoders.spelling import Speller
from offscope.methods.kernel.crowds import common_terms
from offscope.methods.kernel.learner import Learner
from offscope.methods.protocol import Materials, MinedLogs
from offscope.reading.forms import follow_up_shares
from offscope.support.arrays import Floats, Ints
from offscope.training.sifting import sift

_FEWEST_ROWS = 20
_YARDSTICK_ROWS = 1500


class Mining(NamedTuple):
    """`strictness` is how many times more in-scope lines than examples a threshold rejects."""

    mined: MinedLogs | None
    note: str
    strictness: float = 1.0


def mine_logs(materials: Materials) -> Mining:
    data, encoder, seed = materials.data, materials.encoder, materials.settings.seed
    known = {*data.texts, *data.negatives}
    speller = Speller.fit(known, encoder.knows_word)
    mended = sorted(set(map(speller.mend, data.logs)))
    lines = [line for line in mended if line not in known]
    openers = np.flatnonzero(~data.follow_up & (data.folds >= 0))
    if min(len(lines), len(openers)) < _FEWEST_ROWS:
        return Mining(
            None, f"The logs were not used: that takes {_FEWEST_ROWS} new lines and examples."
        )

    learner = Learner(data, encoder, seed, common_terms(mended))
    logs = learner.encode(lines)
    scores = learner.score(logs)
    follow_up = follow_up_shares(lines, logs.vectors, encoder.encode_samples)
    yardstick = _yardstick(learner, data, openers, seed)
    examples = learner.features[: len(data.texts)]
    found = sift(logs, scores.scope, follow_up, examples, *yardstick, seed)
    negative = found.negative
    note = (
        f"Of {len(lines):,} distinct new log lines, {negative.sum():,} ({negative.mean():.0%}) "
        f"look out of scope, and {found.positive.sum():,} widened the intents."
    )
    if found.trust < 0.5:
        note += " The logs are unlike the examples, so only the clearest cases were taken."
    rows = np.flatnonzero(negative | found.positive)
    labels = np.where(negative, len(data.intents), scores.intents.argmax(axis=1))[rows]
    mined = MinedLogs([lines[row] for row in rows], labels, found.trust) if len(rows) else None
    return Mining(mined, note, found.strictness)


def _yardstick(learner: Learner, data: TrainingSet, rows: Ints, seed: int) -> tuple[Ints, Floats]:
    """Examples drawn one by one, as log lines are, and their scores when held out."""
    held = np.random.default_rng(seed).permutation(rows)[:_YARDSTICK_ROWS]
    folds = np.array_split(held, min(len(held), -(-10 * len(held) // len(data.texts))))
    scores = [learner.score(learner.features[fold], data.spare(fold)).scope for fold in folds]
    return held, np.concatenate(scores)
