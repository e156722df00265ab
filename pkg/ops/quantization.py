"""Conversion between floats and quantized types, and pointwise operators on quantized tensors."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ..dtypes import DType, dtype_of, float32, int32, uint8
from ..errors import require
from ..kernels.arithmetic import add, multiply
from ..kernels.casting import OCTAVES
from ..kernels.functions import sigmoid
from ..kernels.joining import concatenate
from ..kernels.quantization import dequantize, fitted_parameters, quantize
from ..layout import axis_of, ceil_div
from ..tensor import Tensor
from .activation import activate
from .arguments import along_axis, per_channel, scalar
from .registry import MICROSOFT, operator


def _with_parameters(
    function: Callable[[Tensor, Tensor, Tensor | None], Tensor],
    x: Tensor,
    scale: Tensor,
    zero_point: Tensor | None,
    axis: int,
    block_size: int,
) -> Tensor:
    """Apply `function` with a scale and zero point for the tensor, for each index of an axis, or for each block."""
    matches = zero_point is None or zero_point.shape == scale.shape or zero_point.size == 1
    require(matches, f"the zero point must have the scale's shape, {scale.shape}")

    def apply(data: Tensor, spread: Callable[[Tensor], Tensor]) -> Tensor:
        def fitted(parameter: Tensor) -> Tensor:
            return parameter.reshape(()) if parameter.size == 1 else spread(parameter)

        return function(data, fitted(scale), None if zero_point is None else fitted(zero_point))

    def by_index(parameter: Tensor) -> Tensor:
        return along_axis(per_channel(parameter, x.shape[axis_of(axis, x.ndim)], "the scale"), axis, x.ndim)

    if not block_size:
        return apply(x, by_index)
    axis = axis_of(axis, x.ndim)
    before, length, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
    blocks = (*before, ceil_div(length, block_size), *after)
    require(block_size > 0 and scale.shape == blocks, f"blocks of {block_size} need scales {blocks}, not {scale.shape}")
    whole = (slice(None),) * axis
    split = (*blocks[: axis + 1], min(block_size, length), *after)
    if length % block_size == 0:
        return apply(x.reshape(split), lambda it: it[*whole, :, None]).reshape(x.shape)
    # The last block is short, so the parameters are written out for each element.
    return apply(x, lambda it: it[*whole, :, None].broadcast_to(split).reshape((*before, -1, *after))[*whole, :length])


@operator()
@operator(domain=MICROSOFT)
def QuantizeLinear(
    x: Tensor,
    y_scale: Tensor,
    y_zero_point: Tensor | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
    precision: int = 0,
    saturate: int = 1,
) -> Tensor:
    """round(x / y_scale) + y_zero_point, saturated. Ties go to even, and the division is exact."""
    dtype: DType = dtype_of(output_dtype or uint8) if y_zero_point is None else y_zero_point.dtype
    require(output_dtype in (0, dtype.code), f"output_dtype differs from the zero point's type, {dtype}")
    scale = y_scale.astype(precision or (float32 if y_scale.dtype in (int32, OCTAVES) else y_scale.dtype))
    function = partial(quantize, dtype=dtype, saturating=bool(saturate))
    return _with_parameters(function, x, scale, y_zero_point, axis, block_size)


@operator()
@operator(domain=MICROSOFT)
def DequantizeLinear(
    x: Tensor,
    x_scale: Tensor,
    x_zero_point: Tensor | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
) -> Tensor:
    """(x - x_zero_point) * x_scale."""
    dtype = dtype_of(output_dtype or (float32 if x_scale.dtype is OCTAVES else x_scale.dtype))
    return _with_parameters(lambda *it: dequantize(*it).astype(dtype), x, x_scale, x_zero_point, axis, block_size)


@operator()
def DynamicQuantizeLinear(x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """x as uint8, with the scale and zero point that just cover its values and zero. Nothing is read back."""
    scale, zero_point = fitted_parameters(x)
    return quantize(x, scale, zero_point, uint8), scale, zero_point


def _single(scale: Tensor, zero_point: Tensor | None = None) -> tuple[Tensor, Tensor | None]:
    return scalar(scale, "a scale"), None if zero_point is None else scalar(zero_point, "a zero point")


def _real(x: Tensor, scale: Tensor, zero_point: Tensor | None) -> Tensor:
    return dequantize(x, *_single(scale, zero_point))


def _between_quantizers(name: str, formula: Callable[..., Tensor], operands: int) -> None:
    """Register QLinear`name`. Each operand comes with its scale and zero point, and the result's two follow."""

    def apply(*inputs: Any, **attributes: float) -> Tensor:
        reals = [_real(*inputs[at : at + 3]) for at in range(0, 3 * operands, 3)]
        return quantize(formula(*reals, **attributes), *_single(*inputs[3 * operands :]), inputs[0].dtype)

    apply.__doc__ = f"The same bits as DequantizeLinear, {name} and QuantizeLinear."
    operator(f"QLinear{name}", domain=MICROSOFT)(apply)


_between_quantizers("Add", add, 2)
_between_quantizers("Mul", multiply, 2)
_between_quantizers("Sigmoid", sigmoid, 1)
_between_quantizers("LeakyRelu", lambda x, alpha: activate(x, "LeakyRelu", [alpha]), 1)


@operator(domain=MICROSOFT)
def QLinearConcat(Y_scale: Tensor, Y_zero_point: Tensor, *inputs: Tensor, axis: int) -> Tensor:
    """Joins tensors that each come with a scale and zero point, and gives them those of the result."""
    require(len(inputs) % 3 == 0, "each input must be followed by its scale and zero point")

    def requantized(x: Tensor, scale: Tensor, zero_point: Tensor) -> Tensor:
        pairs = (scale.known, Y_scale.known), (zero_point.known, Y_zero_point.known)
        if x.dtype is Y_zero_point.dtype and all(ours is not None and ours == theirs for ours, theirs in pairs):
            return x
        return quantize(_real(x, scale, zero_point), *_single(Y_scale, Y_zero_point), Y_zero_point.dtype)

    return concatenate([requantized(*inputs[at : at + 3]) for at in range(0, len(inputs), 3)], axis)
