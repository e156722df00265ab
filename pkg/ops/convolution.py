"""Convolutions in floats and in integers."""

from math import prod
from typing import Any

import numpy as np

from ..dtypes import Array, float64
from ..kernels.geometry import Window
from ..kernels.loops import MAX_TURNS, loop_turns
from ..kernels.product import convolve
from ..kernels.quantization import multiplier, requantize
from ..kernels.window import depthwise
from ..limits import check_host_size
from ..tensor import Tensor, constant
from .activation import activate
from .arguments import along_axis, check_filters, per_channel, scalar, with_bias
from .registry import MICROSOFT, operator


@np.errstate(all="ignore")
def _on_host(x: Array, w: Array, window: Window, group: int) -> Array:
    """One matrix product for each tap."""
    images, (filters, depth), pixels = len(x), w.shape[:2], prod(window.output)
    check_host_size(images, max(filters, x.shape[1]), *window.extent)
    padded = np.pad(x, [(0, 0), (0, 0), *zip(window.before, window.after, strict=True)])
    y = np.zeros((images, group, filters // group, pixels))
    for tap in np.ndindex(window.kernel):
        met = padded[:, :, *window.met_by(tap)]
        y += w[:, :, *tap].reshape(group, filters // group, depth) @ met.reshape(images, group, depth, pixels)
    return y.reshape(images, filters, *window.output)


def _sums(
    x: Tensor,
    w: Tensor,
    bias: Tensor | None,
    x_zero: Tensor | None = None,
    w_zero: Tensor | None = None,
    *,
    group: int = 1,
    kernel_shape: list[int] | None = None,
    **geometry: Any,
) -> Tensor:
    """The convolution with its bias, in float32 or int32."""
    check_filters(x, w, group, kernel_shape)
    filters = len(w)
    window = Window.of(x.shape[2:], w.shape[2:], **geometry)
    x_zero = None if x_zero is None else scalar(x_zero, "x_zero_point")
    w_zero = None if w_zero is None else per_channel(w_zero, filters, "w_zero_point")
    if x.dtype is float64:
        y = constant(_on_host(x.value(), w.value(), window, group))
    elif w.shape[1] == 1 and filters // group < 4 and loop_turns(window.kernel) <= MAX_TURNS:
        y = depthwise(x, w, window, x_zero, w_zero)
    else:
        y = convolve(x, w, window, group, x_zero, w_zero)
    return with_bias(y, bias)


@operator()
def Conv(X: Tensor, W: Tensor, B: Tensor | None = None, **geometry: Any) -> Tensor:
    """Convolution over any number of spatial axes."""
    return _sums(X, W, B, **geometry).astype(X.dtype)


@operator(domain=MICROSOFT)
def NhwcConv(X: Tensor, W: Tensor, B: Tensor | None = None, **geometry: Any) -> Tensor:
    """Conv with the channels of its input, weights and output last."""
    return Conv(X.moveaxis(-1, 1), W.moveaxis(-1, 1), B, **geometry).moveaxis(1, -1)


@operator(domain=MICROSOFT)
def FusedConv(
    X: Tensor,
    W: Tensor,
    B: Tensor | None = None,
    Z: Tensor | None = None,
    *,
    activation: str = "",
    activation_params: list[float] | None = None,
    **geometry: Any,
) -> Tensor:
    """Conv, plus Z, through an activation."""
    y = Conv(X, W, B, **geometry)
    return activate(y if Z is None else y + Z, activation, activation_params or [])


@operator()
def ConvInteger(
    x: Tensor, w: Tensor, x_zero_point: Tensor | None = None, w_zero_point: Tensor | None = None, **geometry: Any
) -> Tensor:
    """Convolution of 8-bit integers, summed exactly in int32."""
    return _sums(x, w, None, x_zero_point, w_zero_point, **geometry)


@operator()
@operator(domain=MICROSOFT)
def QLinearConv(
    x: Tensor,
    x_scale: Tensor,
    x_zero_point: Tensor,
    w: Tensor,
    w_scale: Tensor,
    w_zero_point: Tensor,
    y_scale: Tensor,
    y_zero_point: Tensor,
    B: Tensor | None = None,
    *,
    channels_last: int = 0,
    **geometry: Any,
) -> Tensor:
    """Quantized convolution, with the same bits on every backend."""
    sums = _sums(x.moveaxis(-1, 1) if channels_last else x, w, B, x_zero_point, w_zero_point, **geometry)
    filters = w.shape[0]
    w_scale, y_scale = per_channel(w_scale, filters, "w_scale"), per_channel(y_scale, filters, "y_scale")
    factor = along_axis(multiplier(scalar(x_scale, "x_scale"), w_scale, y_scale), 1, x.ndim)
    zero_point = along_axis(per_channel(y_zero_point, filters, "y_zero_point"), 1, x.ndim)
    y = requantize(sums, factor, zero_point, y_zero_point.dtype)
    return y.moveaxis(1, -1) if channels_last else y
