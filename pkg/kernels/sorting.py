"""Stable sorting and selection. Elements are compared as unsigned keys, so NaN is greatest and both zeros are equal."""

from math import prod

import numpy as np

from ..dtypes import Array, DType, float64, int64, uint32, uint64
from ..layout import axis_of, ceil_div
from ..runtime.gpu import gpu
from ..tensor import Tensor, empty
from .launching import launch
from .pointwise import on_host, pointwise
from .reduction import MIN, fold

THREADS = 64
FIRST_RUN = 16  # entries that one invocation sorts in its registers
MIN_SIEVED = 64  # items from which one invocation picks its run, when only a few are wanted
MAX_SIEVED = 2048


def _key(dtype: DType, descending: bool = False) -> str:
    """WGSL for the key of {0}, which is read as `_readable`."""
    narrow = {"float": "float_key({0})", "int": "(u32({0}) ^ SIGN_BIT)"}
    wide = {"float": "float64_key({0})", "int": "({0} ^ vec2u(0u, SIGN_BIT))"}
    key = wide.get(dtype.kind, "{0}") if dtype.bits == 64 else narrow.get(dtype.kind, "u32({0})")
    return f"(~{key})" if descending else key


def _readable(x: Tensor) -> Tensor:
    return x.raw if x.dtype is float64 else x


def sort_keys(x: Tensor) -> Tensor:
    """Unsigned integers that are ordered as `x` is, and equal where a sort takes its elements for equal."""
    return pointwise(_key(x.dtype), _readable(x), dtype=uint64 if x.dtype.bits == 64 else uint32)


def _index_of(entries: Tensor) -> Tensor:
    return pointwise("vec2u({0}.x, 0u)", entries, dtype=int64)


def sort_items(x: Tensor, k: int, descending: bool = False) -> Tensor:
    """[rows, k]: the indices of the first k items of [rows, items, columns], which are compared column by column."""
    rows, items, columns = x.shape
    if rows * k == 0:
        return empty((rows, k), int64)
    long_keys = columns > 1 or x.dtype.bits == 64
    busy = gpu().schedule.sharing.busy

    def step(invocations: int, entries: int, reads: dict[str, Tensor | None], length: int, **uniforms: int) -> Tensor:
        merged = empty((rows, entries), uint64)
        launch(
            "sort",
            groups=ceil_div(rows * invocations, THREADS),
            threads=THREADS,
            reads=reads,
            writes={"merged": merged},
            uniforms={"length": length, **uniforms},
            length=length,
            key=_key(x.dtype, descending),
            long_keys=long_keys,
        )
        return merged

    length = min(1 << (k - 1).bit_length(), FIRST_RUN)
    most = MAX_SIEVED // (4 if long_keys else 1)  # each comparison of long keys is a loop
    sieved = min(max(rows * items // busy, MIN_SIEVED), most) if k <= length else length
    count = ceil_div(items, sieved)
    runs = step(count, count * length, {"x": _readable(x)}, length, count=count)
    while (entries := runs.shape[1]) > length:
        fan = 8 if runs.size < busy else 4  # a wider merge does more work in fewer dispatches
        kept = min(length * fan, k)
        whole, rest = divmod(entries, length * fan)
        reads = {"runs": runs, "x": _readable(x) if long_keys else None}
        runs, length = step(entries, whole * kept + min(rest, kept), reads, length, fan=fan, kept=kept), kept
    return _index_of(runs[:, :k])


def top_indices(x: Tensor, axis: int, k: int, descending: bool) -> Tensor:
    """The indices of the first k elements in sorted order along `axis`. Equal elements keep their order."""
    axis = axis_of(axis, x.ndim)
    if k == 1 and x.dtype.bits <= 32:
        return _index_of(fold(MIN, x, (axis,), f"vec2u({{index}}, {_key(x.dtype, descending)})", uint64))
    *outer, items = (lined := x.moveaxis(axis, -1)).shape
    return sort_items(lined.reshape((prod(outer), items, 1)), k, descending).reshape((*outer, k)).moveaxis(-1, axis)


def extreme_index(x: Tensor, axis: int, greatest: bool, last: bool = False) -> Tensor:
    """NumPy's `argmax` or `argmin`, in which NaN wins either way, with `keepdims`. `last` takes the last of a tie."""
    axis = axis_of(axis, x.ndim)
    if last:
        return x.shape[axis] - 1 - extreme_index(flip(x, axis), axis, greatest)

    def with_numpy(value: Array) -> Array:
        return np.asarray((np.argmax if greatest else np.argmin)(value, axis, keepdims=True))

    if (folded := on_host(with_numpy, [x], int64, x.size)) is not None:
        return folded
    if x.dtype.kind == "float" and not greatest:
        return _index_of(fold(MIN, x, (axis,), "vec2u({index}, ~float_key(flip_sign({0})))", uint64))
    return top_indices(x, axis, 1, greatest)


def flip(x: Tensor, axis: int) -> Tensor:
    return x.moveaxis(axis, 0)[::-1].moveaxis(0, axis)
