"""Running totals, and the compaction that rests on them."""

import numpy as np

from ..dtypes import Array, int32
from ..layout import axis_of, ceil_div
from ..tensor import Tensor, empty
from .launching import launch
from .pointwise import on_host
from .reduction import SUM, Reducer, fold_chunks, reduce
from .teams import Teams

THREADS = 64


def scan(reducer: Reducer, x: Tensor, axis: int, *, exclusive: bool = False) -> Tensor:
    """Each element folded with those before it along `axis`, or with `exclusive` only those, in `x.dtype.computed`."""
    axis, dtype = axis_of(axis, x.ndim), x.dtype.computed

    def with_numpy(value: Array) -> Array:
        assert isinstance(reducer.combine.host, np.ufunc)
        terms = np.insert(value.astype(dtype.numpy), 0, reducer.identity(x.dtype), axis)
        return np.delete(reducer.combine.host.accumulate(terms, axis), -1 if exclusive else 0, axis)

    if (folded := on_host(with_numpy, [x], dtype, x.size)) is not None:
        return folded
    teams = Teams.of(x, [axis])
    carried = scan(reducer, fold_chunks(reducer, x, teams), 0, exclusive=True) if teams.splits > 1 else None
    y = empty(x.shape, dtype, teams.order)
    teams.launch(
        "scan",
        walks={"x": x},
        reads={"identity": reducer.start(x.dtype), "carried": carried},
        result=y,
        quads=bool(teams.quads),
        combine=reducer.spelling(x.dtype),
        exclusive=exclusive,
    )
    return y


def true_indices(mask: Tensor) -> Tensor:
    """The row-major indices of the true elements, as int32. The host must learn their number, which ends the plan."""
    mask = mask.reshape((mask.size,))
    if (folded := on_host(np.flatnonzero, [mask], int32, mask.size)) is not None:
        return folded
    ones = mask.astype(int32)
    found = empty(reduce(SUM, ones, [0]).ints(), int32)
    reads = {"mask": mask, "ranks": scan(SUM, ones, 0, exclusive=True)}
    launch("compact", groups=ceil_div(mask.size, THREADS), threads=THREADS, reads=reads, writes={"found": found})
    return found
