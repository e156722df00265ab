"""Arithmetic, comparison and logic on each element."""

from ..kernels import arithmetic
from ..tensor import Tensor
from .registry import operator


@operator()
def Add(A: Tensor, B: Tensor) -> Tensor:
    return arithmetic.add(A, B)
