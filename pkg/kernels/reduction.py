"""Folding axes with an associative formula."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf, prod

import numpy as np

from ..dtypes import Array, DType, float64
from ..errors import UnsupportedError
from ..layout import Layout, axes_of, ceil_div
from ..runtime.gpu import gpu
from ..tensor import Tensor, constant, empty
from .arithmetic import add, maximum, minimum, multiply
from .launching import launch
from .pointwise import Formula, on_host

MAX_TERMS = 4096  # for one invocation, which bounds both rounding error and loop length
MIN_TERMS = 8  # fewer than this are not worth another invocation
THREADS = 64


def _least(dtype: DType) -> float:
    return {"float": -inf, "bool": False}.get(dtype.kind, dtype.bounds[0])


def _greatest(dtype: DType) -> float:
    return {"float": inf, "bool": True}.get(dtype.kind, dtype.bounds[1])


@dataclass(frozen=True)
class Reducer:
    combine: Formula
    identity: Callable[[DType], float]

    def spelling(self, dtype: DType) -> str:
        formula = self.combine.spelling(dtype)
        if formula is None or dtype is float64:
            raise UnsupportedError(f"this is not implemented for {dtype}")
        return formula

    def start(self, dtype: DType) -> Tensor:
        """The identity of `dtype`, in the type that it is computed in."""
        return constant(self.identity(dtype), dtype.computed)


SUM = Reducer(add, lambda dtype: 0)
PRODUCT = Reducer(multiply, lambda dtype: 1)
MAX = Reducer(maximum, _least)
MIN = Reducer(minimum, _greatest)


def _power_of_two_below(n: int) -> int:
    return 1 << max(n.bit_length() - 1, 0)


def reduce(reducer: Reducer, x: Tensor, axes: Sequence[int], *, keepdims: bool = False) -> Tensor:
    """Fold `axes`. The result is of the type `x.dtype.computed`, and keeps the order of the other axes."""
    folded = axes_of(axes, x.ndim)
    dtype = x.dtype.computed
    shape = [1 if axis in folded else size for axis, size in enumerate(x.shape)]

    def with_numpy(value: Array) -> Array:
        assert isinstance(reducer.combine.host, np.ufunc)
        start = reducer.identity(x.dtype)
        return np.asarray(reducer.combine.host.reduce(value.astype(dtype.numpy), folded, keepdims=True, initial=start))

    y = on_host(with_numpy, [x], dtype, prod(shape))
    if y is None:
        order = x.layout.order
        kept = x.layout.pick([axis for axis in order if axis not in folded])
        along = x.layout.pick([axis for axis in order if axis in folded])._replace(offset=0)
        y = _fold(reducer, x, kept, along).viewed(Layout.dense(shape, order))
    return y if keepdims else y.viewed(y.layout.pick([axis for axis in range(x.ndim) if axis not in folded]))


def _fold(reducer: Reducer, x: Tensor, kept: Layout, along: Layout) -> Tensor:
    """One value for each element of `kept`, densely stored."""
    schedule = gpu().schedule
    outputs, terms = kept.size, along.size
    # Neighbouring lanes should read neighbouring positions: teammates if the terms are adjacent, else outputs.
    adjacent = abs(along.merged().strides[-1]) == 1
    most = schedule.team if adjacent else min(schedule.team, max(8, schedule.team // max(outputs, 1)))
    team = _power_of_two_below(min(terms // MIN_TERMS, most))
    threads = max(team, THREADS) if adjacent else min(THREADS * team, 256)
    groups = ceil_div(outputs * team, threads)
    for_speed = min(max(schedule.busy_groups // max(groups, 1), THREADS // max(outputs, 1)), terms // (team * 256))
    splits = max(for_speed, ceil_div(terms, team * MAX_TERMS), 1)
    partial = empty((splits, outputs), x.dtype.computed)
    launch(
        "reduce",
        groups=ceil_div(partial.size * team, threads),
        threads=threads,
        reads={"x": x, "identity": reducer.start(x.dtype)},
        result=partial,
        places={"kept": kept, "along": along},
        uniforms={"chunk": ceil_div(terms, splits)},
        combine=reducer.spelling(x.dtype),
        team=team,
        adjacent=adjacent,
    )
    return partial if splits == 1 else _fold(reducer, partial, partial.layout.pick([1]), partial.layout.pick([0]))
