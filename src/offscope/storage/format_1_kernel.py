"""The `kernel` of format 1, as weights for today's. Its score was

    best output + 0.4 · nearest example - 0.15 · word conflict - a weight · output for negatives

The first two are signals today as well. Conflicts go into the weights of the words, and the output
for negatives, which holds what logs taught, becomes the lessons.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper
from scipy import sparse

from offscope.data.training_set import TrainingSet
from offscope.encoders.int8_rows import Int8Rows
from offscope.encoders.words import WordFeatures
from offscope.methods.kernel.features import Featurizer
from offscope.methods.kernel.head import SIGNALS
from offscope.methods.kernel.lessons import Lessons
from offscope.methods.kernel.scope import LOGITS_PER_OUTPUT, Scope
from offscope.support.arrays import Floats, Ints, unit_rows
from offscope.support.state import State

_NEAREST, _NEAREST_WITH_ONE_INTENT, _CONFLICT = 0.4, 1.4, 0.15
_WORD_SHARE, _RUN_LENGTH = 0.72, 4
# A ridge regression misses a row that is left out by its dual weight times about this variance.
_LEFT_OUT_VARIANCE = 0.5


def with_wide_weights(encoder: State) -> State:
    return replace(encoder, values=encoder.values | {"wide_weights": True})


def kernel_state(model: State, data: TrainingSet, clean: Callable[[str], str]) -> State:
    method = model.parts["method"]
    head, count = method.parts["head"], len(data.intents)
    words = WordFeatures(
        **method.parts["words"].values, word_share=_WORD_SHARE, run_length=_RUN_LENGTH
    )
    whole = _centres(head.files["centres.onnx"])
    centres = unit_rows(whole.astype(np.float32))
    word_weights = head.arrays["word_weights"] - _conflict_weights(head, words, data)
    kept = "gains", "label_rows", "label_cells", "dual", "dual_columns", "dual_ends"
    arrays: dict[str, Any] = {name: head.arrays[name] for name in kept}
    arrays |= {
        "word_weights": np.pad(word_weights, ((0, 0), (0, count))).astype(np.float16),
        "terms": np.zeros((len(whole), 1), np.int32),
        "term_values": np.zeros((len(whole), 1), np.float32),
    }
    weights = {"best": 1, "nearest": _NEAREST if count > 1 else _NEAREST_WITH_ONE_INTENT}
    scope = Scope(
        LOGITS_PER_OUTPUT * np.array([weights.get(name, 0.0) for name in SIGNALS]), np.zeros(2)
    )
    sharpness = head.values["sharpness"]
    parts = {
        "encoder": with_wide_weights(method.parts["encoder"]),
        "featurizer": Featurizer(words, sharpness, 1.0, {}).state(),
        "head": State(
            {"sharpness": sharpness}, arrays, parts={"centres": Int8Rows.of(centres).state()}
        ),
        "scope": scope.state(),
    }
    if len(arrays["label_cells"]) > count:
        parts["lessons"] = _lessons(head, model.parts["memory"], whole, clean).state()
    return State(parts=parts)


def _centres(graph: bytes) -> Ints:
    """(centres, d), from the one int8 product in the head's graph."""
    found = onnx.load_from_string(graph).graph
    [product] = [node for node in found.node if node.op_type == "MatMulIntegerToFloat"]
    [columns] = [constant for constant in found.initializer if constant.name == product.input[1]]
    return numpy_helper.to_array(columns).T


def _conflict_weights(head: State, words: WordFeatures, data: TrainingSet) -> Floats:
    """(terms, cells). A conflict was the root of a sum of squares; a line is fitted to that."""
    squares, rows = head.arrays["conflicts"], head.arrays["conflict_rows"]
    features, _ = words.encode(data.texts[:: 1 + len(data.texts) // 2000])
    conflicts = np.sqrt(squares)[rows]
    exact, linear = np.sqrt((features > 0).astype(np.float32) @ squares[rows]), features @ conflicts
    slope = np.vdot(exact, linear) / max(np.vdot(linear, linear), 1e-9)
    cells = np.arange(head.arrays["word_weights"].shape[1])
    labels = np.searchsorted(head.arrays["label_cells"], cells, "right") - 1
    return _CONFLICT * slope * np.pad(conflicts, ((0, 0), (0, 1)))[:, labels]


def _lessons(head: State, memory: State, whole: Ints, clean: Callable[[str], str]) -> Lessons:
    arrays = head.arrays
    cells, weight = slice(arrays["label_cells"][-1], None), -head.values["negative_weight"]
    parts = arrays["dual"], arrays["dual_columns"], arrays["dual_ends"]
    dual = sparse.csr_array(parts, (len(parts[2]) - 1, len(whole)))[cells].mean(axis=0)
    # The examples' vectors were rounded in the same way, so equal bytes mean the same row.
    pairs = zip(memory.arrays["vectors"], memory.values["quoted"], strict=True)
    texts = {vector.tobytes(): text for vector, (text, intent) in pairs if intent is not None}
    used = np.flatnonzero(dual)
    optimism = {
        clean(text): float(weight * min(dual[row], 0) * _LEFT_OUT_VARIANCE)
        for row in used
        if (text := texts.get(whole[row].tobytes()))
    }
    return Lessons(
        Int8Rows.of(unit_rows(whole[used].astype(np.float32))),
        (weight * dual[used]).astype(np.float32),
        weight * arrays["word_weights"][:, cells].astype(np.float32).mean(axis=1),
        head.values["sharpness"],
        optimism,
        ceiling=0.0,
    )
