"""Formulas applied to each element, with broadcasting."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from ..dtypes import DType, float32, float64
from ..errors import UnsupportedError, require
from ..layout import Shape, broadcast_shapes
from ..limits import check_host_size
from ..runtime.storage import HOST_LIMIT
from ..tensor import Tensor, constant, empty
from .recomputing import as_broadcast_step
from .steps import Map

HostFunction = Callable[..., Any]
Operand = Tensor | float


def _is_small_constant(x: Tensor) -> bool:
    """A broadcast of one is not small: NumPy would fill it in."""
    return x.storage.static and x.size <= HOST_LIMIT


def on_host(function: HostFunction, operands: Sequence[Tensor], dtype: DType, size: int) -> Tensor | None:
    """The result from NumPy where that is the host's job: float64, and small constants such as shapes."""
    dtypes = [dtype, *(operand.dtype for operand in operands)]
    small = size * dtype.bits <= 8 * HOST_LIMIT and all(map(_is_small_constant, operands))
    if not all(it.native for it in dtypes) or not (small or float64 in dtypes):
        return None
    check_host_size(size)
    with np.errstate(all="ignore"):
        return constant(np.asarray(function(*(operand.value() for operand in operands))).astype(dtype.numpy))


def _natural_order(operands: Sequence[Tensor], shape: Shape) -> Shape:
    """Follow an operand, so that channels-last stays so. One that is still to be computed may then be fused."""
    whole = [operand for operand in operands if not operand.layout.repeats]
    whole.sort(key=lambda operand: (operand.storage.constant, not operand.storage.writers))
    return whole[0].layout.order if whole else tuple(range(len(shape)))


def _recomputed(x: Tensor, order: Sequence[int]) -> Tensor:
    step = as_broadcast_step(x)
    return x if step is None else pointwise(step[0], *step[1], dtype=x.dtype, order=order)


def pointwise(
    formula: str | None,
    *operands: Tensor,
    dtype: DType | None = None,
    host: HostFunction | None = None,
    order: Sequence[int] | None = None,
) -> Tensor:
    """Apply a WGSL expression, in which {0}, {1}, ... are the operands' elements as their types' `wgsl`.

    The result has `dtype`, by default the first operand's. `host` is the same function in NumPy.
    """
    dtype = dtype or operands[0].dtype
    shape = broadcast_shapes(*(operand.shape for operand in operands))
    if host and (folded := on_host(host, operands, dtype, prod(shape))) is not None:
        return folded.broadcast_to(shape)
    if formula is None or float64 in (dtype, *(operand.dtype for operand in operands)):
        raise UnsupportedError(f"this is not implemented for {', '.join(str(it.dtype) for it in operands)}")
    stretched = [operand.broadcast_to(shape) for operand in operands]
    order = _natural_order(stretched, shape) if order is None else order
    stretched = [_recomputed(operand, order) for operand in stretched]
    result = empty(shape, dtype, order)
    reads = {str(at): operand.viewed(operand.layout.pick(order)) for at, operand in enumerate(stretched)}
    Map(formula=formula, reads=reads, result=result).record()
    return result


def as_tensors(operands: Sequence[Operand]) -> list[Tensor]:
    """Python numbers take the type of the first tensor, or float32 beside a narrower float."""
    like = next((operand.dtype for operand in operands if isinstance(operand, Tensor)), float32)
    scalar_type = like.computed if like.kind == "float" else like.widened

    def converted(number: float) -> Tensor:
        with np.errstate(all="ignore"):
            value = np.asarray(number).astype(scalar_type.numpy)
        require(like.kind == "float" or np.array_equal(value, number), f"{like} cannot hold {number} exactly")
        return constant(value)

    return [operand if isinstance(operand, Tensor) else converted(operand) for operand in operands]


@dataclass(frozen=True)
class Formula:
    """One function in NumPy, and in WGSL for each kind of element. The most specific spelling is used."""

    host: HostFunction | None
    any32: str | None = None  # for every type that is computed in 32 bits
    floats: str | None = None
    signed: str | None = None
    unsigned: str | None = None
    bools: str | None = None
    any64: str | None = None  # for int64 and uint64
    signed64: str | None = None
    unsigned64: str | None = None
    result: DType | None = None  # the operands' type by default

    def spelling(self, dtype: DType) -> str | None:
        if dtype.bits == 64:
            return (self.signed64 if dtype.kind == "int" else self.unsigned64) or self.any64
        by_kind = {"float": self.floats, "int": self.signed, "uint": self.unsigned, "bool": self.bools}
        return by_kind[dtype.kind] or self.any32

    def __call__(self, *operands: Operand) -> Tensor:
        dtype = next((operand.dtype for operand in operands if isinstance(operand, Tensor)), float32)
        tensors = as_tensors(operands)
        if len({tensor.dtype.wgsl for tensor in tensors}) > 1:
            raise UnsupportedError(f"the types {', '.join(str(it.dtype) for it in tensors)} cannot be combined")
        return pointwise(self.spelling(dtype), *tensors, dtype=self.result or dtype, host=self.host)
