"""Fit a judge to the owner's rows, with or without some of them."""

from dataclasses import replace

import numpy as np

from offscope.data.training_set import TrainingSet
from offscope.encoders.int8_rows import Int8Rows
from offscope.encoders.sentence import SentenceEncoder
from offscope.methods.documents.corrections import Correction
from offscope.methods.documents.judging import Judge
from offscope.support.arrays import Floats, Ints

_TYPICAL, _PLAINLY_OUT = 1.0, -1.0  # the levels that examples are lifted and negatives sunk to


def with_logs(judge: Judge, lines: list[str], encoder: SentenceEncoder, seed: int) -> Judge:
    centred = judge.library.centred(encoder.encode_all(lines))
    levels = replace(judge, from_logs=None).levels(judge.library.match(lines, centred), centred)
    learned = Correction.from_logs(centred, levels, seed)
    return replace(
        judge, from_logs=judge.from_logs.averaged(learned) if judge.from_logs else learned
    )


class Learner:
    """Attributes:
    labels: Each example's intent. One that came with none gets the nearest topic.
    """

    def __init__(self, judge: Judge, data: TrainingSet, vectors: Floats, rows: Ints) -> None:
        """`vectors` are of `texts + negatives`. It learns the negatives, and `rows`."""
        self._judge, self._labelled = judge, np.flatnonzero(~data.unlabelled & ~data.follow_up)
        library, count = judge.library, len(data.texts)
        self._centred = library.centred(vectors)
        match = library.match(data.texts + data.negatives, self._centred)
        levels = judge.levels(match, self._centred)
        nearest = judge.topics[match.topics[:count].argmax(axis=1)]
        self.labels = np.where(data.unlabelled, nearest, data.labels)
        # A later turn that the documents know nothing of is a yes or a name, and no subject.
        self._rows = rows[~data.follow_up[rows] | (levels[rows] > -0.5)]
        # Rewordings of a row are as far on the wrong side as it is, so such a row moves further.
        self._lifts = np.maximum(_TYPICAL - levels - np.minimum(levels, 0), 0)[:count]
        self._sinks = np.minimum(_PLAINLY_OUT - levels - np.maximum(levels, 0), 0)[count:]
        self._sunk = self._centred[count:]
        if self._sinks.any():  # what the documents say beside a negative stays in scope
            anchors = library.nearest_entries(self._sunk[self._sinks < 0])
            self._sunk = np.vstack([self._sunk, anchors])
            self._sinks = np.pad(self._sinks, (0, len(anchors)))

    def judge(self, without: Ints | tuple[()] = ()) -> Judge:
        rows = np.setdiff1d(self._rows, without)
        correction = Correction.from_labels(
            np.vstack([self._centred[rows], self._sunk]),
            np.concatenate([self._lifts[rows], self._sinks]),
        )
        judge = replace(self._judge, from_labels=correction)
        if not len(named := np.setdiff1d(self._labelled, without)):
            return judge
        return replace(judge, named=Int8Rows.of(self._centred[named]), names=self.labels[named])
