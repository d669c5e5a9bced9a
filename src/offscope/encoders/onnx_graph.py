"""Writing and running ONNX graphs."""

import os
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

_RUNTIME_OPERATORS = {"Gelu", "MatMulIntegerToFloat", "MultiHeadAttention"}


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

        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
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

    def _constant(self, value: Any) -> str:
        from onnx import numpy_helper

        array = np.asarray(value)
        if array.dtype == np.float64:
            array = array.astype(np.float32)
        self._constants.append(numpy_helper.from_array(array, f"constant_{len(self._constants)}"))
        return self._constants[-1].name


def open_session(model: bytes, threads: int = 1) -> "InferenceSession":
    """One thread by default: `offscope.support.threads` spreads whole batches, which scales better."""
    onnxruntime = _runtime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # it would keep a plan for every input shape ever seen
    if _int8_saturates():  # the cure halves the speed, so it is only for processors that need it
        options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(
        model,
        options,
        providers=["CPUExecutionProvider"],
        disabled_optimizers=["SkipLayerNormFusion"],  # the fused operator is 7 times slower
    )


def _runtime() -> ModuleType:
    # ONNX Runtime sends telemetry unless this is set before it loads; it has no other full switch.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    return onnxruntime


@cache
def _int8_saturates() -> bool:
    """Whether int8 products overflow here, as they do on x86 processors without VNNI.

    The probe multiplies by a 4 × 4 matrix of 127s. It is a file so that loading needs no `onnx`.
    """
    probe = files(__package__).joinpath("int8_probe.onnx").read_bytes()
    session = _runtime().InferenceSession(probe, providers=["CPUExecutionProvider"])
    return session.run(None, {"left": np.full((4, 4), 255, np.uint8)})[0].max() != 4 * 255 * 127
