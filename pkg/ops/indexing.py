"""Operators that read or write at indices."""

from collections.abc import Callable
from math import prod

import numpy as np

from ..dtypes import bool_, dtype_of, int32, int64, uint8, uint64
from ..errors import require
from ..kernels import generate, pointwise
from ..kernels.arithmetic import clip, equal, where
from ..kernels.counting import count_to
from ..kernels.gathering import take, take_along, take_dequantized, take_slices
from ..kernels.reduction import MAX, MIN, PRODUCT, SUM, Reducer
from ..kernels.scattering import put_along, put_slices
from ..layout import axis_of, ceil_div
from ..tensor import Tensor, constant, full
from .arguments import along_axis, scalar, unpacked
from .registry import MICROSOFT, operator

Put = Callable[[Tensor, Tensor, Reducer | None], Tensor]


def _coordinates(size: int, axis: int, rank: int) -> Tensor:
    return along_axis(count_to(size), axis, rank)


@operator()
def Gather(data: Tensor, indices: Tensor, *, axis: int = 0) -> Tensor:
    """The slices at the given indices along one axis."""
    return take(data, indices, axis)


@operator()
def GatherElements(data: Tensor, indices: Tensor, *, axis: int = 0) -> Tensor:
    """For each index, the element that has it as its coordinate along one axis."""
    return take_along(data, indices, axis)


@operator()
def GatherND(data: Tensor, indices: Tensor, *, batch_dims: int = 0) -> Tensor:
    """The slices at tuples of indices."""
    fits = 0 <= batch_dims < min(data.ndim, indices.ndim) and indices.shape[-1] > 0
    require(fits, f"the indices {indices.shape} do not fit shape {data.shape} with batch_dims {batch_dims}")
    batches = zip(indices.shape[:batch_dims], data.shape, strict=False)
    require(all(own in (1, size) for own, size in batches), f"the batches of {indices.shape} and {data.shape} differ")
    return take_slices(data, indices, batch_dims)


@operator(domain=MICROSOFT)
def GatherBlockQuantized(
    data: Tensor,
    indices: Tensor,
    scales: Tensor,
    zero_points: Tensor | None = None,
    *,
    bits: int = 4,
    block_size: int = 128,
    gather_axis: int = 0,
    quantize_axis: int = 1,
) -> Tensor:
    """Gather from a table that is quantized in blocks."""
    axis, block_axis = axis_of(gather_axis, data.ndim), axis_of(quantize_axis, data.ndim)
    packed = data.dtype is uint8
    require(not packed or bits in (2, 4, 8), f"bits must be 2, 4 or 8, not {bits}")
    require(block_size >= 0, f"block_size cannot be {block_size}")
    codes = unpacked(data, dtype_of(f"uint{bits}")) if packed else data
    block_size = block_size or max(codes.shape[block_axis], 1)
    blocks = tuple(ceil_div(size, block_size) if at == block_axis else size for at, size in enumerate(codes.shape))
    fits = scales.ndim == data.ndim and scales.shape[block_axis] == blocks[block_axis]
    require(fits, f"blocks of {block_size} need scales of shape {blocks}, not {scales.shape}")
    if zero_points is None:
        zero_points = constant(1 << bits - 1 if packed else 0, int32)
    elif packed:
        zero_points = unpacked(zero_points, codes.dtype)[..., : blocks[-1]]
    scale, zero = scales.broadcast_to(blocks), zero_points.broadcast_to(blocks)
    return take_dequantized(codes, indices, axis, scale, zero, block_axis, block_size).astype(scales.dtype)


def _integer_mean(put: Put, data: Tensor, updates: Tensor, counts: Tensor) -> Tensor:
    """Rounds down. The halves of each number are summed apart, and made positive first, so that nothing overflows."""
    bias, half = 2**63 if data.dtype.kind == "int" else 0, 2**32
    x, terms = (it.astype(int64).view(uint64) + bias for it in (data, updates))
    high, low = put(x / half, terms / half, SUM), put(x & half - 1, terms & half - 1, SUM)
    counts = counts.astype(uint64)
    whole = high / counts
    return (whole * half + ((high - whole * counts) * half + low) / counts - bias).astype(data.dtype)


def _scatter(put: Put, data: Tensor, updates: Tensor, reduction: str) -> Tensor:
    if reduction == "mean":
        require(data.dtype is not bool_, "bools have no mean")
        counts = put(full(data.shape, 1, int32), full(updates.shape, 1, int32), SUM)
        if data.dtype.kind != "float":
            return _integer_mean(put, data, updates, counts)
        wide = data.dtype.computed
        return (put(data.astype(wide), updates.astype(wide), SUM) / counts.astype(wide)).astype(data.dtype)
    add, multiply = (MAX, MIN) if data.dtype is bool_ else (SUM, PRODUCT)
    reducers = {"none": None, "add": add, "mul": multiply, "max": MAX, "min": MIN}
    require(reduction in reducers, f"reduction cannot be {reduction!r}")
    return put(data, updates, reducers[reduction])


@operator()
@operator("Scatter")
def ScatterElements(
    data: Tensor, indices: Tensor, updates: Tensor, *, axis: int = 0, reduction: str = "none"
) -> Tensor:
    """Replaces or combines the elements that have the given coordinates along one axis."""
    return _scatter(lambda x, terms, how: put_along(x, indices, terms, axis, how), data, updates, reduction)


@operator()
def ScatterND(data: Tensor, indices: Tensor, updates: Tensor, *, reduction: str = "none") -> Tensor:
    """Replaces or combines the slices at tuples of indices."""
    return _scatter(lambda x, terms, how: put_slices(x, indices, terms, how), data, updates, reduction)


@operator()
def TensorScatter(
    past_cache: Tensor, update: Tensor, write_indices: Tensor | None = None, *, axis: int = -2, mode: str = "linear"
) -> Tensor:
    """A cache with a run of positions replaced, from a start that each batch has for itself."""
    shape, axis = past_cache.shape, axis_of(axis, past_cache.ndim)
    require(mode in ("linear", "circular"), f"mode must be 'linear' or 'circular', not {mode!r}")
    require(axis > 0, "axis cannot be the batch axis")
    fits = update.ndim == len(shape) and update.shape[axis] <= shape[axis]
    fits = fits and update.shape == (*shape[:axis], update.shape[axis], *shape[axis + 1 :])
    require(fits, f"the update {update.shape} does not fit the cache {shape} along axis {axis}")
    starts = full(shape[:1], 0, int64) if write_indices is None else write_indices
    require(starts.shape == shape[:1], f"write_indices must have the shape {shape[:1]}, not {starts.shape}")
    if not update.size:
        return past_cache
    width = prod(shape[axis + 1 :])
    return generate(
        "overwrite",
        shape,
        past_cache.dtype.raw,
        reads={"x": past_cache.raw, "update": update.raw, "starts": starts},
        quads=width % 4 == 0,
        uniforms={
            "width": width,
            "capacity": shape[axis],
            "length": update.shape[axis],
            "per_batch": prod(shape[1:axis]),
        },
        fault=f"a write index is out of range for {update.shape[axis]} positions in a cache of {shape[axis]}",
        circular=mode == "circular",
    ).view(past_cache.dtype)


@operator()
def OneHot(indices: Tensor, depth: Tensor, values: Tensor, *, axis: int = -1, opset: int = 11) -> Tensor:
    """A new axis that holds the second of two values at each index, and the first elsewhere."""
    (classes,), rank = scalar(depth, "depth").ints(), indices.ndim + 1
    require(classes >= 0, f"depth cannot be {classes}")
    require(values.shape == (2,), f"values must hold an off value and an on value, not shape {values.shape}")
    axis = axis_of(axis, rank)
    index = indices.astype(int64)[*[slice(None)] * axis, None]
    at = _coordinates(classes, axis, rank).astype(int64)
    hit = equal(index, at)
    if opset >= 11 and indices.dtype.kind != "uint":
        hit |= equal(index, at - classes)
    return where(hit, values[1], values[0])


@operator()
def Trilu(input: Tensor, k: Tensor | None = None, *, upper: int = 1) -> Tensor:
    """Zeroes what lies below, or above, a diagonal of the last two axes."""
    require(input.ndim >= 2, f"the input must have rank 2 or more, not the shape {input.shape}")
    rows, columns = input.shape[-2:]
    diagonal = constant(0, int32) if k is None else clip(scalar(k, "k"), -rows, columns).astype(int32)
    first, second = _coordinates(rows, 0, 2) + diagonal, _coordinates(columns, 1, 2)
    low, high = (first, second) if upper else (second, first)
    bits = input.raw
    formula = f"select({bits.dtype.wgsl}(), {{0}}, {{1}} <= {{2}})"
    return pointwise(formula, bits, low, high, host=lambda x, a, b: np.where(a <= b, x, 0)).view(input.dtype)


@operator()
def ReverseSequence(input: Tensor, sequence_lens: Tensor, *, batch_axis: int = 1, time_axis: int = 0) -> Tensor:
    """Reverses the start of each sequence in a batch."""
    require(input.ndim >= 2, f"the input must have rank 2 or more, not the shape {input.shape}")
    require({batch_axis, time_axis} == {0, 1}, "of batch_axis and time_axis, one must be 0 and the other 1")
    batch, steps = input.shape[batch_axis], input.shape[time_axis]
    require(sequence_lens.shape == (batch,), f"sequence_lens must hold {batch} lengths, not {sequence_lens.shape}")
    lengths = along_axis(sequence_lens, batch_axis, input.ndim)
    time = _coordinates(steps, time_axis, input.ndim).astype(int64)
    source = where(time < lengths, lengths - 1 - time, time)
    checked = where(lengths < 0, steps, source)  # out of range, as a length that is too great already is
    return take_along(input, checked.broadcast_to(input.shape), time_axis)
