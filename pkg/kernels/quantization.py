"""Linear quantization, with the same bits on every backend."""

import numpy as np

from ..dtypes import Array, DType, float32, int32
from ..tensor import Tensor
from .arithmetic import clip, exact_multiply
from .pointwise import Formula


def _nearest_int(x: Array) -> Array:
    return np.asarray(np.rint(np.nan_to_num(x.astype(np.float64)).clip(-(2**30), 2**30)))


round_to_int = Formula(_nearest_int, floats="round_to_int({0})", result=int32)


def saturate(x: Tensor, zero_point: Tensor | None, dtype: DType) -> Tensor:
    """Round floats half to even, add the zero point, and clamp to the integer type."""
    whole = round_to_int(x)
    return clip(whole if zero_point is None else whole + zero_point.astype(int32), *dtype.bounds).astype(dtype)


def quantize(x: Tensor, scale: Tensor, zero_point: Tensor | None, dtype: DType) -> Tensor:
    """To an integer type. The division has the precision of `scale`."""
    return saturate(x.astype(scale.dtype) / scale, zero_point, dtype)


def dequantize(x: Tensor, scale: Tensor, zero_point: Tensor | None) -> Tensor:
    """To float32."""
    wide = float32 if x.dtype.kind == "float" else int32
    centred = x.astype(wide) if zero_point is None else x.astype(wide) - zero_point.astype(wide)
    return exact_multiply(centred.astype(float32), scale.astype(float32))


def multiplier(a_scale: Tensor, b_scale: Tensor, y_scale: Tensor) -> Tensor:
    """`a_scale * b_scale / y_scale` in float32. For constant scales, the host works it out."""
    return exact_multiply(a_scale.astype(float32), b_scale.astype(float32)) / y_scale.astype(float32)


def requantize(sums: Tensor, factor: Tensor, zero_point: Tensor | None, dtype: DType) -> Tensor:
    """Integer sums to a narrow integer type. A subnormal factor may be flushed: the product rounds to 0 anyway."""
    return saturate(sums.astype(float32) * factor, zero_point, dtype)
