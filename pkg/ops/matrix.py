"""Matrix products in floats and in integers."""

from ..dtypes import float32
from ..errors import InputError, require
from ..kernels.arithmetic import exact_multiply
from ..kernels.product import matmul
from ..kernels.quantization import multiplier, requantize
from ..tensor import Tensor
from .arguments import per_channel, scalar
from .registry import MICROSOFT, operator


def _matrices(A: Tensor, B: Tensor, transA: int, transB: int) -> tuple[Tensor, Tensor]:
    require(A.ndim == B.ndim == 2, f"A {A.shape} and B {B.shape} must be matrices")
    return A.transpose((1, 0)) if transA else A, B.transpose((1, 0)) if transB else B


def _scaled(x: Tensor, factor: float) -> Tensor:
    return x if factor == 1 else (x.astype(float32) * factor).astype(x.dtype) if x.dtype.kind != "float" else x * factor


@operator()
def MatMul(A: Tensor, B: Tensor) -> Tensor:
    """The matrix product, with NumPy's broadcasting."""
    return matmul(A, B).astype(A.dtype)


@operator()
def Gemm(
    A: Tensor,
    B: Tensor,
    C: Tensor | None = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    transA: int = 0,
    transB: int = 0,
) -> Tensor:
    """alpha * A @ B + beta * C."""
    y = _scaled(matmul(*_matrices(A, B, transA, transB)), alpha)
    if C is not None and beta != 0:
        y += _scaled(C.astype(y.dtype), beta).broadcast_to(y.shape)
    return y.astype(A.dtype)


@operator()
def QLinearMatMul(
    a: Tensor,
    a_scale: Tensor,
    a_zero_point: Tensor,
    b: Tensor,
    b_scale: Tensor,
    b_zero_point: Tensor,
    y_scale: Tensor,
    y_zero_point: Tensor,
) -> Tensor:
    """A quantized matrix product, with the same bits on every backend."""
    columns = b.shape[-1]
    sums = matmul(a, b, scalar(a_zero_point, "a_zero_point"), per_channel(b_zero_point, columns, "b_zero_point"))
    factor = multiplier(
        scalar(a_scale, "a_scale"), per_channel(b_scale, columns, "b_scale"), scalar(y_scale, "y_scale")
    )
    return requantize(sums, factor, scalar(y_zero_point, "y_zero_point"), y_zero_point.dtype)


@operator(domain=MICROSOFT)
def QGemm(
    A: Tensor,
    a_scale: Tensor,
    a_zero_point: Tensor,
    B: Tensor,
    b_scale: Tensor,
    b_zero_point: Tensor,
    C: Tensor | None = None,
    y_scale: Tensor | None = None,
    y_zero_point: Tensor | None = None,
    *,
    alpha: float = 1.0,
    transA: int = 0,
    transB: int = 0,
) -> Tensor:
    """Quantized Gemm with an int32 bias. Without `y_scale`, the result is float32."""
    a, b = _matrices(A, B, transA, transB)
    columns = b.shape[1]
    sums = matmul(a, b, scalar(a_zero_point, "a_zero_point"), per_channel(b_zero_point, columns, "b_zero_point"))
    sums = sums if C is None else sums + C.broadcast_to(sums.shape)
    a_scale, b_scale = _scaled(scalar(a_scale, "a_scale"), alpha), per_channel(b_scale, columns, "b_scale")
    if y_scale is None:
        return sums.astype(float32) * exact_multiply(a_scale, b_scale)
    if y_zero_point is None:
        raise InputError("y_scale needs a y_zero_point")
    factor = multiplier(a_scale, b_scale, scalar(y_scale, "y_scale"))
    return requantize(sums, factor, scalar(y_zero_point, "y_zero_point"), y_zero_point.dtype)
