"""Checks and reshapes that many operators apply to their small inputs."""

from ..errors import require
from ..layout import axis_of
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
