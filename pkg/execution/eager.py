"""`ops.Name(...)`: a graph of one node, whose program is kept for the next call."""

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from .. import dtypes
from ..device.waiting import block
from ..errors import InputError, require
from ..model.graph import NEWEST, Graph, Node
from ..model.signatures import Parameter, Signature, newest_opset, signature_at, versions
from ..ops.describing import python_signature
from ..ops.registry import INTERNAL, Operator, domains, find
from ..runtime.gpu import Gpu, gpu
from ..tensor import Tensor, Value, as_array, constant, wrap
from .memo import Memo
from .program import Program, Segment
from .transfer import detach

_segments = Memo[Segment](most=1024, budget=16 << 20)  # of all calls, which nobody can close


def function_for(name: str) -> Callable[..., Any] | None:
    usual = min(set(domains(name)) - {INTERNAL}, default=None)
    if usual is None or not (described := find(usual, name)):
        return None

    def call(*inputs: Any, domain: str = usual, opset: int = NEWEST, outputs: int = 0, **keywords: Any) -> Any:
        require(operator := find(domain, name), f"the domain {domain!r} has no operator {name}")
        signature = signature_at(domain, name, opset)
        if signature and "opset" in signature.attributes:  # QLinearSoftmax
            keywords["opset"] = min(opset, newest_opset())
        arguments = _with_named_inputs(signature, inputs, keywords)
        values = _as_values(signature, arguments)
        count = outputs or _default_outputs(signature, arguments, keywords)
        attributes = tuple((key, _frozen(value)) for key, value in keywords.items() if value is not None)
        names = tuple("" if value is None else f"input {at}" for at, value in enumerate(values))
        device = gpu()
        # A seed starts afresh, and the cache would keep a tensor alive.
        once = keywords.get("seed") is not None or any(isinstance(value, Tensor) for _, value in attributes)
        build = _program.__wrapped__ if once else _program
        program = build(device, operator, domain, name, opset, names, count, attributes, repr(attributes))
        results = block(program.run(dict(zip(names, values, strict=True))), "await InferenceSession.run_async")
        detach(device, results)
        return results[0] if count == 1 else tuple(results)

    call.__name__ = call.__qualname__ = name
    call.__doc__ = described.function.__doc__
    if known := versions(usual, name):
        call.__signature__ = python_signature(known[-1])  # type: ignore[attr-defined]
    return call


@lru_cache(maxsize=256)
def _program(
    device: Gpu,
    _operator: Operator | None,  # in the key, since a notebook may register a name again
    domain: str,
    name: str,
    opset: int,
    inputs: tuple[str, ...],
    count: int,
    attributes: tuple[tuple[str, Hashable], ...],
    _spelling: str,  # in the key, since -0.0 equals 0.0
) -> Program:
    outputs = [f"output {at}" for at in range(count)]
    thawed = {key: list(value) if isinstance(value, tuple) else value for key, value in attributes}
    node = Node(name, list(inputs), outputs, thawed, domain, opset, name="ops")
    return Program(Graph([node], list(inputs), outputs), device, _segments)


def _frozen(value: Any) -> Hashable:
    """An attribute as ONNX would hold it, in a form that can key a cache."""
    if isinstance(value, np.ndarray):
        return constant(value.copy())
    if isinstance(value, list | tuple | range):
        return tuple(map(_frozen, value))
    if isinstance(value, dtypes.DType | np.dtype | type):
        return dtypes.dtype_of(value).code
    frozen: Hashable = value.item() if isinstance(value, np.generic) else value
    return frozen


def _with_named_inputs(signature: Signature | None, inputs: Sequence[Any], keywords: dict[str, Any]) -> list[Any]:
    """Move inputs that were given by name out of `keywords`."""
    later = signature.inputs[len(inputs) :] if signature else ()
    return [*inputs, *(keywords.pop(parameter.name, None) for parameter in later if parameter.option != "variadic")]


def _default_outputs(signature: Signature | None, inputs: Sequence[Any], keywords: dict[str, Any]) -> int:
    options = [parameter.option for parameter in signature.outputs] if signature else []
    if options == ["variadic"]:  # Split
        return int(keywords.get("num_outputs") or len(keywords.get("split") or inputs[-1]))
    return max(options.count("single"), 1)


def _as_values(signature: Signature | None, inputs: Sequence[Any]) -> list[Value]:
    """Arrays keep their type. Python numbers take that of a sibling input, or else one that the operator allows."""
    typed = [wrap(np.asarray(it)) if isinstance(it, (np.ndarray, np.generic)) else it for it in inputs]
    if all(it is None or isinstance(it, Tensor) for it in typed):
        return typed
    parameters = [signature.input(at) if signature else None for at in range(len(inputs))]
    bound = {
        it.variable: value.dtype
        for it, value in zip(parameters, typed, strict=True)
        if it and isinstance(value, Tensor)
    }

    def convert(parameter: Parameter | None, value: Any) -> Value:
        if value is None or isinstance(value, Tensor):
            return value
        if parameter and isinstance(value, list) and all("seq(" in it for it in parameter.types):
            return [item if isinstance(item, Tensor) else Tensor(item) for item in value]
        array = as_array(value)
        allowed = [it for it in dtypes.ALL if not parameter or f"tensor({it.onnx_name})" in parameter.types]
        natural = dtypes.float32 if array.dtype.kind == "f" else dtypes.dtype_of(array.dtype)
        sibling = bound.get(parameter.variable) if parameter and parameter.variable else None
        dtype = sibling or (natural if natural in allowed or not allowed else allowed[0])
        if dtype.kind != "float" and not np.array_equal(array, array.astype(dtype.numpy)):
            raise InputError(f"{value!r} cannot be held exactly in {dtype}")
        return Tensor(array, dtype)

    return [convert(*pair) for pair in zip(parameters, typed, strict=True)]
