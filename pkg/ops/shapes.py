"""Operators that give the same elements another shape or order. Nearly all only change a layout."""

from math import prod

from ..errors import require
from ..kernels.joining import concatenate
from ..layout import axes_of
from ..tensor import Tensor, Value, map_tensors
from .registry import INTERNAL, operator


@operator()
def Identity(input: Value) -> Value:
    return input


@operator(domain=INTERNAL)
def Export(input: Value) -> Value:
    return map_tensors(Tensor.exported, input)


@operator()
def Reshape(data: Tensor, shape: Tensor, *, allowzero: int = 0) -> Tensor:
    sizes = shape.ints()
    require(allowzero or 0 not in sizes[data.ndim :], f"a 0 in {sizes} has no size to copy from {data.shape}")
    return data.reshape([data.shape[at] if size == 0 and not allowzero else size for at, size in enumerate(sizes)])


@operator()
def Flatten(input: Tensor, *, axis: int = 1) -> Tensor:
    require(-input.ndim <= axis <= input.ndim, f"axis {axis} is out of range for rank {input.ndim}")
    return input.reshape((prod(input.shape[:axis]), prod(input.shape[axis:])))


@operator()
def Transpose(data: Tensor, *, perm: list[int] | None = None) -> Tensor:
    return data.transpose(range(data.ndim)[::-1] if perm is None else perm)


@operator()
def DepthToSpace(input: Tensor, *, blocksize: int, mode: str = "DCR") -> Tensor:
    """Moves blocks of channels into squares of pixels."""
    require(input.ndim == 4, f"the input must have rank 4, not the shape {input.shape}")
    require(mode in ("DCR", "CRD"), f"mode must be 'DCR' or 'CRD', not {mode!r}")
    images, channels, height, width = input.shape
    require(blocksize > 0 and channels % blocksize**2 == 0, f"{channels} channels are no multiple of {blocksize}^2")
    depth = channels // blocksize**2
    if mode == "DCR":
        blocks = input.reshape((images, blocksize, blocksize, depth, height, width)).transpose((0, 3, 4, 1, 5, 2))
    else:
        blocks = input.reshape((images, depth, blocksize, blocksize, height, width)).transpose((0, 1, 4, 2, 5, 3))
    return blocks.reshape((images, depth, height * blocksize, width * blocksize))


@operator()
def Slice(
    data: Tensor, starts: Tensor, ends: Tensor, axes: Tensor | None = None, steps: Tensor | None = None
) -> Tensor:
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
    return concatenate(inputs, axis)
