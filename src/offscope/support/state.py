"""The plain values that one part of a model hands over to be saved."""

from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray


@dataclass
class State:
    """Nothing here can run code when it is loaded.

    Attributes:
        values: Saved as JSON.
        arrays: Saved as safetensors.
        files: Saved as they are, by file name: ONNX graphs and tokenizers.
        parts: The states of the parts that this one is made of.
    """

    values: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    parts: dict[str, "State"] = field(default_factory=dict)
