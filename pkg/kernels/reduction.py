"""Folding axes with an associative formula."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf, prod

import numpy as np

from ..dtypes import Array, DType, float64
from ..errors import UnsupportedError
from ..layout import Layout, Shape, axes_of
from ..tensor import Tensor, constant, empty, full
from .arithmetic import add, maximum, minimum, multiply
from .pointwise import Formula, on_host
from .teams import Teams, collapsed

ITSELF = Formula(np.asarray, "{0}", any64="{0}")
SQUARE = Formula(np.square, "{0} * {0}", any64="multiply64({0}, {0})")


def _least(dtype: DType) -> float:
    return {"float": -inf, "bool": False}.get(dtype.kind, dtype.bounds[0])


def _greatest(dtype: DType) -> float:
    return {"float": inf, "bool": True}.get(dtype.kind, dtype.bounds[1])


def _spelled(formula: Formula, dtype: DType) -> str:
    spelling = formula.spelling(dtype)
    if spelling is None or dtype is float64:
        raise UnsupportedError(f"this is not implemented for {dtype}")
    return spelling


@dataclass(frozen=True)
class Reducer:
    combine: Formula
    identity: Callable[[DType], float]

    def spelling(self, dtype: DType) -> str:
        return _spelled(self.combine, dtype)

    def start(self, dtype: DType) -> Tensor:
        """The identity of `dtype`, in the type that it is computed in."""
        return constant(self.identity(dtype), dtype.computed)


SUM = Reducer(add, lambda dtype: 0)
PRODUCT = Reducer(multiply, lambda dtype: 1)
MAX = Reducer(maximum, _least)
MIN = Reducer(minimum, _greatest)


def fold_chunks(
    reducer: Reducer,
    x: Tensor,
    teams: Teams,
    term: str = "{0}",
    dtype: DType | None = None,
    about: Tensor | None = None,
) -> Tensor:
    """[splits, rows]: each chunk's fold of `term`, which gives a `dtype`.

    In `term`, {0} is an element, {index} its index in its row, and {1} that row's element of `about`.
    """
    dtype = dtype or x.dtype
    chunks = empty((teams.splits, teams.kept.size), dtype.computed)
    teams.launch(
        "reduce",
        walks={"x": x},
        reads={"identity": reducer.start(dtype), "about": None if about is None else about.transpose(teams.order)},
        result=chunks,
        quads=teams.quads == "across",
        combine=reducer.spelling(dtype),
        term=term,
    )
    return chunks


def fold(
    reducer: Reducer,
    x: Tensor,
    axes: Shape,
    term: str = "{0}",
    dtype: DType | None = None,
    about: Tensor | None = None,
) -> Tensor:
    """Fold whole rows on the GPU, and keep their axes with size 1. The arguments are those of `fold_chunks`."""
    teams = Teams.of(x, axes)
    chunks = fold_chunks(reducer, x, teams, term, dtype, about)
    totals = chunks if teams.splits == 1 else fold(reducer, chunks, (0,))
    return totals.viewed(Layout.dense(collapsed(x.shape, axes), teams.order))


def without_axes(x: Tensor, axes: Shape) -> Tensor:
    return x.viewed(x.layout.pick([axis for axis in range(x.ndim) if axis not in axes]))


def reduce(
    reducer: Reducer,
    x: Tensor,
    axes: Sequence[int],
    *,
    keepdims: bool = False,
    term: Formula = ITSELF,
    about: Tensor | None = None,
) -> Tensor:
    """Fold `axes`. The result is of the type `x.dtype.computed`, and keeps the order of the other axes.

    What is folded is `term` of each element, and of `about`, which has the result's shape under `keepdims`.
    """
    folded = axes_of(axes, x.ndim)
    dtype, shape = x.dtype.computed, collapsed(x.shape, folded)
    start = reducer.identity(x.dtype)

    def with_numpy(*values: Array) -> Array:
        assert isinstance(reducer.combine.host, np.ufunc) and term.host
        terms = term.host(*(value.astype(dtype.numpy) for value in values))
        return np.asarray(reducer.combine.host.reduce(terms, folded, keepdims=True, initial=start))

    operands = [x] if about is None else [x, about]
    y = on_host(with_numpy, operands, dtype, prod(shape)) if x.size else full(shape, start, dtype)
    if y is None:
        y = fold(reducer, x, folded, _spelled(term, dtype), about=about)
    return y if keepdims else without_axes(y, folded)
