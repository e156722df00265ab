"""Softmax and normalization: one dispatch, or two where rows are few and long. Pointwise work after them fuses."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..dtypes import Array, float32, float64
from ..layout import Layout, Shape, axes_of
from ..tensor import Tensor, constant, empty
from .teams import Teams, collapsed


class Normalized(NamedTuple):
    y: Tensor
    mean: Tensor  # this and the next have size 1 along the normalized axes
    inverse_deviation: Tensor
    total: Tensor  # what was normalized, in the input's type


def _over_rows(
    kind: str, addends: Sequence[Tensor], teams: Teams, reads: dict[str, Tensor], writes: dict[str, Tensor]
) -> Tensor:
    walks = {f"x{at}": addend for at, addend in enumerate(addends)}
    launch = partial(teams.launch, "rows", walks=walks, kind=kind, addends=tuple(walks))
    if teams.splits > 1:
        notes = empty((teams.splits, teams.kept.size, 3), float32)
        launch(writes={"notes": notes})
        reads = reads | {"noted": notes}
    y = empty(teams.dense.shape, float32, teams.order)
    launch(reads=reads, result=y, writes=writes, quads=bool(teams.quads))
    return y


def _host_sum(addends: Sequence[Tensor]) -> Array:
    return np.asarray(sum(addend.value() for addend in addends))


def softmax(x: Tensor, axis: int | Sequence[int], *, bias: Tensor | None = None, log: bool = False) -> Tensor:
    """The softmax of `x + bias` over one axis or several, in `x.dtype.computed`. A row of only -inf gives NaN."""
    axes = axes_of([axis] if isinstance(axis, int) else axis, x.ndim)
    addends = [x] if bias is None else [x, bias]
    if x.dtype is not float64:
        return _over_rows("log_softmax" if log else "softmax", addends, Teams.of(x, axes), {}, {})
    with np.errstate(all="ignore"):
        value = _host_sum(addends)
        shifted = value - value.max(axes, keepdims=True, initial=-np.inf)
        peaks = shifted == 0
        spread = np.where(peaks, 0, np.exp(shifted)).sum(axes, keepdims=True) + (peaks.sum(axes, keepdims=True) - 1)
        return constant(shifted - np.log1p(spread) if log else np.exp(shifted) / (1 + spread))


def _normalize_on_host(total: Array, axes: Shape, epsilon: float, centred: bool) -> Normalized:
    def average(value: Array) -> Array:
        return np.asarray(value.sum(axes, keepdims=True) / np.prod([value.shape[axis] for axis in axes]))

    with np.errstate(all="ignore"):
        mean = average(total if centred else np.zeros_like(total))
        inverse = (average((total - mean) ** 2) + epsilon) ** -0.5
        return Normalized(*map(constant, ((total - mean) * inverse, mean, inverse, total)))


def normalize_sum(
    addends: Sequence[Tensor],
    axes: Sequence[int],
    epsilon: float,
    centred: bool = True,
    *,
    moments: bool = False,
    total: bool = False,
) -> Normalized:
    """`normalize` for a sum of tensors, which broadcast to the first.

    The kernel writes the mean and inverse deviation only with `moments`, and the sum only with `total`.
    """
    x = addends[0]
    axes = axes_of(axes, x.ndim)
    if x.dtype is float64:
        return _normalize_on_host(_host_sum(addends), axes, epsilon, centred)
    teams = Teams.of(x, axes)
    pairs, summed = empty((2, teams.kept.size), float32), empty(x.shape, x.dtype, teams.order)
    writes = ({"moments": pairs} if moments else {}) | ({"total": summed} if total else {})
    y = _over_rows("centred" if centred else "rms", addends, teams, {"epsilon": constant(epsilon, float32)}, writes)
    per_row = Layout.dense(collapsed(x.shape, axes), teams.order)
    return Normalized(y, pairs.viewed(per_row), pairs.viewed(per_row._replace(offset=per_row.size)), summed)


def normalize(x: Tensor, axes: Sequence[int], epsilon: float, centred: bool = True) -> Tensor:
    """(x - mean) / sqrt(variance + epsilon) over `axes`, in `x.dtype.computed`. Unless `centred`, the mean is 0."""
    return normalize_sum([x], axes, epsilon, centred).y
