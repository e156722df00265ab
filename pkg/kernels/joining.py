"""Several tensors into one."""

from collections.abc import Sequence

import numpy as np

from ..errors import require
from ..layout import axis_of, ceil_div
from ..tensor import Tensor, empty
from .launching import launch
from .pointwise import on_host

THREADS = 64


def assign(target: Tensor, source: Tensor) -> None:
    """Copy `source` into `target`, a view of a tensor from `empty` or `writable_copy` that nothing has read yet."""
    order = target.layout.order
    into, source = target.raw.transpose(order), source.raw.broadcast_to(target.shape).transpose(order)
    runs = into.layout.merged()
    quads = runs.shape[-1] % 4 == 0 and runs.quad_aligned
    groups = ceil_div(target.size, THREADS * (4 if quads else 1))
    launch("assign", groups=groups, threads=THREADS, reads={"x": source}, writes={"into": into}, quads=quads)


def concatenate(parts: Sequence[Tensor], axis: int) -> Tensor:
    require(parts, "there is nothing to concatenate")
    filled = [part for part in parts if part.size]
    first = (filled or parts)[0]
    axis = axis_of(axis, first.ndim)
    for part in filled:
        fits = part.ndim == first.ndim and all(
            a == b or d == axis for d, (a, b) in enumerate(zip(part.shape, first.shape, strict=True))
        )
        require(fits and part.dtype is first.dtype, f"{part} cannot be joined to {first} along axis {axis}")
    if len(filled) == 1:
        return first
    shape = [*first.shape[:axis], sum(part.shape[axis] for part in filled or parts), *first.shape[axis + 1 :]]
    order = next((part.layout.order for part in filled if not part.layout.repeats and not part.storage.constant), None)
    y = empty(shape, first.dtype, order)
    folded = (
        on_host(lambda *values: np.concatenate(values, axis), [it.raw for it in filled], y.dtype.raw, y.size)
        if filled
        else None
    )
    if folded is not None:
        return folded.view(y.dtype)
    start = 0
    for part in filled:
        assign(y[*[slice(None)] * axis, start : start + part.shape[axis]], part)
        start += part.shape[axis]
    return y
