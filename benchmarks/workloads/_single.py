"""Workloads of one operator, on seeded data."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from onnx_wgsl.fixtures.models import make_model, node, tensor_type

from ..trial import Array
from . import Workload


@dataclass(frozen=True)
class Input:
    """An input that is made only when its workload runs."""

    make: Callable[[np.random.Generator], Array]
    constant: bool


def feed(*shape: int, dtype: str = "float32", high: int | None = None, constant: bool = False) -> Input:
    """Normal floats, or integers over their whole range or from 0 to below `high`."""

    def make(rng: np.random.Generator) -> Array:
        if np.dtype(dtype).kind == "f":
            return np.asarray(rng.standard_normal(shape, np.float32), dtype)
        low, top = (0, high or 2) if high or dtype == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        return np.asarray(rng.integers(low, top, shape), dtype)

    return Input(make, constant)


def weight(*shape: int, dtype: str = "float32", high: int | None = None) -> Input:
    return feed(*shape, dtype=dtype, high=high, constant=True)


def single(
    name: str,
    operator: str,
    inputs: Sequence[Input | Array | np.generic | None],
    attributes: Mapping[str, Any] | None = None,
    *,
    outputs: int = 1,
    opset: int = 21,
    tolerance: float = 1e-4,
    stand_in: Workload | None = None,
) -> Workload:
    """A plain array among `inputs` is a constant, and None is an absent input."""
    names = ["" if value is None else f"x{at}" for at, value in enumerate(inputs)]
    results = [f"y{at}" for at in range(outputs)]

    def values(constant: bool) -> dict[str, Array]:
        return {
            names[at]: value.make(np.random.default_rng(at)) if isinstance(value, Input) else np.asarray(value)
            for at, value in enumerate(inputs)
            if value is not None and getattr(value, "constant", True) == constant
        }

    def model(_weights: object) -> bytes:
        declared = {key: tensor_type(value.dtype, value.shape) for key, value in values(constant=False).items()}
        nodes = [node(operator, names, results, **attributes or {})]
        return make_model(nodes, declared, results, values(constant=True), {"": opset}).SerializeToString()

    return Workload(name, model, lambda: values(constant=False), tolerance, stand_in)
