"""Matrix products of floats and wide integers."""

from ..dtypes import float32
from ..errors import require
from ..kernels.product import matmul
from ..tensor import Tensor
from .activation import FastGelu, activate
from .registry import MICROSOFT, operator


def gemm_operands(A: Tensor, B: Tensor, transA: int, transB: int) -> tuple[Tensor, Tensor]:
    require(A.ndim >= 1 and B.ndim == 2, f"B must be a matrix and A no scalar, not {B.shape} and {A.shape}")
    return A.moveaxis(-1, -2) if transA and A.ndim > 1 else A, B.moveaxis(-1, -2) if transB else B


def scaled(x: Tensor, factor: float) -> Tensor:
    if factor == 1:
        return x
    if x.dtype.kind == "float":
        return x * factor
    return x * int(factor) if factor == int(factor) >= 0 else (x.astype(float32) * factor).astype(x.dtype)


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
    y = scaled(matmul(*gemm_operands(A, B, transA, transB)), alpha)
    if C is not None and beta != 0:
        y += scaled(C.astype(y.dtype), beta).broadcast_to(y.shape)
    return y.astype(A.dtype)


@operator(domain=MICROSOFT)
def FusedGemm(
    A: Tensor,
    B: Tensor,
    C: Tensor | None = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    transA: int = 0,
    transB: int = 0,
    activation: str = "",
    activation_alpha: float | None = None,
    activation_beta: float | None = None,
    activation_gamma: float | None = None,
) -> Tensor:
    """Gemm through an activation."""
    parameters = [it for it in (activation_alpha, activation_beta, activation_gamma) if it is not None]
    return activate(Gemm(A, B, C, alpha=alpha, beta=beta, transA=transA, transB=transB), activation, parameters)


@operator(domain=MICROSOFT)
@operator("TransposeMatMul", domain=MICROSOFT)
def FusedMatMul(
    A: Tensor,
    B: Tensor,
    *,
    alpha: float = 1.0,
    transA: int = 0,
    transB: int = 0,
    transBatchA: int = 0,
    transBatchB: int = 0,
) -> Tensor:
    """alpha * A @ B, with either operand transposed."""

    def arranged(x: Tensor, transposed: int, batch_transposed: int) -> Tensor:
        x = x.moveaxis(0, -2) if batch_transposed else x
        return x.moveaxis(-1, -2) if transposed and x.ndim > 1 else x

    return scaled(matmul(arranged(A, transA, transBatchA), arranged(B, transB, transBatchB)), alpha).astype(A.dtype)


@operator(domain=MICROSOFT)
def GemmFastGelu(X: Tensor, W: Tensor, bias: Tensor | None = None) -> Tensor:
    """FastGelu(X @ W + bias)."""
    return FastGelu(matmul(X, W), None if bias is None else bias.astype(float32)).astype(X.dtype)
