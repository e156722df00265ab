"""Writing a network node by node."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike

from onnx_wgsl.fixtures.models import make_model, node

from ..trial import Array


class Builder:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: dict[str, Array] = {}

    def constant(self, value: ArrayLike, name: str = "") -> str:
        name = name or f"constant_{len(self._constants)}"
        self._constants[name] = np.asarray(value)
        return name

    def node(self, operator: str, *inputs: str, name: str = "", **attributes: Any) -> str:
        return self.node_with([name or None], operator, *inputs, **attributes)[0]

    def node_with(self, outputs: Sequence[str | None], operator: str, *inputs: str, **attributes: Any) -> list[str]:
        """A node of several outputs. Those that are None get names of their own."""
        names = [f"{operator}_{len(self._nodes)}_{at}" if it is None else it for at, it in enumerate(outputs)]
        self._nodes.append(node(operator, inputs, names, name=names[0], **attributes))
        return names

    def model(self, inputs: Mapping[str, onnx.TypeProto], outputs: Sequence[str]) -> bytes:
        return make_model(self._nodes, inputs, outputs, self._constants, {"": 17}).SerializeToString()
