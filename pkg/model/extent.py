"""How large a model will be once its functions are expanded, found without expanding them."""

from collections.abc import Iterable, Mapping
from math import prod
from typing import NamedTuple

from ..dtypes import dtype_of
from ..errors import LimitError
from ..limits import MAX_NESTING, MAX_NODES, MAX_RANK, MAX_WEIGHT_BYTES
from .proto import Message

FunctionKey = tuple[str, str, str]  # domain, name and overload


class Extent(NamedTuple):
    nodes: int = 0
    weight_bytes: int = 0


def standard_domain(name: str) -> str:
    return "" if name == "ai.onnx" else name


def _total(parts: Iterable[Extent]) -> Extent:
    return Extent(*map(sum, zip(*parts, strict=True)))


def _weights(dims: Message, data_type: int) -> Extent:
    return Extent(0, max(prod(dims[:MAX_RANK]), 0) * dtype_of(data_type).bits // 8)


class _Measure:
    def __init__(self, functions: Mapping[FunctionKey, Message]) -> None:
        self._functions = functions
        self._known: dict[tuple[FunctionKey, int], Extent] = {}

    def graph(self, proto: Message, depth: int) -> Extent:
        dense = (_weights(it.dims, it.data_type) for it in proto.initializer)
        sparse = (_weights(it.dims, it.values.data_type) for it in proto.sparse_initializer)
        return _total([self._nodes(proto.node, depth), *dense, *sparse])

    def _nodes(self, protos: Message, depth: int) -> Extent:
        if depth > MAX_NESTING:
            raise LimitError(f"subgraphs and functions are nested more than {MAX_NESTING} deep, or a function recurses")
        parts = [Extent(len(protos))]
        for proto in protos if len(protos) <= MAX_NODES else ():
            parts += self._attributes(proto.attribute, depth)
            if self._functions:
                parts.append(self._call((standard_domain(proto.domain), proto.op_type, proto.overload), depth + 1))
        return _total(parts)

    def _call(self, key: FunctionKey, depth: int) -> Extent:
        if (function := self._functions.get(key)) is None:
            return Extent()
        if (key, depth) not in self._known:
            defaults = self._attributes(function.attribute_proto, depth)
            self._known[key, depth] = _total([self._nodes(function.node, depth), *defaults])
        return self._known[key, depth]

    def _attributes(self, protos: Message, depth: int) -> Iterable[Extent]:
        for proto in protos:
            if proto.type == proto.GRAPH:
                yield self.graph(proto.g, depth + 1)
            elif proto.type == proto.TENSOR and not proto.ref_attr_name:
                yield _weights(proto.t.dims, proto.t.data_type)
            elif proto.type == proto.SPARSE_TENSOR and not proto.ref_attr_name:
                yield _weights(proto.sparse_tensor.dims, proto.sparse_tensor.values.data_type)


def check_extent(graph: Message, functions: Mapping[FunctionKey, Message]) -> None:
    nodes, weight_bytes = _Measure(functions).graph(graph, 0)
    if nodes > MAX_NODES:
        raise LimitError(f"the model has {nodes:,} nodes, and the limit is {MAX_NODES:,}")
    if weight_bytes > MAX_WEIGHT_BYTES:
        raise LimitError(f"the model's weights take {weight_bytes:,} bytes, and the limit is {MAX_WEIGHT_BYTES:,}")
