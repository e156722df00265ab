"""Checks and reshapes that many operators apply to their small inputs."""

from ..dtypes import DType
from ..errors import require
from ..layout import Layout, axis_of
from ..tensor import Tensor


def scalar(x: Tensor, name: str) -> Tensor:
    """A single value, which exporters write with rank 0 or 1."""
    require(x.size == 1, f"{name} must be a single value, not of shape {x.shape}")
    return x.reshape(())


def per_channel(x: Tensor, channels: int, name: str) -> Tensor:
    """A single value with rank 0, or a vector with one for each channel."""
    require(x.size == 1 or x.shape == (channels,), f"{name} must hold 1 or {channels} values, not shape {x.shape}")
    return x.reshape(()) if x.size == 1 else x


def along_axis(x: Tensor, axis: int, rank: int) -> Tensor:
    """A vector shaped to broadcast along one axis of a tensor. A scalar stays as it is."""
    return x.reshape((x.size, *[1] * (rank - 1 - axis_of(axis, rank)))) if x.ndim else x


def unpacked(x: Tensor, dtype: DType) -> Tensor:
    """Bytes seen as narrower numbers, low bits first, along the last axis."""
    layout = Layout.dense((*x.shape[:-1], x.shape[-1] * 8 // dtype.bits))
    return Tensor.of(x.contiguous().storage, dtype, layout)


def check_filters(
    x: Tensor, w: Tensor, group: int, kernel_shape: list[int] | None, *, transposed: bool = False
) -> None:
    """That the weights of a convolution fit its input and attributes."""
    require(x.ndim >= 3 and w.ndim == x.ndim, f"the input {x.shape} and weights {w.shape} need one rank, 3 or more")
    require(group > 0 and len(w) % group == 0, f"{len(w)} filters cannot be split into {group} groups")
    channels = len(w) if transposed else w.shape[1] * group
    require(channels == x.shape[1], f"the input has {x.shape[1]} channels, the weights {channels}")
    require(kernel_shape in (None, [*w.shape[2:]]), f"kernel_shape {kernel_shape} differs from the weights {w.shape}")


def plus(y: Tensor, bias: Tensor | None) -> Tensor:
    """`y` plus a bias that broadcasts to its shape."""
    return y if bias is None else y + bias.astype(y.dtype).broadcast_to(y.shape)


def with_bias(y: Tensor, bias: Tensor | None) -> Tensor:
    """`y` plus one value for each channel."""
    if bias is None:
        return y
    require(bias.shape == y.shape[1:2], f"the bias must have the shape {y.shape[1:2]}, not {bias.shape}")
    return y + along_axis(bias, 1, y.ndim).astype(y.dtype)
