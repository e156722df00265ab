"""Codes and weights that are packed more tightly than any element type."""

from ..dtypes import dtype_of, uint8, uint32
from ..errors import require
from ..kernels.bit_packing import Packing
from ..kernels.gguf import decode_blocks
from ..tensor import Tensor
from .arguments import scalar
from .registry import operator


@operator()
def Pack(
    X: Tensor,
    *,
    axis: int = -1,
    bits: int | None = None,
    radix: int | None = None,
    group_size: int | None = None,
    output_type: int = 2,
) -> Tensor:
    """Packs small codes into words along an axis, lowest bits first."""
    dtype = dtype_of(output_type)
    require(dtype in (uint8, uint32), f"output_type must be uint8 or uint32, not {dtype}")
    return Packing.of(bits, radix, group_size).pack(X, axis, dtype)


@operator()
def Unpack(
    X: Tensor,
    count: Tensor,
    *,
    axis: int = -1,
    bits: int | None = None,
    radix: int | None = None,
    group_size: int | None = None,
) -> Tensor:
    """The inverse of Pack."""
    return Packing.of(bits, radix, group_size).unpack(X, axis, int(scalar(count, "count").value()))


@operator()
def DequantizePacked(x: Tensor, *, format: str, shape: list[int], output_dtype: int = 1) -> Tensor:
    """Decodes the bytes of a tensor in any of GGUF's block formats."""
    dtype = dtype_of(output_dtype)
    require(dtype.kind == "float" and dtype.bits >= 16, f"output_dtype cannot be {dtype}")
    return decode_blocks(x, format, shape).astype(dtype)
