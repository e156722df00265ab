"""Tensors that follow from a size and a rule."""

from math import ceil, isfinite, pi, tau

from ..dtypes import DType, dtype_of, float32, float64
from ..errors import require
from ..kernels.arithmetic import add, equal
from ..kernels.counting import count_to
from ..kernels.functions import cos, sin
from ..layout import ceil_div
from ..tensor import Tensor
from .arguments import scalar
from .registry import operator


@operator()
def Range(start: Tensor, limit: Tensor, delta: Tensor, *, stash_type: int = 1) -> Tensor:
    """start, start + delta, ... up to but without limit."""
    first, end, step = (scalar(it, "start, limit and delta each").value().item() for it in (start, limit, delta))
    require(step and isfinite((end - first) / step), f"there is no range from {first} to {end} in steps of {step}")
    dtype = start.dtype
    size = ceil((end - first) / step) if dtype.kind == "float" else ceil_div(end - first, step)
    wide = dtype_of(stash_type) if dtype.kind == "float" and dtype.bits < 32 else dtype
    return add(count_to(max(size, 0)).astype(wide) * step, first).astype(dtype)


@operator()
def EyeLike(input: Tensor, *, dtype: int = 0, k: int = 0) -> Tensor:
    """A matrix of the input's shape, with ones on diagonal k and zeros elsewhere."""
    require(input.ndim == 2, f"the input must be a matrix, not of shape {input.shape}")
    rows, columns = input.shape
    ones_at = count_to(rows)[:, None] + min(max(k, -rows), columns)
    return equal(ones_at, count_to(columns)).astype(dtype or input.dtype)


def _angles(size: Tensor, periodic: int, dtype: DType, turn: float = tau) -> Tensor:
    """One turn, spread over a window."""
    length = int(scalar(size, "size").value())
    require(length >= 0, f"a window cannot have the size {length}")
    steps = count_to(length).astype(float64 if dtype is float64 else float32)
    return steps * (turn / max(length if periodic else length - 1, 1))


@operator()
def HannWindow(size: Tensor, *, output_datatype: int = 1, periodic: int = 1) -> Tensor:
    """sin(pi * n / N) squared."""
    root = sin(_angles(size, periodic, dtype_of(output_datatype), pi))
    return (root * root).astype(output_datatype)


@operator()
def HammingWindow(
    size: Tensor, *, output_datatype: int = 1, periodic: int = 1, alpha: float = 25 / 46, beta: float = 21 / 46
) -> Tensor:
    """alpha - beta * cos(2 * pi * n / N)."""
    return (alpha - cos(_angles(size, periodic, dtype_of(output_datatype))) * beta).astype(output_datatype)


@operator()
def BlackmanWindow(size: Tensor, *, output_datatype: int = 1, periodic: int = 1) -> Tensor:
    """0.42 - 0.5 * cos(2 * pi * n / N) + 0.08 * cos(4 * pi * n / N)."""
    # Factored, so that nothing cancels at the ends.
    root = sin(_angles(size, periodic, dtype_of(output_datatype), pi))
    hann = root * root
    return (hann * (hann * 0.64 + 0.36)).astype(output_datatype)
