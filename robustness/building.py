"""Models, valid or not, made without the `onnx` package, which Pyodide lacks."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

import onnx_wgsl as ow
from onnx_wgsl.dtypes import Array, dtype_of
from onnx_wgsl.model.proto import Message, model_class

Fields = dict[str, Any]  # of a message
Declared = tuple[str, Sequence[int | str] | None]  # a type's name, and a shape


def tensor(name: str, value: Any) -> Fields:
    array = np.asarray(value)
    return {"name": name, "dims": array.shape, "data_type": dtype_of(array.dtype).code, "raw_data": array.tobytes()}


def _attribute(value: Any) -> Fields:
    match value:
        case {"node": _}:
            return {"type": "GRAPH", "g": value}
        case np.ndarray():
            return {"type": "TENSOR", "t": tensor("", value)}
        case str():
            return {"type": "STRING", "s": value.encode()}
        case float():
            return {"type": "FLOAT", "f": value}
        case int():
            return {"type": "INT", "i": value}
    return {"type": "INTS", "ints": value}


def node(operator: str, inputs: str | list[str], outputs: str | list[str], name: str = "", **attributes: Any) -> Fields:
    """Names come as a list, or as one string with spaces between them."""
    domain, _, op_type = operator.rpartition(".")
    inputs, outputs = (names.split() if isinstance(names, str) else names for names in (inputs, outputs))
    stated = [{"name": key, **_attribute(value)} for key, value in attributes.items()]
    return {"op_type": op_type, "domain": domain, "input": inputs, "output": outputs, "name": name, "attribute": stated}


def _value_info(name: str, declared: Declared | None) -> Fields:
    if declared is None:
        return {"name": name}
    dtype, shape = declared
    dims = [{"dim_param" if isinstance(size, str) else "dim_value": size} for size in shape or ()]
    described = {"elem_type": dtype_of(dtype).code} | ({} if shape is None else {"shape": {"dim": dims}})
    return {"name": name, "type": {"tensor_type": described}}


def graph(
    nodes: Sequence[Fields], inputs: str | Mapping[str, Declared | None] = "x", outputs: Any = "y", **weights: Any
) -> Fields:
    """Inputs that come as one string of names take any type and shape."""
    declared = dict.fromkeys(inputs.split()) if isinstance(inputs, str) else inputs
    return {
        "node": nodes,
        "input": [_value_info(*item) for item in declared.items()],
        "output": [{"name": name} for name in (outputs.split() if isinstance(outputs, str) else outputs)],
        "initializer": [tensor(*item) for item in weights.items()],
    }


def model(nodes: Sequence[Fields], *names: Any, **weights: Any) -> Message:
    """The arguments are those of `graph`."""
    return model_class()(ir_version=10, opset_import=[{"version": 21}], graph=graph(nodes, *names, **weights))


def normal(*shape: int, seed: int = 0) -> Array:
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def whole(*shape: int, seed: int = 0) -> Array:
    """Small whole floats, whose sums are exact in any order."""
    return np.random.default_rng(seed).integers(-3, 4, shape).astype(np.float32)


async def run(source: Any, **feeds: Any) -> list[Any]:
    with await ow.InferenceSession.create(source) as session:
        return await session.run_async(None, feeds)


def assert_equal(got: Any, want: Any) -> None:
    got, want = np.asarray(got), np.asarray(want)
    assert got.shape == want.shape and np.array_equal(got, want), f"got {got!r}, want {want!r}"


@contextmanager
def refused(kind: type[BaseException], *phrases: str) -> Iterator[None]:
    """The block must raise this kind of error, with all these phrases in its message."""
    try:
        yield
    except kind as error:
        assert all(phrase in str(error) for phrase in phrases), f"{phrases} are not all in {error!r}"
    else:
        raise AssertionError(f"no {kind.__name__} with {phrases}")


@contextmanager
def replaced(owner: object, name: str, value: Any) -> Iterator[None]:
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)
