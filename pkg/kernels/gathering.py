"""Reading at indices. A negative index counts from the end, and one that is out of range is an error."""

from collections.abc import Sequence
from math import gcd

import numpy as np

from ..dtypes import Array, float32
from ..errors import require
from ..layout import Layout, axis_of, ceil_div
from ..runtime.gpu import gpu
from ..tensor import Tensor, empty
from .launching import generate, launch
from .pointwise import on_host
from .selection import Selection

PIECE = 1024  # elements of a row that one workgroup copies


def _gather_on_host(x: Tensor, selection: Selection) -> Array:
    def positions(layout: Layout) -> Array:
        coordinates = np.indices(layout.shape, sparse=True)
        return np.asarray(layout.offset + sum(map(np.multiply, coordinates, layout.strides)))

    indices, (sizes, strides, _) = selection.indices.value(), selection.indexed
    inside = (indices >= np.negative(sizes)) & (indices < sizes)
    require(inside.all(), selection.fault)
    stored = x.viewed(Layout.dense([x.storage.nbytes * 8 // x.dtype.bits])).value()
    return np.asarray(stored[positions(selection.base) + indices.astype(np.int64) % sizes @ strides])


def _gather_on_gpu(x: Tensor, selection: Selection, order: Sequence[int] | None) -> Tensor:
    stored = selection if order is None else selection.transpose(order)
    one_load, arguments = stored.quad_aligned and 8 <= x.dtype.bits <= 32, stored.arguments(x=x)
    threads, width = gpu().schedule.threads, gcd(stored.base.merged().shape[-1], stored.tuples.merged().shape[-1])
    if not one_load or width < 4 * threads:
        arguments |= {"order": order, "quads": stored.in_fours, "one_load": one_load}
        return generate("gather", selection.shape, x.dtype, **arguments)
    y, pieces = empty(selection.shape, x.dtype, order), ceil_div(width, PIECE)
    arguments |= {"uniforms": {"width": width, "pieces": pieces}, "piece": PIECE}
    launch("gather", groups=y.size // width * pieces, threads=threads, result=y, quads=True, **arguments)
    return y


def gather(x: Tensor, selection: Selection, order: Sequence[int] | None = None) -> Tensor:
    """The elements of `x` that a selection from its layout picks, stored in `order`."""
    bits, size = x.raw, selection.base.size
    if not size:
        return empty(selection.shape, x.dtype)
    y = on_host(lambda *_: _gather_on_host(bits, selection), [bits, selection.indices], bits.dtype, size)
    return (_gather_on_gpu(bits, selection, order) if y is None else y).view(x.dtype)


def take(x: Tensor, indices: Tensor, axis: int) -> Tensor:
    """NumPy's `take`. A single index that is known gives a view."""
    axis = axis_of(axis, x.ndim)
    if indices.size == 1 and (known := indices.known) is not None:
        return x[*[slice(None)] * axis, int(known.item()), *[None] * indices.ndim]
    selection = Selection.slices(x.layout, indices[..., None], axis)
    if x.storage.constant or x.layout.repeats:
        return gather(x, selection)
    # The axes of the indices stand where the indexed one did, so that channels-last stays so.
    becomes = [[at] for at in range(len(selection.shape))]
    becomes[axis : axis + indices.ndim] = [[*range(axis, axis + indices.ndim)]]
    return gather(x, selection, [new for old in x.layout.order for new in becomes[old]])


def take_along(x: Tensor, indices: Tensor, axis: int) -> Tensor:
    """ONNX's GatherElements. The result has the shape of `indices`, which may be a broadcast view."""
    return gather(x, Selection.along(x.layout, indices, axis_of(axis, x.ndim)))


def take_slices(x: Tensor, indices: Tensor, batch_axes: int = 0) -> Tensor:
    """ONNX's GatherND."""
    return gather(x, Selection.slices(x.layout, indices, batch_axes, batch_axes))


def take_dequantized(
    codes: Tensor, indices: Tensor, axis: int, scale: Tensor, zero: Tensor, block_axis: int, block_size: int
) -> Tensor:
    """`take` of `(codes - zero) * scale` in float32, with a scale and zero for each block."""
    before, after = codes.shape[:axis], codes.shape[axis + 1 :]
    y = generate(
        "gather_blocks",
        (*before, indices.size, *after),
        float32,
        reads={"x": codes, "indices": indices, "scale": scale, "zero": zero},
        quads=axis < block_axis == codes.ndim - 1 and codes.shape[-1] % 4 == block_size % 4 == 0,
        uniforms={"block_size": block_size},
        fault=f"an index is out of range for size {codes.shape[axis]}",
        axis=axis,
        block_axis=block_axis,
    )
    return y.reshape((*before, *indices.shape, *after))
