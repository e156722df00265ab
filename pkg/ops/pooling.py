"""Pooling over windows, and over whole images."""

from math import prod
from typing import Any

from ..dtypes import float32, int32
from ..errors import require
from ..kernels.arithmetic import exact_multiply
from ..kernels.geometry import Window
from ..kernels.quantization import requantize
from ..kernels.reduction import MAX, SUM, reduce
from ..kernels.window import slide
from ..tensor import Tensor
from .arguments import scalar
from .registry import MICROSOFT, operator


def _spatial_axes(x: Tensor) -> range:
    require(x.ndim >= 3, f"the input must have a batch, channels and spatial axes, not the shape {x.shape}")
    return range(2, x.ndim)


@operator()
def MaxPool(X: Tensor, *, kernel_shape: list[int], storage_order: int = 0, **geometry: Any) -> Tensor:
    window = Window.of([X.shape[axis] for axis in _spatial_axes(X)], kernel_shape, **geometry)
    return slide(MAX, X, window).astype(X.dtype)


@operator()
def GlobalAveragePool(X: Tensor) -> Tensor:
    return (reduce(SUM, X, _spatial_axes(X), keepdims=True) / prod(X.shape[2:])).astype(X.dtype)


@operator(domain=MICROSOFT)
def QLinearGlobalAveragePool(
    X: Tensor, x_scale: Tensor, x_zero_point: Tensor, y_scale: Tensor, y_zero_point: Tensor, *, channels_last: int = 0
) -> Tensor:
    """Sums exactly in integers, and rounds once."""
    x = X.moveaxis(-1, 1) if channels_last else X
    pixels = prod(x.shape[2:])
    sums = reduce(SUM, x, _spatial_axes(x), keepdims=True).astype(int32)
    sums -= scalar(x_zero_point, "x_zero_point").astype(int32) * pixels
    factor = scalar(x_scale, "x_scale") / exact_multiply(scalar(y_scale, "y_scale").astype(float32), pixels)
    y = requantize(sums, factor, scalar(y_zero_point, "y_zero_point"), X.dtype)
    return y.moveaxis(1, -1) if channels_last else y
