"""From a ModelProto to a graph. Calls of the model's own functions are replaced by their bodies."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count, islice
from typing import Any

import numpy as np

from ..dtypes import dtype_of
from ..errors import MISFITS, Error, LimitError, ModelError, UnsupportedError
from ..limits import MAX_NODES
from ..runtime.gpu import gpu
from ..tensor import Tensor, Value, constant
from .extent import check_extent, standard_domain
from .graph import OURS, Graph, Node, ValueInfo, in_order
from .proto import Message
from .signatures import newest_opset
from .tensors import ExternalData, column_major, read_sparse_tensor, read_tensor

# Bytes. The GPU reorders a weight faster than the host does, but holds it twice meanwhile.
LARGEST_REPACKED = 32 << 20

# AttributeProto.AttributeType, and the field that holds each.
_ATTRIBUTE_FIELDS = {
    1: "f", 2: "i", 3: "s", 4: "t", 5: "g", 11: "sparse_tensor", 13: "tp",
    6: "floats", 7: "ints", 8: "strings", 9: "tensors",
}  # fmt: skip


def _opsets(imports: Iterable[Message]) -> dict[str, int]:
    opsets = {standard_domain(entry.domain): entry.version for entry in imports}
    if opsets.get("", 0) > newest_opset():
        raise UnsupportedError(
            f"the model uses opset {opsets['']}, and the newest known here is {newest_opset()}. "
            "Upgrade onnx-wgsl, or export the model for an older opset."
        )
    return opsets


def describe(name: str, proto: Message) -> ValueInfo:
    """From a TypeProto."""
    kind = proto.WhichOneof("value")
    if kind in ("sequence_type", "optional_type"):
        inner = describe(name, getattr(proto, kind).elem_type)
        return replace(inner, type=f"{'seq' if kind == 'sequence_type' else 'optional'}({inner.type})", ranked=False)
    if kind not in (None, "tensor_type"):
        raise UnsupportedError(f"{name!r} has a {kind.removesuffix('_type')} type, which is not supported")
    tensor = proto.tensor_type
    dtype = dtype_of(tensor.elem_type) if tensor.elem_type else None
    shape = [
        dim.dim_value if dim.HasField("dim_value") and dim.dim_value >= 0 else dim.dim_param or None
        for dim in tensor.shape.dim
    ]
    element = dtype.onnx_name if dtype else "undefined"
    return ValueInfo(name, f"tensor({element})", shape, dtype, tensor.HasField("shape"))


@dataclass(frozen=True)
class _Scope:
    """Inside a function, names are made unique, and attributes may refer to the caller's."""

    opsets: Mapping[str, int]
    prefix: str = ""
    arguments: Mapping[str, str] = field(default_factory=dict)
    attributes: Mapping[str, Any] = field(default_factory=dict)

    def name(self, name: str) -> str:
        return self.arguments.get(name, name and f"{self.prefix}{name}")


def _placed(tensor: Tensor) -> Tensor:
    """Large tensors go to the GPU one by one, so that the host never holds them all."""
    if not tensor.storage.static:
        tensor.storage.on(gpu())
    return tensor


class _Reader:
    def __init__(self, model: Message, external: ExternalData) -> None:
        self._external = external
        self._functions = {(standard_domain(it.domain), it.name, it.overload): it for it in model.functions}
        self._calls = count(1)
        check_extent(model.graph, self._functions)

    def graph(self, proto: Message, scope: _Scope) -> Graph:
        factors = {name for node in proto.node if node.op_type == "MatMul" for name in node.input[1:]}
        constants: dict[str, Value] = {
            scope.name(it.name): self._tensor(it, read_by_column=it.name in factors) for it in proto.initializer
        }
        for sparse in proto.sparse_initializer:
            constants[scope.name(sparse.values.name)] = _placed(read_sparse_tensor(sparse, self._external))
        inputs, outputs = ([scope.name(it.name) for it in values] for values in (proto.input, proto.output))
        given = {*inputs, *constants} - {""}
        nodes = []
        for node in in_order([*self._nodes(proto.node, scope)]):
            for name in given.intersection(node.outputs):
                raise ModelError(f"{node.label} defines {name!r}, which is already an input or an initializer")
            if (node.domain, node.op_type, len(node.outputs)) == ("", "Constant", 1):
                constants[node.outputs[0]] = _constant_value(node)
            else:
                nodes.append(node)
        declared = {scope.name(it.name): describe(it.name, it.type) for it in (*proto.output, *proto.input)}
        return Graph(nodes, inputs, outputs, constants, declared)

    def _tensor(self, proto: Message, read_by_column: bool = False) -> Tensor:
        tensor = read_tensor(proto, self._external)
        return _placed(column_major(tensor) if read_by_column and tensor.nbytes > LARGEST_REPACKED else tensor)

    def _nodes(self, protos: Iterable[Message], scope: _Scope) -> Iterator[Node]:
        for proto in protos:
            domain = standard_domain(proto.domain)
            inputs, outputs = [*map(scope.name, proto.input)], [*map(scope.name, proto.output)]
            try:
                attributes = self._attributes(proto.attribute, scope)
            except Error as error:
                error.args = (f"{Node(proto.op_type, inputs, outputs, name=proto.name).label}: {error}",)
                raise
            function = self._functions.get((domain, proto.op_type, proto.overload))
            if function is None:
                # ONNX Runtime's tools often leave out the import of their own domain.
                yield Node(proto.op_type, inputs, outputs, attributes, domain, scope.opsets.get(domain, 1), proto.name)
                continue
            inner = _Scope(
                opsets={**scope.opsets, **_opsets(function.opset_import)},
                prefix=f"{proto.name or proto.op_type}{OURS}{next(self._calls)}/",
                arguments=dict.fromkeys(function.input, "") | dict(zip(function.input, inputs, strict=False)),
                attributes=self._attributes(function.attribute_proto, scope) | attributes,
            )
            yield from self._nodes(function.node, inner)
            for formal, actual in zip(function.output, outputs, strict=False):
                yield Node("Identity", [inner.name(formal)], [actual], name=proto.name)

    def _attributes(self, protos: Iterable[Message], scope: _Scope) -> dict[str, Any]:
        values = {
            str(it.name): scope.attributes.get(it.ref_attr_name) if it.ref_attr_name else self._attribute(it, scope)
            for it in protos
        }
        return {name: value for name, value in values.items() if value is not None}

    def _attribute(self, proto: Message, scope: _Scope) -> Any:
        if proto.type not in _ATTRIBUTE_FIELDS:
            raise ModelError(f"the attribute {proto.name!r} has the unknown type {proto.type}")
        kind = _ATTRIBUTE_FIELDS[proto.type]
        value = getattr(proto, kind)
        match kind:
            case "s":
                return value.decode(errors="replace")
            case "strings":
                return [item.decode(errors="replace") for item in value]
            case "t":
                return self._tensor(value)
            case "tensors":
                return [*map(self._tensor, value)]
            case "sparse_tensor":
                return _placed(read_sparse_tensor(value, self._external))
            case "g":
                return self.graph(value, scope)
            case "tp":
                return describe(proto.name, value)
        return value if kind in ("f", "i") else list(value)


def _constant_value(node: Node) -> Value:
    match list(node.attributes.items()):
        case [("value" | "sparse_value", Tensor() as tensor)]:
            return tensor
        case [("value_float" | "value_floats", value)]:
            return constant(np.array(value, np.float32))
        case [("value_int" | "value_ints", value)]:
            return constant(np.array(value, np.int64))
    raise UnsupportedError(f"{node.label} must have one numeric value, not {list(node.attributes)}")


def read_graph(model: Message, external: ExternalData) -> Graph:
    if not model.opset_import:  # which follow the graph in the file
        raise ModelError("the model names no opset, so it was probably cut short. Download or export it again.")
    try:
        graph = _Reader(model, external).graph(model.graph, _Scope(_opsets(model.opset_import)))
    except MISFITS as error:
        raise ModelError(f"the model is damaged ({error}). Download or export it again.") from error
    # A function can use a graph that it is given many times, which only shows now.
    if model.functions and any(islice(graph.all_nodes(), MAX_NODES, None)):
        raise LimitError(f"the model has more than the limit of {MAX_NODES:,} nodes")
    for name in graph.captures:
        reader = next((node.label for node in graph.nodes if name in node.reads), "the graph's output")
        raise ModelError(f"{reader} needs {name!r}, which nothing in the model defines")
    return graph
