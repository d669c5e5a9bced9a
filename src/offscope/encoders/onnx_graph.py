"""Writing and running ONNX graphs."""

from collections.abc import Sequence
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from offscope.support.process import environment

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

_RUNTIME_OPERATORS = {"Gelu", "MatMulIntegerToFloat", "MultiHeadAttention", "RotaryEmbedding"}


class Graph:
    """A graph under construction. Values are known by name; arrays become constants."""

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._inputs: list[Any] = []

    def input(self, name: str, dtype: DTypeLike, shape: Sequence[int | str]) -> str:
        from onnx import helper

        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        from onnx import helper

        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        output = f"{operator}_{len(self._nodes)}"
        domain = "com.microsoft" if operator in _RUNTIME_OPERATORS else ""
        self._nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def serialize(self, *outputs: str) -> bytes:
        """The model file, with float32 `outputs`."""
        from onnx import TensorProto, helper

        results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self._nodes, "offscope", self._inputs, results, self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()

    def constant(self, value: Any) -> str:
        from onnx import numpy_helper

        array = np.asarray(value)
        if array.dtype == np.float64:
            array = array.astype(np.float32)
        self._constants.append(numpy_helper.from_array(array, f"constant_{len(self._constants)}"))
        return self._constants[-1].name


def open_session(model: bytes, mend_overflow: bool = False) -> "InferenceSession":
    """It runs on the caller's thread: spreading whole batches over the cores scales better.

    `mend_overflow` halves the speed of int8 products, so that none overflows.
    """
    onnxruntime = _runtime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a plan for every input shape ever seen
    if mend_overflow:
        options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(
        model,
        options,
        providers=["CPUExecutionProvider"],
        disabled_optimizers=["SkipLayerNormFusion"],  # the fused operator is 7 times slower
    )


@cache
def _runtime() -> ModuleType:
    # ONNX Runtime sends telemetry unless it finds this as it loads; it has no other full switch.
    with environment({"ORT_DISABLE_TELEMETRY": "1"}):
        import onnxruntime

    return onnxruntime
