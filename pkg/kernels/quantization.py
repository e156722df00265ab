"""Linear quantization, with the same bits on every backend."""

import numpy as np

from ..dtypes import Array, DType, float32, int32, uint8, uint64
from ..tensor import Tensor, empty
from .arithmetic import clip, exact_multiply
from .casting import convert
from .pointwise import Formula, HostFunction, pointwise
from .teams import Teams


def _nearest_int(x: Array) -> Array:
    return np.asarray(np.rint(np.nan_to_num(x.astype(np.float64)).clip(-(2**30), 2**30)))


round_to_int = Formula(_nearest_int, floats="round_to_int({0})", result=int32)
rounded_quotient = Formula(lambda a, b: _nearest_int(a / b), floats="rounded_quotient({0}, {1})", result=int32)


def _with_zero_point(formula: str, host: HostFunction, x: Tensor, zero_point: Tensor | None) -> Tensor:
    """Integers combined as int32. Converting the zero point first would take a kernel, where the GPU computed it."""
    if zero_point is None or ((known := zero_point.known) is not None and not known.any()):
        return x.astype(int32)
    return pointwise(formula, x, zero_point, dtype=int32, host=lambda a, b: host(a, b, dtype=np.int32))


def _clamp(whole: Tensor, zero_point: Tensor | None, dtype: DType) -> Tensor:
    return clip(_with_zero_point("{0} + i32({1})", np.add, whole, zero_point), *dtype.bounds).astype(dtype)


def quantize(x: Tensor, scale: Tensor, zero_point: Tensor | None, dtype: DType, *, saturating: bool = True) -> Tensor:
    """The division has the precision of `scale`. Only the 8-bit floats may do without `saturating`."""
    x = x.astype(scale.dtype)
    if dtype.kind == "float":
        return convert(x / scale if zero_point is None else x / scale + zero_point, dtype, saturate=saturating)
    return _clamp(rounded_quotient(x, scale) if x.dtype is float32 else round_to_int(x / scale), zero_point, dtype)


def dequantize(x: Tensor, scale: Tensor, zero_point: Tensor | None) -> Tensor:
    """To float32."""
    if x.dtype.kind == "float":
        centred = x.astype(float32) if zero_point is None else x.astype(float32) - zero_point
    else:
        centred = _with_zero_point("i32({0}) - i32({1})", np.subtract, x, zero_point).astype(float32)
    return exact_multiply(centred, scale)


def fitted_parameters(x: Tensor) -> tuple[Tensor, Tensor]:
    """The scale and zero point with which uint8 covers both `x` and zero."""
    x = x if x.size > 1 else x.reshape((x.size,))
    while (teams := Teams.of(x, range(x.ndim))).splits > 1:
        extents = empty((teams.splits,), uint64)
        teams.launch("extent", walks={"x": x}, result=extents)
        x = extents
    scale, zero_point = empty((), float32), empty((), uint8)
    teams.launch("extent", walks={"x": x}, writes={"scale": scale, "zero_point": zero_point})
    return scale, zero_point


def multiplier(a_scale: Tensor, b_scale: Tensor, y_scale: Tensor) -> Tensor:
    """`a_scale * b_scale / y_scale` in float32. For constant scales, the host works it out."""
    return exact_multiply(a_scale.astype(float32), b_scale.astype(float32)) / y_scale.astype(float32)


def requantize(sums: Tensor, factor: Tensor, zero_point: Tensor | None, dtype: DType) -> Tensor:
    """Integer sums to a narrow integer type. A subnormal factor may be flushed: the product rounds to 0 anyway."""
    return _clamp(round_to_int(sums.astype(float32) * factor), zero_point, dtype)
