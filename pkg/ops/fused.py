"""Operators that passes put in place of several nodes."""

from ..kernels.product import matmul
from ..kernels.rows import normalize, softmax
from ..layout import axis_of, broadcast_shapes
from ..tensor import Tensor
from .attention import ScaledAttention
from .registry import INTERNAL, operator


@operator(domain=INTERNAL)
def Normalize(x: Tensor, *, axes: list[int], epsilon: float, centred: bool) -> Tensor:
    return normalize(x, axes, epsilon, centred).astype(x.dtype)


@operator(domain=INTERNAL)
def SoftmaxProduct(
    q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None = None, *, scale: float, axis: int, flatten: bool
) -> Tensor:
    """Softmax(q @ k * scale + mask) @ v. Only now are there shapes, which tell whether that is attention."""
    rank = q.ndim
    usual = 2 <= rank == k.ndim == v.ndim <= 4 and q.shape[:-2] == k.shape[:-2] == v.shape[:-2]
    if usual and axis in (-1, rank - 1) and q.dtype.bits <= 32 and q.size and k.size:
        scores = (*q.shape[:-1], k.shape[-1])
        if mask is None or broadcast_shapes(scores, mask.shape) == scores:
            lift = (None,) * (4 - rank)
            mask = None if mask is None else mask.broadcast_to(scores)[lift]
            return ScaledAttention(q[lift], k.moveaxis(-1, -2)[lift], v[lift], mask, scale=scale)[(0,) * len(lift)]
    logits = matmul(q, k) * scale
    logits = logits if mask is None else logits + mask.astype(logits.dtype)
    first = axis_of(axis, logits.ndim)
    weights = softmax(logits, range(first, logits.ndim) if flatten else first)
    return matmul(weights, v).astype(v.dtype)
