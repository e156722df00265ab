"""Pooling over windows, and over whole images."""

from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np

from ..dtypes import DType, float32, int32
from ..errors import require
from ..kernels.arithmetic import exact_multiply
from ..kernels.functions import absolute, power, sqrt
from ..kernels.geometry import Window
from ..kernels.quantization import requantize
from ..kernels.reduction import MAX, SUM, reduce
from ..kernels.scattering import put_along
from ..kernels.window import locate, slide
from ..layout import Layout
from ..tensor import Tensor, constant, full
from .arguments import scalar
from .registry import MICROSOFT, operator


def _spatial_axes(x: Tensor) -> range:
    require(x.ndim >= 3, f"the input must have a batch, channels and spatial axes, not the shape {x.shape}")
    return range(2, x.ndim)


def _window(x: Tensor, kernel_shape: list[int], **geometry: Any) -> Window:
    return Window.of([x.shape[axis] for axis in _spatial_axes(x)], kernel_shape, **geometry)


def _norm(x: Tensor, p: float, total: Callable[[Tensor], Tensor]) -> Tensor:
    require(p > 0, f"p must be positive, not {p}")
    wide = x.astype(x.dtype.computed)
    if p == 1:
        return total(absolute(wide)).astype(x.dtype)
    return (sqrt(total(wide * wide)) if p == 2 else power(total(power(absolute(wide), p)), 1 / p)).astype(x.dtype)


@operator()
def MaxPool(
    X: Tensor, *, kernel_shape: list[int], storage_order: int = 0, outputs: int = 1, **geometry: Any
) -> Tensor | tuple[Tensor, Tensor]:
    """The greatest element of each window, and optionally the index of its first occurrence."""
    window = _window(X, kernel_shape, **geometry)
    y = slide(MAX, X, window).astype(X.dtype)
    if outputs < 2:
        return y
    numbering = Layout.dense(X.shape, [0, 1, *reversed(_spatial_axes(X))] if storage_order else None)
    return y, locate(X, y, window, numbering)


@operator(domain=MICROSOFT)
def NhwcMaxPool(x: Tensor, *, kernel_shape: list[int], **geometry: Any) -> Tensor:
    """MaxPool of 8-bit integers with their channels last."""
    x = x.moveaxis(-1, 1)
    return slide(MAX, x, _window(x, kernel_shape, **geometry)).astype(x.dtype).moveaxis(1, -1)


@operator()
def MaxUnpool(
    X: Tensor,
    I: Tensor,  # noqa: E741 - ONNX's name
    output_shape: Tensor | None = None,
    *,
    kernel_shape: list[int],
    **geometry: Any,
) -> Tensor:
    """Puts each element back at the index that MaxPool gave, among zeros."""
    require(I.shape == X.shape, f"the indices {I.shape} and the input {X.shape} differ in shape")
    pooled = [X.shape[axis] for axis in _spatial_axes(X)]
    window = Window.transposed(pooled, kernel_shape, **geometry)
    shape = [*X.shape[:2], *window.input] if output_shape is None else output_shape.ints()
    require(len(shape) == X.ndim and min(shape) >= 0, f"output_shape must hold {X.ndim} sizes, not {shape}")
    return put_along(full([prod(shape)], 0, X.dtype), I.reshape([-1]), X.reshape([-1]), 0).reshape(shape)


@operator()
def AveragePool(X: Tensor, *, kernel_shape: list[int], count_include_pad: int = 0, **geometry: Any) -> Tensor:
    """The mean of each window."""
    window = _window(X, kernel_shape, **geometry)
    # What a window overhangs because of ceil_mode is no padding to PyTorch and ONNX Runtime, but is to ONNX's test of
    # dilated windows, which PyTorch does not have.
    whole = count_include_pad and max(window.dilations) > 1
    shares = 1 / np.maximum(window.taps if whole else window.counts(with_pads=bool(count_include_pad)), 1)
    return (slide(SUM, X, window) * constant(shares, X.dtype.computed)).astype(X.dtype)


@operator()
def LpPool(X: Tensor, *, kernel_shape: list[int], p: float = 2, **geometry: Any) -> Tensor:
    """The p-norm of each window."""
    return _norm(X, p, lambda terms: slide(SUM, terms, _window(X, kernel_shape, **geometry)))


@operator()
def GlobalAveragePool(X: Tensor) -> Tensor:
    """The mean of each channel."""
    return (reduce(SUM, X, _spatial_axes(X), keepdims=True) / prod(X.shape[2:])).astype(X.dtype)


@operator()
def GlobalMaxPool(X: Tensor) -> Tensor:
    """The greatest element of each channel."""
    return reduce(MAX, X, _spatial_axes(X), keepdims=True).astype(X.dtype)


@operator()
def GlobalLpPool(X: Tensor, *, p: float = 2) -> Tensor:
    """The p-norm of each channel."""
    return _norm(X, p, lambda terms: reduce(SUM, terms, _spatial_axes(X), keepdims=True))


@operator()
def LRN(X: Tensor, *, size: int, alpha: float = 1e-4, beta: float = 0.75, bias: float = 1.0) -> Tensor:
    """Divides by a power of the sum of squares over neighbouring channels."""
    require(X.ndim >= 2, f"the input must have a batch and channels, not the shape {X.shape}")
    require(size > 0, f"size must be positive, not {size}")
    x = X.astype(X.dtype.computed)
    squares = (x * x).reshape((len(X), 1, X.shape[1], prod(X.shape[2:])))
    window = _window(squares, [size, 1], pads=[(size - 1) // 2, 0, size // 2, 0])
    sums = slide(SUM, squares, window).reshape(X.shape)
    return (power(sums * (alpha / size) + bias, -beta) * x).astype(X.dtype)


def _quantized_mean(
    sums: Tensor, counts: Tensor, x_scale: Tensor, y_scale: Tensor, y_zero_point: Tensor | None, dtype: DType
) -> Tensor:
    factor = scalar(x_scale, "x_scale") / exact_multiply(scalar(y_scale, "y_scale").astype(float32), counts)
    return requantize(sums, factor, None if y_zero_point is None else scalar(y_zero_point, "y_zero_point"), dtype)


@operator(domain=MICROSOFT)
def QLinearAveragePool(
    X: Tensor,
    x_scale: Tensor,
    x_zero_point: Tensor | None,
    y_scale: Tensor,
    y_zero_point: Tensor | None = None,
    *,
    kernel_shape: list[int],
    channels_last: int = 0,
    count_include_pad: int = 0,
    **geometry: Any,
) -> Tensor:
    """The mean of each window. Sums exactly in integers, and rounds once."""
    x = X.moveaxis(-1, 1) if channels_last else X
    window = _window(x, kernel_shape, **geometry)
    zero = constant(0, X.dtype) if x_zero_point is None else scalar(x_zero_point, "x_zero_point")
    # Unlike AveragePool, this counts as padding what a window overhangs because of ceil_mode.
    counts = constant(window.taps if count_include_pad else window.counts(with_pads=False), float32)
    y = _quantized_mean(slide(SUM, x, window, x_zero=zero), counts, x_scale, y_scale, y_zero_point, X.dtype)
    return y.moveaxis(1, -1) if channels_last else y


@operator(domain=MICROSOFT)
def QLinearGlobalAveragePool(
    X: Tensor, x_scale: Tensor, x_zero_point: Tensor, y_scale: Tensor, y_zero_point: Tensor, *, channels_last: int = 0
) -> Tensor:
    """The mean of each channel. Sums exactly in integers, and rounds once."""
    x = X.moveaxis(-1, 1) if channels_last else X
    pixels = prod(x.shape[2:])
    sums = reduce(SUM, x, _spatial_axes(x), keepdims=True).astype(int32)
    sums -= scalar(x_zero_point, "x_zero_point").astype(int32) * pixels
    y = _quantized_mean(sums, constant(pixels, float32), x_scale, y_scale, y_zero_point, X.dtype)
    return y.moveaxis(1, -1) if channels_last else y
