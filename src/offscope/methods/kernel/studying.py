"""Learn `Lessons` from unlabeled logs (positive-unlabeled learning).

A line's own score is a noisy sign of whether it is in scope; its neighbours' scores are a second
sign. So one kernel regression is fitted to how far each line falls short of a typical score, and
to 0 at each example. A missing intent is a region with many weak lines and no example, and sinks
as a whole. A stray weak line among good ones moves nothing. A negative lowers the lines around it,
and so sinks their region too.

Traffic in another style than the examples scores lower throughout. So "typical" is the middle of
the examples or of the logs, whichever is lower, and such traffic sinks little.

The regression is written in terms that may be saved: labelled rows and their words, and centres
that are each the mean of `CROWD` or more lines. No line is in two, so none can be solved for.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from offscope.data.examples import CROWD
from offscope.encoders.int8_rows import Int8Rows
from offscope.methods.kernel.features import Features
from offscope.methods.kernel.head import Head
from offscope.methods.kernel.learner import Learner
from offscope.methods.kernel.lessons import Lessons, closeness
from offscope.methods.kernel.scope import Scope
from offscope.support.arrays import Floats, Ints, unit_rows
from offscope.support.clustering import split_by_size
from offscope.support.progress import track

# `benchmarks/small_bots.py --ablations` shows what other values cost.
GAIN, RIDGE = 3.0, 3.0
_MOST_CROWDS = 700  # of lines, and of examples; larger logs make larger crowds
_MOST_SINGLE_ROWS = 400
_LINES_READ_AGAIN = 2000  # for each fold; a held-out example changes only the lines near it
_SAME_CROWD = 0.9  # means of five or more lines that share most of them are closer than this


def study(
    learner: Learner,
    head: Head,
    scope: Scope,
    earlier: Lessons | None,
    new_rows: Sequence[int],
    seed: int,
) -> tuple[Lessons, list[Lessons]]:
    """The lessons, and for each of the learner's folds those of a model that lacks its rows.

    They build on `earlier` ones, unless those were learned from logs like these.
    """
    data = learner.data
    examples, logs = len(data.texts), learner.encode(data.logs)
    rows = Features.stack([learner.features[:examples], logs])
    # New rows are the owner's answers on hard lines, so the term must be able to turn at each.
    single = learner.features.vectors[[*new_rows[:: 1 + len(new_rows) // _MOST_SINGLE_ROWS]]]
    crowds = [_crowds(vectors, seed) for vectors in (rows.vectors[:examples], logs.vectors)]
    regression = _Regression(rows, _start(earlier, np.vstack([*crowds, single]), rows))
    typical = np.median(scope.scores(learner.held_out_signals))

    def targets(scores: Floats) -> Floats:
        shortfalls = np.minimum(scores - min(np.median(scores), typical), 0)
        return np.pad(GAIN * shortfalls, (examples, 0))

    scores = scope.scores(head.read(logs)[1])
    lessons = regression.solve(targets(scores), without=np.zeros(0, int))
    optimism: dict[str, float] = {}
    blind = []
    for fold, held in enumerate(track(learner.held, "Learning from the logs")):
        # An example also lifts the lines around it, which a new message cannot count on.
        nearness = (rows.vectors[held[:: 1 + len(held) // 200]] @ logs.vectors.T).max(axis=0)
        near = np.argsort(-nearness, kind="stable")[:_LINES_READ_AGAIN]
        unlifted = scores.copy()
        unlifted[near] = scope.scores(learner.folds[fold].read(logs[near])[1])
        without = np.append(held, examples + learner.share_of(fold, len(logs)))
        blind.append(regression.solve(targets(unlifted), without))
        gaps = (lessons.term(rows[held]) - blind[-1].term(rows[held])).round(3).tolist()
        optimism.update(zip((data.texts[row] for row in held), gaps, strict=True))
    known = regression.start.optimism
    optimism = {text: gap + known.get(text, 0) for text, gap in optimism.items()}
    return replace(lessons, optimism=optimism), blind


def _start(earlier: Lessons | None, centres: Floats, rows: Features) -> Lessons:
    """What the regression adds to, with all the centres that it may use."""
    if earlier is None or _were_learned_from(earlier, rows.vectors):
        weights = np.zeros(len(centres), np.float32), np.zeros(rows.words.shape[1], np.float32)
        return Lessons(Int8Rows.of(centres), *weights, rows.sharpness, {})
    # Two means that differ by one line would give that line away.
    new = centres[earlier.centres.products(centres).max(axis=1) < _SAME_CROWD]
    joined = earlier.centres.joined(Int8Rows.of(new))
    return replace(earlier, centres=joined, weights=np.pad(earlier.weights, (0, len(new))))


def _were_learned_from(lessons: Lessons, vectors: Floats) -> bool:
    """Whether most of what `lessons` hold against messages lies on crowds of these rows."""
    against = np.argsort(lessons.weights, kind="stable")[: min(np.sum(lessons.weights < 0), 200)]
    centres = lessons.centres.vectors()[against]
    nearest = np.argpartition(-(centres @ vectors.T), CROWD, axis=1)[:, :CROWD]
    found = np.vecdot(unit_rows(vectors[nearest].mean(axis=1)), centres) >= _SAME_CROWD
    return bool(2 * found.sum() >= len(found))


def _crowds(vectors: Floats, seed: int) -> Floats:
    fewest = max(CROWD, len(vectors) // _MOST_CROWDS)
    groups = split_by_size(vectors, 2 * fewest - 1, seed)
    return unit_rows(np.array([vectors[group].mean(axis=0) for group in groups]))


class _Regression:
    """Kernel ridge regression on `rows`, by conjugate gradients, which never form the kernel."""

    def __init__(self, rows: Features, start: Lessons) -> None:
        self.start, self._words, self._begun = start, rows.words, start.term(rows)
        # This turns closeness to the centres into features whose products are the kernel (Nyström).
        centres = start.centres.vectors()
        spreads, axes = np.linalg.eigh(np.exp(start.sharpness * (centres @ centres.T - 1)))
        self._whitening = (axes / np.sqrt(np.maximum(spreads, 0) + 0.01)).astype(np.float32)
        self._dense = closeness(start.centres, rows.vectors, start.sharpness) @ self._whitening

    def solve(self, targets: Floats, without: Ints) -> Lessons:
        dense, words, start = self._dense, self._words, self.start
        used = np.ones(len(targets), np.float32)
        used[without] = 0

        def times_kernel(dual: Floats) -> Floats:
            return used * (dense @ (dual @ dense) + words @ (dual @ words)) + RIDGE * dual

        kernel = LinearOperator((len(targets),) * 2, times_kernel, dtype=np.float32)
        dual = cg(kernel, used * (targets - self._begun).astype(np.float32), rtol=3e-3)[0]
        weights = start.weights + self._whitening @ (dual @ dense)
        return replace(start, weights=weights, word_weights=start.word_weights + dual @ words)
