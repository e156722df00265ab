"""Conversion between floats and quantized types, and pointwise operators on quantized tensors."""

from collections.abc import Callable
from functools import partial

from ..dtypes import DType, dtype_of, uint8
from ..errors import require
from ..kernels.quantization import dequantize, quantize
from ..layout import axis_of, ceil_div
from ..tensor import Tensor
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

    if not block_size:
        return apply(
            x, lambda it: along_axis(per_channel(it, x.shape[axis_of(axis, x.ndim)], "the scale"), axis, x.ndim)
        )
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
    scale = y_scale.astype(precision) if precision else y_scale
    return _with_parameters(partial(quantize, dtype=dtype), x, scale, y_zero_point, axis, block_size)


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
    dtype = dtype_of(output_dtype or x_scale.dtype)
    return _with_parameters(lambda *it: dequantize(*it).astype(dtype), x, x_scale, x_zero_point, axis, block_size)


def _single(scale: Tensor, zero_point: Tensor | None) -> tuple[Tensor, Tensor | None]:
    return scalar(scale, "a scale"), None if zero_point is None else scalar(zero_point, "a zero point")


@operator(domain=MICROSOFT)
def QLinearAdd(
    A: Tensor,
    A_scale: Tensor,
    A_zero_point: Tensor | None,
    B: Tensor,
    B_scale: Tensor,
    B_zero_point: Tensor | None,
    C_scale: Tensor,
    C_zero_point: Tensor | None = None,
) -> Tensor:
    """The same bits as DequantizeLinear, Add and QuantizeLinear."""
    total = dequantize(A, *_single(A_scale, A_zero_point)) + dequantize(B, *_single(B_scale, B_zero_point))
    return quantize(total, *_single(C_scale, C_zero_point), A.dtype)
