"""A node joined to its operator's function, and checked against the operator's signature."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from inspect import Parameter
from itertools import chain, repeat
from typing import Any

import numpy as np

from ..context import holding
from ..errors import MISFITS, Error, InputError, LimitError, ModelError, UnsupportedError, require
from ..kernels.steps import current_node
from ..limits import check_shape
from ..model.graph import Graph, Node
from ..model.signatures import Signature, signature_at, versions
from ..tensor import Tensor, Value, constant, tensors_in
from .registry import MICROSOFT, find

# ONNX Runtime's layout optimizer moves standard operators here, with channels last in their first input and output.
CHANNELS_LAST = "com.ms.internal.nhwc"

# While set, this is told of each node that is called, and of its results.
observer: ContextVar[Callable[[Node, Sequence[Value]], None] | None] = ContextVar("observer", default=None)

_ATTRIBUTE_TYPES: dict[str, Any] = {"int": int, "float": float | int, "string": str, "tensor": Tensor}


def _key(node: Node) -> tuple[str, str]:
    if node.domain != CHANNELS_LAST:
        return node.domain, node.op_type
    return (MICROSOFT, "FusedConv") if node.op_type == "Conv" else ("", node.op_type)  # Conv may have an activation


def check_supported(graph: Graph) -> None:
    missing: dict[str, list[str]] = {}
    for node in graph.all_nodes():
        if not find(*_key(node)):
            name = f"{node.domain}.{node.op_type}".lstrip(".")
            missing.setdefault(name, []).append(repr(node.name or next(iter(node.outputs), "")))
    if missing:
        lines = (f"\n  {name}, in {', '.join(nodes)}" for name, nodes in missing.items())
        raise UnsupportedError(f"the model uses operators that are not supported:{''.join(lines)}")


def _has_type(value: object, kind: str) -> bool:
    if kind.endswith("s"):
        return isinstance(value, list) and all(_has_type(item, kind[:-1]) for item in value)
    return isinstance(value, _ATTRIBUTE_TYPES.get(kind, object))


def _count_inputs(signature: Signature, names: Sequence[str]) -> None:
    for formal, name in zip(signature.inputs, chain(names, repeat("")), strict=False):
        require(name or formal.option != "single", f"the input {formal.name} is missing")
    if names and signature.input(len(names) - 1) is None:
        raise InputError(f"it takes at most {len(signature.inputs)} inputs, not {len(names)}")


def _as_tensor(value: Any) -> Tensor:
    array = np.asarray(value)
    return constant(array.astype(np.float32 if array.dtype.kind == "f" and array.size else np.int64))


class BoundNode:
    def __init__(self, node: Node) -> None:
        self.inputs, self.attributes = node.inputs, node.attributes
        self._node = node
        if not (operator := find(*_key(node))):
            raise UnsupportedError(f"{node.label}: this operator is not supported")
        self._operator = operator
        self.is_async = self._operator.is_async
        self.counts_runs = "run" in self._operator.parameters
        self.is_pure = not (self.is_async or self.counts_runs)
        self._signature = signature_at(*_key(node), node.opset)
        with self._named():
            if self._signature is None and (known := versions(*_key(node))):
                raise ModelError(f"this operator came with opset {known[0].since}, and the model uses {node.opset}")
            self._keywords = self._bind_attributes(self._signature)
            if self._signature:
                _count_inputs(self._signature, node.inputs)

    def call(self, inputs: Sequence[Value], run: Value = None) -> dict[str, Value]:
        keywords = self._keywords | {"run": run} if self.counts_runs else self._keywords
        with self._named():
            return self._by_name(self._operator.function(*self._checked(inputs), **keywords))

    async def call_async(self, inputs: Sequence[Value], bodies: Mapping[str, Any]) -> dict[str, Value]:
        with self._named():
            return self._by_name(await self._operator.function(*self._checked(inputs), **{**self._keywords, **bodies}))

    @contextmanager
    def _named(self) -> Iterator[None]:
        """Put the node's name on its kernels and errors."""
        try:
            with holding(current_node, self._node.label):
                yield
        except Error as error:
            error.args = (f"{self._node.label}: {error}",)
            raise
        except MemoryError as error:
            raise LimitError(f"{self._node.label}: the host is out of memory ({error})") from error
        except MISFITS as error:
            raise InputError(f"{self._node.label}: its inputs or attributes do not fit together ({error})") from error

    def _bind_attributes(self, signature: Signature | None) -> dict[str, Any]:
        parameters, given = self._operator.parameters, dict(self._node.attributes)
        open_ended = any(parameter.kind is Parameter.VAR_KEYWORD for parameter in parameters.values())
        declared = signature.attributes if signature else {}
        for name, attribute in declared.items():
            if name in given:
                require(
                    _has_type(given[name], attribute.type), f"the attribute {name} must be of type {attribute.type}"
                )
            elif attribute.default is not None:
                given[name] = attribute.default
            else:
                require(not attribute.required, f"the attribute {name} is missing")
        keywords = {}
        for name, value in given.items():
            require(name in declared or name in parameters or not signature, f"there is no attribute {name!r}")
            if name in parameters and parameters[name].kind is Parameter.POSITIONAL_OR_KEYWORD:
                keywords[name] = _as_tensor(value)
            elif name in parameters or open_ended:
                keywords[name] = value
            elif name not in declared or value != declared[name].default:
                raise UnsupportedError(f"the attribute {name}={value!r} is not supported")
        wanted = max((at + 1 for at, name in enumerate(self._node.outputs) if name), default=0)
        context = {"opset": signature.since if signature else self._node.opset, "outputs": wanted}
        return {name: value for name, value in context.items() if name in parameters} | keywords

    def _checked(self, given: Sequence[Value]) -> list[Value]:
        inputs = list(given)
        if self._signature:
            self._check_types(self._signature, inputs)
        while inputs and not self.inputs[len(inputs) - 1]:
            inputs.pop()
        if self._node.domain == CHANNELS_LAST and isinstance(inputs[0], Tensor) and inputs[0].ndim > 1:
            inputs[0] = inputs[0].moveaxis(-1, 1)
        return inputs

    def _check_types(self, signature: Signature, inputs: Sequence[Value]) -> None:
        bound: dict[str | None, tuple[str, Tensor]] = {}
        for at, value in enumerate(inputs):
            parameter = signature.input(at)
            assert parameter  # they have been counted
            name, _, variable, types = parameter
            if isinstance(value, list):
                require(any("seq(" in it for it in types), f"the input {name} must be a tensor, not a sequence")
            elif value is None:
                optional = parameter.option == "optional" or any("optional(" in it for it in types)
                require(optional, f"the input {name} has no value")
            else:
                spelled = f"tensor({value.dtype.onnx_name})"
                if spelled not in types and f"optional({spelled})" not in types:
                    raise InputError(f"the input {name} cannot be {spelled}; it may be {', '.join(types)}")
                first, other = bound.setdefault(variable, (name, value))
                if variable and other.dtype is not value.dtype:
                    raise InputError(f"{first} is {other.dtype} and {name} is {value.dtype}, but they must be alike")

    def _by_name(self, returned: Any) -> dict[str, Value]:
        results = list(returned) if isinstance(returned, tuple) else [returned]
        if any(self._node.outputs[len(results) :]):
            raise UnsupportedError(f"it gives {len(results)} outputs here, not {len(self._node.outputs)}")
        for tensor in tensors_in(results):
            check_shape(tensor.shape)
        if self._node.domain == CHANNELS_LAST and results[0].ndim > 1:
            results[0] = results[0].moveaxis(1, -1)
        if observe := observer.get():
            observe(self._node, results)
        return {name: value for name, value in zip(self._node.outputs, results, strict=False) if name}
