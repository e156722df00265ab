"""Several tensors into one."""

from collections.abc import Sequence
from itertools import accumulate
from math import prod
from typing import Any

import numpy as np

from ..errors import require
from ..layout import axis_of, ceil_div
from ..runtime.gpu import gpu
from ..tensor import Tensor, empty
from .launching import generate, launch
from .pointwise import on_host
from .steps import Move

THREADS = 64
BINDINGS = 8  # which every adapter has


def _arguments(parts: Sequence[Tensor], axis: int, order: Sequence[int]) -> dict[str, Any]:
    """In the order of storage, each row of the result is one row of each part in turn."""
    widths = [prod(part.shape[at] for at in order[order.index(axis) :]) for part in parts]
    return {
        "reads": {f"part{at}": part.raw.transpose(order) for at, part in enumerate(parts)},
        "quads": all(width % 4 == 0 for width in widths),
        "uniforms": {"width": widths, "start": [0, *accumulate(widths)]},
        "parts": len(parts),
        "single_row": widths[0] == parts[0].size,
    }


def _join_into(target: Tensor, parts: Sequence[Tensor], axis: int) -> None:
    order = target.layout.order
    into, arguments = target.raw.transpose(order), _arguments(parts, axis, order)
    runs = into.layout.merged()
    arguments["quads"] &= runs.shape[-1] % 4 == 0 and runs.quad_aligned
    groups = ceil_div(target.size, THREADS * (4 if arguments["quads"] else 1))
    launch("join", groups=groups, threads=THREADS, writes={"into": into}, **arguments)


def assign(target: Tensor, source: Tensor) -> None:
    """Copy `source` into `target`, a view of a tensor from `empty` or `writable_copy` that nothing has read yet."""
    whole = target[None]
    _join_into(whole, [source.broadcast_to(whole.shape)], whole.layout.order[0])


def concatenate(parts: Sequence[Tensor], axis: int) -> Tensor:
    require(parts, "there is nothing to concatenate")
    filled = [part for part in parts if part.size]
    first = (filled or parts)[0]
    axis = axis_of(axis, first.ndim)
    before, after = first.shape[:axis], first.shape[axis + 1 :]
    for part in filled:
        fits = part.ndim == first.ndim and (part.shape[:axis], part.shape[axis + 1 :]) == (before, after)
        require(fits and part.dtype is first.dtype, f"{part} cannot be joined to {first} along axis {axis}")
    if len(filled) == 1:
        return first
    shape = [*before, sum(part.shape[axis] for part in filled or parts), *after]
    models = [part for part in filled if not part.layout.repeats and not part.storage.constant]
    order = max(models, key=lambda part: part.size).layout.order if models else range(first.ndim)
    if not filled:
        return empty(shape, first.dtype)
    bits = first.dtype.raw
    folded = on_host(lambda *values: np.concatenate(values, axis), [part.raw for part in filled], bits, prod(shape))
    if folded is not None:
        return folded.view(first.dtype)
    y = empty(shape, first.dtype, order)
    most = max((BINDINGS - y.storage.pages(gpu())) // max(part.storage.pages(gpu()) for part in filled), 1)
    starts = [0, *accumulate(part.shape[axis] for part in filled)]

    def place_of(at: int, count: int) -> Tensor:
        return y[*[slice(None)] * axis, starts[at] : starts[at + count]]

    if len(filled) <= most:
        moves = [Move(part.raw.transpose(order), place_of(at, 1).layout.pick(order)) for at, part in enumerate(filled)]
        joined = generate("join", shape, bits, order=order, moves=moves, **_arguments(filled, axis, order))
        return joined.view(first.dtype)
    for at in range(0, len(filled), most):
        some = filled[at : at + most]
        _join_into(place_of(at, len(some)), some, axis)
    return y
