"""Cases of one node whose first input arrives as a view, as it does from the nodes before it in a model."""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import ml_dtypes
import numpy as np

from onnx_wgsl.dtypes import Array
from onnx_wgsl.fixtures import Draft, Tolerance
from onnx_wgsl.fixtures.build import Const, graph_case, node
from onnx_wgsl.fixtures.reference import Reference, default_reference

View = Literal["plain", "channels_last", "reversed"]


def noise(*shape: int, dtype: str = "float32", low: int | None = None, high: int | None = None) -> Array:
    """Normal floats, or integers over their whole range or from `low` to below `high`. The arguments are the seed."""
    rng = np.random.default_rng(zlib.crc32(repr((shape, dtype, low, high)).encode()))
    if "float" in dtype:
        return np.asarray(rng.standard_normal(shape)).astype(dtype)
    if high is None and dtype != "bool":
        limits = ml_dtypes.iinfo(dtype)
        return np.asarray(rng.integers(limits.min, limits.max, shape, "uint64" if dtype[0] == "u" else "int64")).astype(
            dtype
        )
    return np.asarray(rng.integers(low or 0, high or 2, shape)).astype(dtype)


def ints(*values: int) -> Const:
    return Const(np.array(values, np.int64))


def case(
    operator: str,
    title: str,
    inputs: Sequence[Any],
    attributes: Mapping[str, Any] | None = None,
    *,
    view: View = "plain",
    outputs: int = 1,
    opset: int | None = None,
    tolerance: Tolerance | None = None,
    reference: Reference = default_reference,
) -> Draft:
    """As `node_case`. `view` is how the first input is stored."""
    names = ["" if value is None else f"x{at}" for at, value in enumerate(inputs)]
    given = {name: value for name, value in zip(names, inputs, strict=True) if name}
    constants = {name: value.value for name, value in given.items() if isinstance(value, Const)}
    feeds = {name: value for name, value in given.items() if name not in constants}
    x, before = {**feeds, **constants}["x0"], []
    if view == "channels_last":
        feeds["stored"] = np.ascontiguousarray(np.moveaxis(feeds.pop("x0"), 1, -1))
        before = [node("Transpose", "stored", "x0", perm=[0, x.ndim - 1, *range(1, x.ndim - 1)])]
    elif view == "reversed":
        feeds["stored"] = np.ascontiguousarray(feeds.pop("x0")[..., ::-1])
        constants |= {"last": np.int64([-1]), "end": np.int64([-(2**62)])}
        before = [node("Slice", "stored last end last last", "x0")]
    return graph_case(
        f"{operator.rpartition('.')[2]}/{title}" + ("" if view == "plain" else f", {view}"),
        [*before, node(operator, names, [f"y{at}" for at in range(outputs)], **attributes or {})],
        feeds,
        constants=constants,
        opsets={"": opset} if opset else None,
        tolerance=tolerance,
        reference=reference,
    )
