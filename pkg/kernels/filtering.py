"""Separable filters, whose taps the host works out: the interpolating modes of Resize."""

from collections.abc import Mapping
from itertools import accumulate
from math import prod
from typing import NamedTuple

import numpy as np

from ..dtypes import Array, float32, float64
from ..errors import LimitError
from ..tensor import Tensor, constant
from .launching import generate
from .loops import MAX_LOOPS_PER_OUTPUT
from .remapping import Folded


class Taps(NamedTuple):
    """What each output along one axis sums. Both are [outputs, taps]."""

    indices: Array
    weights: Array


def _filter_on_host(x: Array, filters: Mapping[int, Taps]) -> Array:
    with np.errstate(all="ignore"):
        for axis, (indices, weights) in filters.items():
            x = np.moveaxis((np.moveaxis(x, axis, -1)[..., indices] * weights).sum(-1), -1, axis)
    return x


def _one_pass(x: Tensor, filters: Mapping[int, Taps]) -> Tensor:
    folded = Folded.of(x, filters)
    tables = [
        np.stack([at.astype(np.uint32), by.astype(np.float32).view(np.uint32)], -1) for at, by in filters.values()
    ]
    axes = [folded.axes[axis] for axis in filters]
    taps = {axis: table.shape[1] for axis, table in zip(axes, tables, strict=True)}
    if (longest := max(taps.values())) > MAX_LOOPS_PER_OUTPUT:
        raise LimitError(f"a filter of {longest:,} taps is longer than the limit of {MAX_LOOPS_PER_OUTPUT:,}")
    starts = zip(axes, accumulate((table.size // 2 for table in tables), initial=0), strict=False)
    shape = folded.shape_with({axis: len(indices) for axis, (indices, _) in filters.items()})
    y = generate(
        "filter",
        shape,
        float32,
        reads={"x": folded.x, "table": constant(np.concatenate(tables, axis=None).view(np.uint64))},
        quads=True,
        uniforms={f"start{axis}": at for axis, at in starts} | {f"taps{axis}": count for axis, count in taps.items()},
        work=prod(shape) * prod(taps.values()),
        taps=taps,
        whole_quads=folded.whole_quads,
    )
    return folded.unfold(y)


def apply_filters(x: Tensor, filters: Mapping[int, Taps]) -> Tensor:
    """Filter `x` along each of these axes, in float32 or float64."""
    if x.dtype is float64:
        return constant(_filter_on_host(x.value(), filters))
    y = x if x.dtype.kind == "float" else x.astype(float32)
    # Axes that shrink go first, which leaves less to do for the others. So does the innermost, whose loads are dearest.
    waiting = sorted(filters, key=lambda axis: (len(filters[axis].indices) / x.shape[axis], x.layout.strides[axis]))
    while waiting:
        bilinear = all(filters[axis].indices.shape[1] <= 2 for axis in waiting[:2])
        now, waiting = waiting[: 1 + bilinear], waiting[1 + bilinear :]
        y = _one_pass(y, {axis: filters[axis] for axis in now})
    return y
