"""Softmax and its relatives."""

from math import prod

from ..dtypes import int32
from ..errors import require
from ..kernels.arithmetic import equal
from ..kernels.counting import count_to
from ..kernels.quantization import dequantize, quantize
from ..kernels.rows import softmax
from ..kernels.sorting import extreme_index
from ..layout import axis_of
from ..tensor import Tensor
from .arguments import along_axis, scalar
from .registry import MICROSOFT, operator


def _axes(x: Tensor, axis: int, opset: int) -> range:
    """Before opset 13, a row was everything from `axis` on."""
    first = axis_of(axis, x.ndim)
    return range(first, first + 1 if opset >= 13 else x.ndim)


@operator()
def Softmax(input: Tensor, *, axis: int = -1, opset: int) -> Tensor:
    """Exponentials that sum to 1 along an axis."""
    return softmax(input, _axes(input, axis, opset)).astype(input.dtype)


@operator()
def LogSoftmax(input: Tensor, *, axis: int = -1, opset: int) -> Tensor:
    """The logarithm of Softmax, without underflow."""
    return softmax(input, _axes(input, axis, opset), log=True).astype(input.dtype)


@operator()
def Hardmax(input: Tensor, *, axis: int = -1, opset: int) -> Tensor:
    """1 at the first greatest element along an axis, and 0 elsewhere."""
    axes = _axes(input, axis, opset)
    if not input.size:
        return input
    x = input.reshape((*input.shape[: axes.start], -1, *input.shape[axes.stop :]))
    indices = along_axis(count_to(x.shape[axes.start]), axes.start, x.ndim)
    chosen = extreme_index(x, axes.start, greatest=True).astype(int32)
    return equal(indices, chosen).astype(input.dtype).reshape(input.shape)


@operator(domain=MICROSOFT)
def BiasSoftmax(data: Tensor, bias: Tensor, *, is_inner_broadcast: int, axis: int = 1) -> Tensor:
    """Softmax of data + bias over all axes from `axis` on. The bias repeats over the inner or the outer other axes."""
    length = prod(data.shape[axis_of(axis, data.ndim) :])
    if not data.size:
        return data
    fits = bias.size and bias.size % length == 0 and data.size % bias.size == 0
    require(fits, f"a bias of shape {bias.shape} does not repeat over rows of {length} in shape {data.shape}")
    rows, repeats = bias.size // length, data.size // bias.size
    x = data.reshape((rows, repeats, length) if is_inner_broadcast else (repeats, rows, length))
    spread = bias.reshape((rows, 1, length) if is_inner_broadcast else (rows, length))
    return softmax(x, 2, bias=spread).astype(data.dtype).reshape(data.shape)


@operator(domain=MICROSOFT)
def QLinearSoftmax(
    X: Tensor,
    X_scale: Tensor,
    x_zero_point: Tensor | None,
    y_scale: Tensor,
    y_zero_point: Tensor,
    *,
    axis: int = -1,
    opset: int,
) -> Tensor:
    """Softmax between 8-bit tensors. The attribute `opset` says which version of Softmax."""
    # The zero point shifts a whole row alike, which Softmax ignores.
    x = dequantize(X, scalar(X_scale, "X_scale"), None)
    y = softmax(x, _axes(X, axis, opset))
    return quantize(y, scalar(y_scale, "y_scale"), scalar(y_zero_point, "y_zero_point"), X.dtype)
