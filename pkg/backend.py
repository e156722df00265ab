"""ONNX's backend interface, so that `onnx.backend.test` and tools like it can drive this package. Needs `onnx`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper
from onnx.backend import base

from .dtypes import DType
from .errors import Error, require
from .session import InferenceSession


def _narrowed(value: Any, dtype: DType | None) -> Any:
    """Sessions widen the types that NumPy lacks. ONNX's tools expect them as `ml_dtypes`."""
    if isinstance(value, list):
        return [_narrowed(item, dtype) for item in value]
    if value is None or dtype is None or dtype.native:
        return value
    return value.astype(helper.tensor_dtype_to_np_dtype(dtype.code))


class PreparedModel(base.BackendRep):
    def __init__(self, session: InferenceSession) -> None:
        self.session = session

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """`inputs` are by name, in the model's order, or one array."""
        if not isinstance(inputs, Mapping):
            names = [declared.name for declared in self.session.get_inputs()]
            values = [inputs] if isinstance(inputs, np.ndarray) else list(inputs)
            require(len(values) <= len(names), f"the model has {len(names)} inputs, not {len(values)}")
            inputs = dict(zip(names, values, strict=False))
        declared = self.session.get_outputs()
        results = map(_narrowed, self.session.run(None, inputs), (output.dtype for output in declared))
        return base.namedtupledict("Outputs", [output.name for output in declared])(*results)


class Backend(base.Backend):
    @classmethod
    def supports_device(cls, device: str) -> bool:
        """ONNX knows only "CPU" and "CUDA", which say where the caller's arrays are."""
        return device.partition(":")[0] == "CPU"

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> PreparedModel:
        return PreparedModel(InferenceSession(model))

    @classmethod
    def is_compatible(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> bool:
        try:
            InferenceSession(model).close()
        except Error:
            return False
        return True

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Sequence[tuple[np.dtype[Any], tuple[int, ...]]] | None = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        names = [list(filter(None, names)) for names in (node.input, node.output)]
        declared = [[helper.make_empty_tensor_value_info(name) for name in dict.fromkeys(it)] for it in names]
        version = kwargs.get("opset_version", 1 if node.domain else onnx.defs.onnx_opset_version())
        graph = helper.make_graph([node], node.op_type, declared[0], declared[1])
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid(node.domain, version)])
        feeds = inputs if isinstance(inputs, Mapping) else dict(zip(names[0], inputs, strict=True))
        return cls.prepare(model).run(feeds)


is_compatible = Backend.is_compatible
prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device
