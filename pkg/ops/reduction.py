"""Reductions and running totals."""

from collections.abc import Callable
from functools import partial
from math import inf, isqrt, prod

import numpy as np

from ..dtypes import float32, int64, uint64
from ..errors import require
from ..kernels.functions import absolute, log, sqrt
from ..kernels.pointwise import Formula
from ..kernels.reduction import MAX, MIN, PRODUCT, SQUARE, SUM, Reducer, reduce, without_axes
from ..kernels.scanning import scan
from ..kernels.sorting import extreme_index, flip
from ..layout import Shape, axes_of, axis_of
from ..tensor import Tensor
from .arguments import scalar
from .registry import operator

Reduction = Callable[[Tensor, Shape], Tensor]

_reduce = partial(reduce, keepdims=True)
_whole_root = Formula(np.vectorize(isqrt, otypes=[np.uint64]), any64="vec2u(square_root64({0}), 0u)")
_finite_or_zero = Formula(lambda x: np.where(np.isfinite(x), x, 0), "select(0.0, {0}, magnitude({0}) < INFINITY_BITS)")
_exp_of_difference = Formula(lambda x, y: np.exp(x - y), floats="safe_exp({0} - {1})")
LOG_SUM_EXP = Reducer(Formula(np.logaddexp, floats="log_add_exp({0}, {1})"), lambda dtype: -inf)


def _floating(x: Tensor) -> Tensor:
    return x if x.dtype.kind == "float" else x.astype(float32)


def mean(x: Tensor, axes: Shape) -> Tensor:
    """In the computed type, with the axes kept."""
    return _reduce(SUM, x, axes) / prod(x.shape[axis] for axis in axes)


def _l2(x: Tensor, axes: Shape) -> Tensor:
    if x.dtype.kind == "float":
        return sqrt(_reduce(SUM, x, axes, term=SQUARE))
    return _whole_root(_reduce(SUM, x.astype(int64), axes, term=SQUARE).view(uint64))


def _log_sum_exp(x: Tensor, axes: Shape) -> Tensor:
    x = _floating(x)
    peak = _finite_or_zero(_reduce(MAX, x, axes))
    return log(_reduce(SUM, x, axes, term=_exp_of_difference, about=peak)) + peak


def _register(name: str, summary: str, reduction: Reduction) -> None:
    def function(
        data: Tensor, axes: Tensor | None = None, *, keepdims: int = 1, noop_with_empty_axes: int = 0
    ) -> Tensor:
        listed = [] if axes is None else axes.ints()
        chosen = axes_of(listed if listed or noop_with_empty_axes else range(data.ndim), data.ndim)
        y = reduction(data, chosen).astype(data.dtype)
        return y if keepdims else without_axes(y, chosen)

    function.__name__, function.__doc__ = name, summary
    operator()(function)


_register("ReduceSum", "The sum over axes.", partial(_reduce, SUM))
_register("ReduceProd", "The product over axes.", partial(_reduce, PRODUCT))
_register("ReduceMax", "The greatest element over axes, or NaN if there is one.", partial(_reduce, MAX))
_register("ReduceMin", "The least element over axes, or NaN if there is one.", partial(_reduce, MIN))
_register("ReduceMean", "The mean over axes. That of integers is rounded toward zero.", mean)
_register("ReduceSumSquare", "The sum of squares over axes.", partial(_reduce, SUM, term=SQUARE))
_register("ReduceL1", "The sum of magnitudes over axes.", partial(_reduce, SUM, term=absolute))
_register("ReduceL2", "The Euclidean norm over axes.", _l2)
_register("ReduceLogSum", "The logarithm of the sum over axes.", lambda x, axes: log(_floating(_reduce(SUM, x, axes))))
_register("ReduceLogSumExp", "The logarithm of the sum of exponentials over axes, without overflow.", _log_sum_exp)


def _extreme(data: Tensor, axis: int, keepdims: int, last: int, greatest: bool) -> Tensor:
    axis = axis_of(axis, data.ndim)
    require(data.shape[axis], f"axis {axis} of shape {data.shape} has no element to choose")
    y = extreme_index(data, axis, greatest, bool(last))
    return y if keepdims else without_axes(y, (axis,))


@operator()
def ArgMax(data: Tensor, *, axis: int = 0, keepdims: int = 1, select_last_index: int = 0) -> Tensor:
    """The index of the greatest element along an axis, or of a NaN if there is one."""
    return _extreme(data, axis, keepdims, select_last_index, greatest=True)


@operator()
def ArgMin(data: Tensor, *, axis: int = 0, keepdims: int = 1, select_last_index: int = 0) -> Tensor:
    """The index of the least element along an axis, or of a NaN if there is one."""
    return _extreme(data, axis, keepdims, select_last_index, greatest=False)


def _cumulate(reducer: Reducer, x: Tensor, axis: Tensor, exclusive: int, reverse: int) -> Tensor:
    (along,) = scalar(axis, "axis").ints()
    y = scan(reducer, flip(x, along) if reverse else x, along, exclusive=bool(exclusive)).astype(x.dtype)
    return flip(y, along) if reverse else y


@operator()
def CumSum(x: Tensor, axis: Tensor, *, exclusive: int = 0, reverse: int = 0) -> Tensor:
    """Running sums along an axis."""
    return _cumulate(SUM, x, axis, exclusive, reverse)


@operator()
def CumProd(x: Tensor, axis: Tensor, *, exclusive: int = 0, reverse: int = 0) -> Tensor:
    """Running products along an axis."""
    return _cumulate(PRODUCT, x, axis, exclusive, reverse)


@operator()
def LogCumSumExp(X: Tensor, *, axis: int = 0) -> Tensor:
    """The logarithms of running sums of exponentials, without overflow."""
    return scan(LOG_SUM_EXP, X, axis).astype(X.dtype)
