"""Matrix products of quantized operands."""

from ..dtypes import DType, dtype_of, float32, uint8
from ..errors import InputError, require
from ..kernels.arithmetic import exact_multiply
from ..kernels.blockwise import Weights, blockwise_matmul
from ..kernels.gathering import take
from ..kernels.product import Blocks, matmul
from ..kernels.quantization import dequantize, multiplier, quantize, requantize
from ..layout import ceil_div
from ..tensor import Tensor, full
from .arguments import per_channel, plus, scalar, unpacked
from .matrix import gemm_operands, scaled
from .quantization import DynamicQuantizeLinear
from .registry import INTERNAL, MICROSOFT, operator


def _by_row(x: Tensor) -> Tensor:
    """A parameter of the left operand, shaped to broadcast over the result."""
    return x.reshape(()) if x.size == 1 else x[:, None] if x.ndim == 1 else x


def _by_column(x: Tensor) -> Tensor:
    return x.reshape(()) if x.size == 1 else x


@operator()
def MatMulInteger(
    A: Tensor, B: Tensor, a_zero_point: Tensor | None = None, b_zero_point: Tensor | None = None
) -> Tensor:
    """The product of 8-bit matrices, summed exactly in int32. Zero points may be by row of A and column of B."""

    def without(zero: Tensor | None, axis: int, name: str) -> Tensor | None:
        if zero is None or zero.size == 1 or zero.ndim == 1:
            return None if zero is None else _by_column(zero)
        require(zero.shape[axis] == 1, f"{name} cannot vary along the summed axis, as its shape {zero.shape} does")
        return zero.moveaxis(axis, 0)[0]

    return matmul(A, B, without(a_zero_point, -1, "a_zero_point"), without(b_zero_point, -2, "b_zero_point"))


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
    """A quantized matrix product. For integers, the bits are the same on every backend."""
    dtype = y_zero_point.dtype
    if "float" in (a.dtype.kind, b.dtype.kind, dtype.kind):
        left = dequantize(a, _by_row(a_scale), _by_row(a_zero_point))
        right = dequantize(b, _by_column(b_scale), _by_column(b_zero_point))
        return quantize(matmul(left, right), _by_row(y_scale).astype(float32), _by_row(y_zero_point), dtype)
    factor = multiplier(_by_row(a_scale), _by_column(b_scale), _by_row(y_scale))
    return requantize(MatMulInteger(a, b, a_zero_point, b_zero_point), factor, _by_row(y_zero_point), dtype)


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
    a, b = gemm_operands(A, B, transA, transB)
    columns = b.shape[1]
    zero_points = scalar(a_zero_point, "a_zero_point"), per_channel(b_zero_point, columns, "b_zero_point")
    sums = plus(matmul(a, b, *zero_points), C)
    a_scale, b_scale = scaled(scalar(a_scale, "a_scale"), alpha), per_channel(b_scale, columns, "b_scale")
    if y_scale is None:
        return sums.astype(float32) * exact_multiply(a_scale, b_scale)
    if y_zero_point is None:
        raise InputError("y_scale needs a y_zero_point")
    factor = multiplier(a_scale, b_scale, scalar(y_scale, "y_scale"))
    return requantize(sums, factor, scalar(y_zero_point, "y_zero_point"), y_zero_point.dtype)


@operator(domain=MICROSOFT)
def MatMulIntegerToFloat(
    A: Tensor,
    B: Tensor,
    a_scale: Tensor,
    b_scale: Tensor,
    a_zero_point: Tensor | None = None,
    b_zero_point: Tensor | None = None,
    bias: Tensor | None = None,
) -> Tensor:
    """MatMulInteger, scaled to floats, plus a bias."""
    sums = MatMulInteger(A, B, a_zero_point, b_zero_point).astype(float32)
    # A vector of scales goes with the result's columns, for A too.
    scales = [_by_column(scale).astype(float32).broadcast_to(sums.shape) for scale in (a_scale, b_scale)]
    return plus(exact_multiply(sums, exact_multiply(*scales)), bias).astype(a_scale.dtype)


@operator(domain=MICROSOFT)
def DynamicQuantizeMatMul(
    A: Tensor, B: Tensor, b_scale: Tensor, b_zero_point: Tensor | None = None, bias: Tensor | None = None
) -> Tensor:
    """DynamicQuantizeLinear of A, then MatMulIntegerToFloat."""
    a, a_scale, a_zero_point = DynamicQuantizeLinear(A)
    return MatMulIntegerToFloat(a, B, a_scale, b_scale, a_zero_point, b_zero_point, bias)


def _packed_rows(packed: Tensor, dtype: DType, rows: int, columns: int, name: str) -> Tensor:
    """Bytes seen as `rows` rows of narrower elements, each row starting on a byte."""
    row_bytes = ceil_div(columns * dtype.bits, 8)
    require(packed.size == rows * row_bytes, f"{name} must have {rows} x {row_bytes} bytes, not shape {packed.shape}")
    return unpacked(packed.contiguous().reshape((rows, row_bytes)), dtype)[:, :columns]


def _weights(
    B: Tensor, scales: Tensor, zero_points: Tensor | None, K: int, N: int, block_size: int, bits: int = 4
) -> Weights:
    require(bits in (2, 4, 8), f"bits must be 2, 4 or 8, not {bits}")
    require(block_size > 0 and block_size % 16 == 0, f"block_size must be a multiple of 16, not {block_size}")
    code, count = dtype_of(f"uint{bits}"), ceil_div(K, block_size)
    require(scales.size == N * count, f"scales must have {N} x {count} values, not shape {scales.shape}")
    if zero_points is None:
        zero = full((N, count), 1 << bits - 1, float32)
    elif zero_points.dtype is uint8:
        zero = _packed_rows(zero_points, code, N, count, "zero_points")
    else:
        zero = zero_points.reshape((N, count))
    codes = _packed_rows(B, code, N, count * block_size, "B")[:, :K]
    return Weights(codes, Blocks(scales.reshape((N, count)), zero, block_size))


@operator(domain=MICROSOFT)
def MatMulNBits(
    A: Tensor,
    B: Tensor,
    scales: Tensor,
    zero_points: Tensor | None = None,
    g_idx: Tensor | None = None,
    bias: Tensor | None = None,
    *,
    K: int,
    N: int,
    block_size: int,
    bits: int = 4,
    accuracy_level: int = 0,
) -> Tensor:
    """A times weights of 2, 4 or 8 bits with a scale for each block. Sums are in float32 at every accuracy level."""
    require(A.ndim and A.shape[-1] == K, f"the last axis of A, {A.shape}, must be K = {K}")
    if B.size == 0:  # a projection that is left out
        return plus(full((*A.shape[:-1], N), 0, A.dtype), bias)
    weights = _weights(B, scales, zero_points, K, N, block_size, bits)
    if g_idx is None:
        y = blockwise_matmul(A, weights)
    else:  # any block for each weight
        scale, zero = (take(it, g_idx[:K], 1).astype(float32) for it in weights.blocks[:2])
        y = matmul(A, ((weights.codes.astype(float32) - zero) * scale).moveaxis(0, 1))
    return plus(y, bias).astype(A.dtype)


@operator(domain=INTERNAL)
def GatedMatMulNBits(
    A: Tensor,
    gate: Tensor,
    gate_scales: Tensor,
    gate_zero_points: Tensor | None,
    up: Tensor,
    up_scales: Tensor,
    up_zero_points: Tensor | None = None,
    **sizes: int,
) -> Tensor:
    """Swish(MatMulNBits(A, gate)) * MatMulNBits(A, up)."""
    if not (gate.size and up.size):
        return full((*A.shape[:-1], sizes["N"]), 0, A.dtype)
    weights = _weights(up, up_scales, up_zero_points, **sizes), _weights(gate, gate_scales, gate_zero_points, **sizes)
    return blockwise_matmul(A, *weights).astype(A.dtype)
