"""Operators that choose elements by their values. All but TopK wait for the GPU to learn their output's size."""

from math import prod

from ..dtypes import bool_, float32, int32, int64
from ..errors import require
from ..kernels.arithmetic import equal
from ..kernels.counting import count_to
from ..kernels.gathering import take, take_along
from ..kernels.joining import concatenate
from ..kernels.pointwise import Formula
from ..kernels.reduction import MAX, SUM, reduce
from ..kernels.scanning import scan, true_indices
from ..kernels.scattering import put_along
from ..kernels.sorting import sort_items, sort_keys, top_indices
from ..kernels.suppression import suppress
from ..layout import Layout, Shape, axis_of
from ..tensor import Tensor, constant, empty, full
from .arguments import scalar
from .registry import operator

MAX_COLUMNS = 128  # that a sort compares at once, which bounds its loops

_coordinate = Formula(lambda index, stride, size: index // stride % size, "i32(u32({0}) / u32({1}) % u32({2}))")


def _unravel(indices: Tensor, shape: Shape) -> Tensor:
    """[rank, count]: the coordinates of row-major indices."""
    strides, sizes = (constant(values, int32)[:, None] for values in (Layout.dense(shape).strides, shape))
    return _coordinate(indices, strides, sizes)


@operator()
def TopK(X: Tensor, k: Tensor, *, axis: int = -1, largest: int = 1, sorted: int = 1) -> tuple[Tensor, Tensor]:
    """The k greatest or least elements along an axis, always sorted, and their indices. NaN is greatest."""
    (count,), size = scalar(k, "K").ints(), X.shape[axis_of(axis, X.ndim)]
    require(0 <= count <= size, f"K is {count}, but axis {axis} has {size} elements")
    indices = top_indices(X, axis, count, descending=bool(largest))
    return take_along(X, indices, axis), indices


@operator()
def NonZero(X: Tensor) -> Tensor:
    """[rank, count]: the coordinates of the elements that are not zero."""
    return _unravel(true_indices(X.astype(bool_)), X.shape).astype(int64)


@operator()
def Compress(input: Tensor, condition: Tensor, *, axis: int | None = None) -> Tensor:
    """The slices along an axis, or the elements, for which a condition holds."""
    require(condition.ndim == 1, f"the condition must be a vector, not of shape {condition.shape}")
    return take(input.reshape((input.size,)) if axis is None else input, true_indices(condition), axis or 0)


def _classify(items: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """For [items, columns]: their sorted order, where in it each distinct item starts, and each item's class."""
    count, columns = items.shape
    if columns > MAX_COLUMNS:
        parts = (items[:, first : first + MAX_COLUMNS] for first in range(0, columns, MAX_COLUMNS))
        return _classify(concatenate([_classify(part)[2][:, None] for part in parts], 1))
    order = sort_items(items[None], count)[0]
    keys = sort_keys(take(items, order, 0))
    starts = concatenate([full([1], True, bool_), reduce(MAX, ~equal(keys[1:], keys[:-1]), [1])], 0)
    return order, starts, _unsort(scan(SUM, starts.astype(int32), 0) - 1, order)


def _unsort(values: Tensor, order: Tensor) -> Tensor:
    return put_along(full(values.shape, 0, values.dtype), order, values, 0)


@operator()
def Unique(X: Tensor, *, axis: int | None = None, sorted: int = 1) -> tuple[Tensor, ...]:
    """The distinct elements or slices; where each first occurs; which one each input is; and their counts."""
    x, along = (X.reshape((X.size,)), 0) if axis is None else (X, axis)
    count, *rest = (items := x.moveaxis(along, 0)).shape
    if not count:
        return x, *[empty([0], int64)] * 3
    order, starts, classes = _classify(items.reshape((count, prod(rest))) if x.size else full((count, 1), 0, int32))
    bounds = concatenate([true_indices(starts), full([1], count, int32)], 0)
    firsts, counts = take(order, bounds[:-1], 0), bounds[1:] - bounds[:-1]
    if not sorted:
        by_arrival = top_indices(firsts.astype(int32), 0, len(firsts), descending=False)
        classes = take(_unsort(count_to(len(firsts)), by_arrival), classes, 0)
        firsts, counts = take(firsts, by_arrival, 0), take(counts, by_arrival, 0)
    return take(x, firsts, along), firsts, classes.astype(int64), counts.astype(int64)


def _optional_scalar(x: Tensor | None, name: str) -> Tensor | None:
    return None if x is None or not x.size else scalar(x, name)


@operator()
def NonMaxSuppression(
    boxes: Tensor,
    scores: Tensor,
    max_output_boxes_per_class: Tensor | None = None,
    iou_threshold: Tensor | None = None,
    score_threshold: Tensor | None = None,
    *,
    center_point_box: int = 0,
) -> Tensor:
    """[count, 3]: the image, class and index of each box that overlaps no better one that was kept."""
    fits = scores.ndim == 3 and boxes.shape == (scores.shape[0], scores.shape[2], 4)
    require(fits, f"boxes {boxes.shape} and scores {scores.shape} must be [images, n, 4] and [images, classes, n]")
    most = _optional_scalar(max_output_boxes_per_class, "max_output_boxes_per_class")
    limit = 0 if most is None else min(most.ints()[0], scores.shape[2])
    if limit <= 0 or not scores.size:
        return empty((0, 3), int64)
    iou, least = _optional_scalar(iou_threshold, "iou_threshold"), _optional_scalar(score_threshold, "score_threshold")
    iou = constant(0, float32) if iou is None else iou
    kept = suppress(boxes, scores, limit, iou, least, bool(center_point_box)).reshape((-1,))
    slots = true_indices(kept >= 0)
    owners = _unravel(slots, (*scores.shape[:2], limit))[:2]
    return concatenate([owners, take(kept, slots, 0)[None]], 0).transpose((1, 0)).astype(int64)
