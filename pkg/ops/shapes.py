"""Operators that give the same elements another shape or order. Nearly all only change a layout."""

from itertools import accumulate, pairwise
from math import prod

from ..dtypes import float32, int64
from ..errors import require
from ..kernels.joining import concatenate
from ..kernels.remapping import pad
from ..layout import axes_of, axis_of, broadcast_shapes, ceil_div
from ..limits import check_items, check_shape
from ..tensor import Tensor, Value, constant, full, map_tensors
from .arguments import scalar
from .registry import INTERNAL, operator


@operator()
def Identity(input: Value) -> Value:
    """The input as it is: a tensor, a sequence or an optional."""
    return input


@operator(domain=INTERNAL)
def Export(input: Value) -> Value:
    return map_tensors(Tensor.exported, input)


@operator()
def Reshape(data: Tensor, shape: Tensor, *, allowzero: int = 0) -> Tensor:
    """The same elements in another shape."""
    sizes = shape.ints()
    require(allowzero or 0 not in sizes[data.ndim :], f"a 0 in {sizes} has no size to copy from {data.shape}")
    return data.reshape([data.shape[at] if size == 0 and not allowzero else size for at, size in enumerate(sizes)])


@operator()
def Flatten(input: Tensor, *, axis: int = 1) -> Tensor:
    """A matrix, whose rows are the axes before `axis`."""
    require(-input.ndim <= axis <= input.ndim, f"axis {axis} is out of range for rank {input.ndim}")
    return input.reshape((prod(input.shape[:axis]), prod(input.shape[axis:])))


@operator()
def Transpose(data: Tensor, *, perm: list[int] | None = None) -> Tensor:
    """Permutes the axes, or reverses them."""
    return data.transpose(range(data.ndim)[::-1] if perm is None else perm)


def _image_shape(x: Tensor, blocksize: int, mode: str) -> tuple[int, ...]:
    require(x.ndim == 4, f"the input must have rank 4, not the shape {x.shape}")
    require(mode in ("DCR", "CRD"), f"mode must be 'DCR' or 'CRD', not {mode!r}")
    require(blocksize > 0, f"blocksize must be positive, not {blocksize}")
    return x.shape


@operator()
def DepthToSpace(input: Tensor, *, blocksize: int, mode: str = "DCR") -> Tensor:
    """Moves blocks of channels into squares of pixels."""
    images, channels, height, width = _image_shape(input, blocksize, mode)
    require(channels % blocksize**2 == 0, f"{channels} channels are no multiple of {blocksize}^2")
    depth = channels // blocksize**2
    if mode == "DCR":
        blocks = input.reshape((images, blocksize, blocksize, depth, height, width)).transpose((0, 3, 4, 1, 5, 2))
    else:
        blocks = input.reshape((images, depth, blocksize, blocksize, height, width)).transpose((0, 1, 4, 2, 5, 3))
    return blocks.reshape((images, depth, height * blocksize, width * blocksize))


@operator()
def SpaceToDepth(input: Tensor, *, blocksize: int, mode: str = "DCR") -> Tensor:
    """Moves squares of pixels into blocks of channels."""
    images, depth, height, width = _image_shape(input, blocksize, mode)
    require(height % blocksize == width % blocksize == 0, f"{height} x {width} pixels are no multiple of {blocksize}")
    rows, columns = height // blocksize, width // blocksize
    blocks = input.reshape((images, depth, rows, blocksize, columns, blocksize))
    moved = blocks.transpose((0, 3, 5, 1, 2, 4) if mode == "DCR" else (0, 1, 3, 5, 2, 4))
    return moved.reshape((images, depth * blocksize**2, rows, columns))


@operator()
def Slice(
    data: Tensor, starts: Tensor, ends: Tensor, axes: Tensor | None = None, steps: Tensor | None = None
) -> Tensor:
    """A range of each chosen axis, in steps that may be negative."""
    count = starts.size
    chosen = axes_of(range(count) if axes is None else axes.ints(), data.ndim)
    strides = [1] * count if steps is None else steps.ints()
    require(count == ends.size == len(chosen) == len(strides), "starts, ends, axes and steps must be equally long")
    require(0 not in strides, "a step cannot be 0")
    key = [slice(None)] * data.ndim
    for axis, start, end, step in zip(chosen, starts.ints(), ends.ints(), strides, strict=True):
        key[axis] = slice(max(start, -data.shape[axis]), end, step)  # going backwards, ONNX clamps a start to 0
    return data[tuple(key)]


@operator()
def Concat(*inputs: Tensor, axis: int = 1) -> Tensor:
    """Joins any number of tensors along an axis."""
    return concatenate(inputs, axis)


@operator()
def Split(
    input: Tensor, split: Tensor | None = None, *, axis: int = 0, num_outputs: int | None = None, outputs: int = 0
) -> tuple[Tensor, ...]:
    """Cuts an axis into parts of the given sizes, or into equal parts of which the last may be shorter."""
    axis = axis_of(axis, input.ndim)
    length = input.shape[axis]
    if split is None or not split.size:
        count = outputs if num_outputs is None else num_outputs
        require(count > 0, f"there cannot be {count} parts")
        check_items(count, "parts")
        cuts = [min(part * ceil_div(length, count), length) for part in range(count + 1)]
    else:
        sizes = _sizes(split, "split")
        require(sum(sizes) == length, f"the parts {sizes} do not add up to the axis of {length}")
        cuts = list(accumulate(sizes, initial=0))
    return tuple(input[*[slice(None)] * axis, start:stop] for start, stop in pairwise(cuts))


def _sizes(x: Tensor, name: str) -> list[int]:
    sizes = x.ints()
    require(min(sizes, default=0) >= 0, f"{name} cannot hold a negative number, as {sizes} does")
    return sizes


@operator()
def Shape(data: Tensor, *, start: int = 0, end: int | None = None) -> Tensor:
    """The sizes of a range of axes."""
    return constant(data.shape[start:end], int64)


@operator()
def Size(data: Tensor) -> Tensor:
    """The number of elements."""
    return constant(data.size, int64)


@operator()
def Squeeze(data: Tensor, axes: Tensor | None = None) -> Tensor:
    """Drops the chosen axes of size 1, or all of them."""
    single = [axis for axis, size in enumerate(data.shape) if size == 1]
    dropped = axes_of(single if axes is None else axes.ints(), data.ndim)
    require(set(dropped) <= set(single), f"the axes {list(dropped)} of shape {data.shape} are not all of size 1")
    return data[*(0 if axis in dropped else slice(None) for axis in range(data.ndim))]


@operator()
def Unsqueeze(data: Tensor, axes: Tensor) -> Tensor:
    """Inserts axes of size 1."""
    rank = data.ndim + axes.size
    added = set(axes_of(axes.ints(), rank))
    sizes = iter(data.shape)
    return data.reshape([1 if axis in added else next(sizes) for axis in range(rank)])


@operator()
def Expand(input: Tensor, shape: Tensor) -> Tensor:
    """Broadcasts against a shape, without a copy."""
    return input.broadcast_to(broadcast_shapes(input.shape, tuple(_sizes(shape, "shape"))))


@operator()
def ConstantOfShape(input: Tensor, *, value: Tensor | None = None) -> Tensor:
    """One value throughout a shape, at no cost in memory."""
    shape = _sizes(input, "the shape")
    return full(shape, 0, float32) if value is None else scalar(value, "value").broadcast_to(shape)


@operator()
def Tile(input: Tensor, repeats: Tensor) -> Tensor:
    """Repeats the whole tensor along each axis."""
    require(repeats.size == input.ndim, f"repeats must hold {input.ndim} numbers, not {repeats.size}")
    pairs = list(zip(_sizes(repeats, "repeats"), input.shape, strict=True))
    check_shape(shape := [count * size for count, size in pairs])
    tiles = input[*[None, slice(None)] * input.ndim].broadcast_to([size for pair in pairs for size in pair])
    return tiles.reshape(shape)


@operator()
def Pad(
    data: Tensor,
    pads: Tensor,
    constant_value: Tensor | None = None,
    axes: Tensor | None = None,
    *,
    mode: str = "constant",
    value: float | None = None,
) -> Tensor:
    """Extends or crops axes, with a constant or by repeating, reflecting or wrapping."""
    chosen = axes_of(range(data.ndim) if axes is None else axes.ints(), data.ndim)
    amounts = pads.ints()
    require(len(amounts) == 2 * len(chosen), f"pads must hold {2 * len(chosen)} numbers, not {amounts}")
    widths = {axis: (amounts[at], amounts[at + len(chosen)]) for at, axis in enumerate(chosen)}
    fill = None if value is None else constant(value, data.dtype)
    if constant_value is not None and constant_value.size:
        fill = scalar(constant_value, "constant_value")
    return pad(data, [widths.get(axis, (0, 0)) for axis in range(data.ndim)], mode, fill)


@operator()
def CenterCropPad(input_data: Tensor, shape: Tensor, *, axes: list[int] | None = None) -> Tensor:
    """Crops axes, or pads them with zeros, evenly on both sides."""
    chosen = axes_of(range(input_data.ndim) if axes is None else axes, input_data.ndim)
    require(shape.size == len(chosen), f"shape must hold {len(chosen)} sizes, not {shape.size}")
    wanted = dict(zip(chosen, _sizes(shape, "shape"), strict=True))
    changes = [wanted.get(axis, size) - size for axis, size in enumerate(input_data.shape)]
    return pad(input_data, [(int(change / 2), change - int(change / 2)) for change in changes])
