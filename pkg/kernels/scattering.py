"""Writing at indices.

One kernel tells each target which updates name it, and a second has each output fold its own. So any type takes any
reduction, though WGSL's atomics are only 32-bit integers, and without a reduction the last of several updates wins.
"""

from math import prod

import numpy as np

from ..dtypes import Array, float64, uint32
from ..errors import require
from ..layout import Layout, axis_of, ceil_div
from ..limits import check_host_size
from ..tensor import Tensor, constant, empty, full
from .copying import writable_copy
from .counting import count_to
from .gathering import gather
from .launching import generate, launch
from .loops import MAX_LOOPS_PER_OUTPUT
from .reduction import Reducer
from .selection import Selection

THREADS = 64
MAX_COLLISIONS = MAX_LOOPS_PER_OUTPUT  # more take several rounds


def _round(x: Tensor, slots: int, selection: Selection, updates: Tensor, reducer: Reducer | None) -> Tensor:
    """`x` is `slots` equal runs in row-major order, and `updates` has one such run for each element selected."""
    count, width = selection.base.size, x.size // slots
    heads = writable_copy(full([slots], 0, uint32))
    links = empty([count], uint32) if reducer else None
    lists = {"heads": heads, "links": links}
    launch("link", groups=ceil_div(count, THREADS), threads=THREADS, writes=lists, **selection.arguments())
    return generate(
        "scatter",
        x.shape,
        x.dtype,
        reads={"x": x, "updates": updates, **lists},
        quads=width % 4 == 0,
        uniforms={"width": width},
        sliced=width > 1,
        combine=reducer and reducer.spelling(x.dtype),
    )


def _reduce_on_host(x: Tensor, slots: int, selection: Selection, updates: Tensor, reducer: Reducer) -> Tensor:
    check_host_size(slots)
    targets = gather(count_to(slots), selection).value().reshape(-1)
    result: Array = x.value().reshape(slots, -1).copy()
    assert isinstance(reducer.combine.host, np.ufunc)
    with np.errstate(all="ignore"):
        reducer.combine.host.at(result, targets, updates.value().reshape(len(targets), -1))
    return constant(result.reshape(x.shape))


def _scatter(
    x: Tensor, slots: int, selection: Selection, updates: Tensor, axis: int, reducer: Reducer | None
) -> Tensor:
    """Updates can only collide along `axis` of the selection."""
    if not updates.size:
        return x
    if reducer is None:
        return _round(x.raw, slots, selection, updates.raw, None).view(x.dtype)
    if x.dtype is float64:
        return _reduce_on_host(x, slots, selection, updates, reducer)
    y, updates = x.astype(x.dtype.computed), updates.astype(x.dtype.computed)
    for start in range(0, selection.shape[axis], MAX_COLLISIONS):
        key = (*[slice(None)] * axis, slice(start, start + MAX_COLLISIONS))
        part = Selection(selection.base.select(key), selection.indexed, selection.indices[key])
        y = _round(y, slots, part, updates[key], reducer)
    return y.astype(x.dtype)


def put_along(x: Tensor, indices: Tensor, updates: Tensor, axis: int, reducer: Reducer | None = None) -> Tensor:
    """ONNX's ScatterElements."""
    axis = axis_of(axis, x.ndim)
    require(indices.shape == updates.shape, f"the indices {indices.shape} and updates {updates.shape} differ in shape")
    return _scatter(x, x.size, Selection.along(Layout.dense(x.shape), indices, axis), updates, axis, reducer)


def put_slices(x: Tensor, indices: Tensor, updates: Tensor, reducer: Reducer | None = None) -> Tensor:
    """ONNX's ScatterND."""
    require(indices.ndim and indices.shape[-1] <= x.ndim, f"the indices {indices.shape} do not fit shape {x.shape}")
    *picks, length = indices.shape
    wanted = (*picks, *x.shape[length:])
    require(updates.shape == wanted, f"the updates must have the shape {wanted}, not {updates.shape}")
    slots, count = Layout.dense(x.shape[:length]), prod(picks)
    selection = Selection.slices(slots, indices.reshape((count, length)), 0)
    return _scatter(x, slots.size, selection, updates.reshape((count, *x.shape[length:])), 0, reducer)
