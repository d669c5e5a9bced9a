"""What unlabeled logs teach (positive-unlabeled learning), as a term that is added to the score.

A line's own score is a noisy sign of whether it is in scope; its neighbours' scores are a second
sign. So one kernel regression is fitted to how far each line falls short of a typical score, and
to 0 at each example. A missing intent is a region with many weak lines and no example, and sinks
as a whole. A stray weak line among good ones moves nothing.

Traffic in another style than the examples scores lower throughout. So "typical" is the middle of
the examples or of the logs, whichever is lower, and such traffic sinks little.

The regression is written in terms that may be saved: the words of the examples, and centres that
are each the mean of `CROWD` or more lines. No line is in two, so none can be solved for.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, cg

from offscope.data.examples import CROWD
from offscope.encoders.int8_rows import Int8Rows
from offscope.encoders.words import WordFeatures
from offscope.methods.kernel.features import Features
from offscope.support.arrays import Floats, Ints, unit_rows
from offscope.support.clustering import split_by_size
from offscope.support.progress import track
from offscope.support.state import State

# `benchmarks/small_bots.py --ablations` shows what other values cost.
GAIN, RIDGE = 3.0, 3.0
_MOST_CROWDS = 700  # of lines, and of examples; larger logs make larger crowds
_CORRECTION_RIDGE = 0.05  # nearly exact: the owner has said so


@dataclass(frozen=True)
class Lessons:
    """term(x) = Σ weights · exp(sharpness · (cos(x, centres) - 1)) + word_weights · words(x).

    Attributes:
        optimism: For some examples, how much higher their term is for having been fitted to 0.
        ceiling: The most that the term adds.
    """

    centres: Int8Rows
    weights: Floats
    word_weights: Floats
    sharpness: float
    optimism: dict[str, float]
    ceiling: float = 1.0

    @classmethod
    def learn(
        cls,
        logs: Features,
        shortfalls: Floats,
        examples: Features,
        texts: Sequence[str],
        folds: Sequence[Ints],
        seed: int,
    ) -> Self:
        """`shortfalls` are 0 or less, one for each line. `texts` and `folds` are the examples'."""
        centres = Int8Rows.of(np.vstack([_crowds(f.vectors, seed) for f in (examples, logs)]))
        rows = Features.stack([examples, logs])
        whitening = _whitening(centres, rows.sharpness)
        dense = _closeness(centres, rows.vectors, rows.sharpness) @ whitening
        targets = np.pad(GAIN * shortfalls, (len(examples), 0)).astype(np.float32)

        def solved(without: Ints) -> tuple[Floats, Floats]:
            dual = _dual(dense, rows.words, targets, without)
            return dual @ dense, dual @ rows.words

        by_centre, by_word = solved(np.zeros(0, int))
        optimism: dict[str, float] = {}
        for held in track(folds, "Learning from the logs"):
            blind_centre, blind_word = solved(held)
            gaps = dense[held] @ (by_centre - blind_centre) + rows.words[held] @ (
                by_word - blind_word
            )
            optimism.update(zip((texts[row] for row in held), gaps.round(3).tolist(), strict=True))
        return cls(centres, whitening @ by_centre, by_word, rows.sharpness, optimism)

    def term(self, features: Features) -> Floats:
        by_centre = np.vecdot(
            _closeness(self.centres, features.vectors, self.sharpness), self.weights
        )
        return np.minimum(by_centre + features.words @ self.word_weights, self.ceiling)

    def for_words(self, new: WordFeatures, old: WordFeatures) -> Self:
        return replace(self, word_weights=new.carry_over(self.word_weights, old))

    def giving_way_to(self, examples: Features, texts: Sequence[str]) -> Self:
        """Without what speaks against new `examples`: the owner's word beats a guess from logs."""
        needed = -np.minimum(self.term(examples), 0)
        if not len(
            rows := np.argsort(-needed, kind="stable")[: min(np.sum(needed > 0), _MOST_CROWDS)]
        ):
            return self
        examples = replace(examples[rows], sharpness=self.sharpness)
        inverse = linalg.inv(examples.gram(_CORRECTION_RIDGE))
        dual = (inverse @ needed[rows]).astype(np.float32)
        gaps = dual / inverse.diagonal()  # what each would lack, had it been left out
        return replace(
            self,
            centres=self.centres.joined(Int8Rows.of(examples.vectors)),
            weights=np.concatenate([self.weights, dual]),
            word_weights=self.word_weights + dual @ examples.words,
            optimism=self.optimism
            | {texts[row]: float(gap) for row, gap in zip(rows, gaps, strict=True)},
        )

    def state(self) -> State:
        values = {"sharpness": self.sharpness, "optimism": self.optimism, "ceiling": self.ceiling}
        arrays = {"weights": self.weights, "word_weights": self.word_weights}
        return State(values, arrays, parts={"centres": self.centres.state()})

    @classmethod
    def restore(cls, state: State) -> Self:
        arrays = state.arrays["weights"], state.arrays["word_weights"]
        return cls(Int8Rows.restore(state.parts["centres"]), *arrays, **state.values)


def _crowds(vectors: Floats, seed: int) -> Floats:
    fewest = max(CROWD, len(vectors) // _MOST_CROWDS)
    groups = split_by_size(vectors, 2 * fewest - 1, seed)
    return unit_rows(np.array([vectors[group].mean(axis=0) for group in groups]))


def _closeness(centres: Int8Rows, vectors: Floats, sharpness: float) -> Floats:
    return np.exp(sharpness * (centres.products(vectors) - 1))


def _whitening(centres: Int8Rows, sharpness: float) -> Floats:
    """Turns closeness to the centres into features whose products are the kernel (Nyström)."""
    vectors = centres.vectors()
    spreads, axes = np.linalg.eigh(np.exp(sharpness * (vectors @ vectors.T - 1)))
    return (axes / np.sqrt(np.maximum(spreads, 0) + 0.01)).astype(np.float32)


def _dual(dense: Floats, words: sparse.csr_array, targets: Floats, without: Ints) -> Floats:
    """Kernel ridge regression by conjugate gradients, which never forms the kernel."""
    used = np.ones(len(targets), np.float32)
    used[without] = 0

    def times_kernel(dual: Floats) -> Floats:
        return used * (dense @ (dual @ dense) + words @ (dual @ words)) + RIDGE * dual

    kernel = LinearOperator((len(targets),) * 2, times_kernel, dtype=np.float32)
    return cg(kernel, used * targets, rtol=3e-3)[0]
