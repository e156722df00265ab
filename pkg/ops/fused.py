"""Operators that passes put in place of several nodes."""

from math import nan, pi

from ..dtypes import bool_, int32
from ..kernels.arithmetic import equal, where
from ..kernels.functions import atan
from ..kernels.gathering import take
from ..kernels.joining import concatenate
from ..kernels.product import matmul
from ..kernels.reduction import SUM
from ..kernels.rows import normalize, softmax
from ..kernels.scanning import scan
from ..layout import axis_of, broadcast_shapes
from ..tensor import Tensor, full
from .attention import ScaledAttention
from .registry import INTERNAL, operator


@operator(domain=INTERNAL)
def Normalize(x: Tensor, *, axes: list[int], epsilon: float, centred: bool) -> Tensor:
    return normalize(x, axes, epsilon, centred).astype(x.dtype)


@operator(domain=INTERNAL)
def Atan2(y: Tensor, x: Tensor) -> Tensor:
    """The angle of the point (x, y): 0 at the origin, and pi along the negative x axis."""
    angle = atan(y / where(equal(x, 0) & equal(y, 0), 1, x))
    return where(x < 0, where(y < 0, angle - pi, angle + pi), angle)


@operator(domain=INTERNAL)
def MaskedScatter(data: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    """`data` with the first elements of the vector `source` in the places where `mask` holds, in row-major order."""
    chosen = mask.astype(bool_).broadcast_to(data.shape)
    ranks = scan(SUM, chosen.reshape((data.size,)).astype(int32), 0).reshape(data.shape)
    counted_from_one = concatenate([full([1], 0, source.dtype), source], 0)
    return where(chosen, take(counted_from_one, ranks, 0), data)


def _scalar_apart(a: Tensor, b: Tensor | None) -> tuple[Tensor, float]:
    """The product of the two as a tensor times a number, so that a constant factor takes no kernel."""
    if b is None:
        return a, 1.0
    for tensor, factor in ((a, b), (b, a)):
        if factor.size == 1 and factor.ndim <= tensor.ndim and (known := factor.known) is not None:
            return tensor, known.item()
    return a * b, 1.0


@operator(domain=INTERNAL)
def SoftmaxProduct(
    q: Tensor,
    q_factor: Tensor | None,
    k: Tensor,
    k_factor: Tensor | None,
    v: Tensor,
    mask: Tensor | None = None,
    *,
    scale: float,
    axis: int,
    flatten: bool,
    guarded: bool,
) -> Tensor:
    """Softmax(q @ k * scale + mask) @ v. Only now are there shapes, which tell whether that is attention.

    If `guarded`, a row that the mask hides entirely has weights of 0, not NaN.
    """
    (q, q_scale), (k, k_scale) = _scalar_apart(q, q_factor), _scalar_apart(k, k_factor)
    scale *= q_scale * k_scale
    rank = q.ndim
    usual = 2 <= rank == k.ndim == v.ndim <= 4 and q.shape[:-2] == k.shape[:-2] == v.shape[:-2]
    if usual and axis in (-1, rank - 1) and q.dtype is v.dtype and q.dtype.bits <= 32 and q.size and k.size:
        scores = (*q.shape[:-1], k.shape[-1])
        if mask is None or broadcast_shapes(scores, mask.shape) == scores:
            lift = (None,) * (4 - rank)
            mask = None if mask is None else mask.broadcast_to(scores)[lift]
            operands = q[lift], k.moveaxis(-1, -2)[lift], v[lift], mask
            return ScaledAttention(*operands, scale=scale, unattended=0.0 if guarded else nan)[(0,) * len(lift)]
    logits = matmul(q, k).astype(v.dtype.computed) * scale
    logits = logits if mask is None else logits + mask.astype(logits.dtype)
    first = axis_of(axis, logits.ndim)
    weights = softmax(logits, range(first, logits.ndim) if flatten else first)
    weights = where(equal(weights, weights), weights, 0) if guarded else weights
    return matmul(weights, v).astype(v.dtype)
