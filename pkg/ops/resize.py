"""Resize. The host works out what each output reads along each axis, so no coordinate depends on the GPU's rounding."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from ..dtypes import Array, DType
from ..errors import require
from ..kernels.arithmetic import clip, where
from ..kernels.filtering import Taps, apply_filters
from ..kernels.functions import nearest
from ..kernels.remapping import look_up
from ..layout import axes_of
from ..limits import check_host_size
from ..tensor import Tensor, constant, empty
from .arguments import along_axis
from .registry import operator

_ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "round_prefer_floor": lambda at: np.ceil(at - 0.5),
    "round_prefer_ceil": lambda at: np.floor(at + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
}


@dataclass(frozen=True)
class _Axis:
    size: int
    resized: int
    scale: float
    region: tuple[float, float] = (0, 1)

    def _unscaled(self, at: Array) -> Array:
        if self.scale == self.resized / self.size:
            return np.asarray(at * self.size / self.resized)  # exact wherever that is a whole number or a half
        return (at.astype(np.float32) / np.float32(self.scale)).astype(np.float64)

    def sources(self, transformation: str) -> Array:
        """The coordinate in the input of each output."""
        check_host_size(self.resized, 8)  # one for each transformation
        at, (start, end) = np.arange(self.resized, dtype=np.float64), self.region
        centred, last = self._unscaled(at + 0.5) - 0.5, self.size - 1
        spread = at * last / (self.resized - 1) if self.resized > 1 else at + last / 2
        by_name = {
            "half_pixel": centred,
            "half_pixel_symmetric": centred + (self.size - self.resized / self.scale) / 2,
            "pytorch_half_pixel": centred if self.resized > 1 else at,
            "tf_half_pixel_for_nn": centred + 0.5,
            "align_corners": spread if self.resized > 1 else at,
            "asymmetric": self._unscaled(at),
            "tf_crop_and_resize": start * last + spread * (end - start),
        }
        require(transformation in by_name, f"coordinate_transformation_mode cannot be {transformation!r}")
        return by_name[transformation]


def _linear(distance: Array) -> Array:
    return np.asarray(np.maximum(1 - distance, 0))


def _cubic(distance: Array, a: float) -> Array:
    near, far = np.polyval([a + 2, -a - 3, 0, 1], distance), np.polyval([a, -5 * a, 8 * a, -4 * a], distance)
    return np.where(distance <= 1, near, np.where(distance < 2, far, 0))


def _taps(axis: _Axis, at: Array, cubic: float | None, antialias: int, exclude_outside: int) -> Taps:
    squeeze = min(axis.scale, 1) if antialias else 1
    radius = ceil((1 if cubic is None else 2) / squeeze)
    check_host_size(len(at), 2 * radius)
    indices = np.floor(at)[:, None] + np.arange(1 - radius, radius + 1)
    distance = np.abs(indices - at[:, None]) * squeeze
    weights = _linear(distance) if cubic is None else _cubic(distance, cubic)
    if exclude_outside:
        weights *= (indices >= 0) & (indices < axis.size)
    totals = weights.sum(1, keepdims=True)
    # A tap without weight reads what the heaviest does, so that no infinity nearby turns the sum into NaN.
    indices = np.where(weights == 0, np.take_along_axis(indices, weights.argmax(1)[:, None], 1), indices)
    return Taps(indices.clip(0, axis.size - 1).astype(np.int64), weights / np.where(totals == 0, 1, totals))


def _extents(
    lengths: Sequence[int], scales: Tensor | None, sizes: Tensor | None, policy: str
) -> list[tuple[int, float]]:
    """The new size and the scale of each axis."""
    given = [it for it in (scales, sizes) if it is not None and it.size]
    require(len(given) == 1, "exactly one of scales and sizes must be given")
    require(given[0].size == len(lengths), f"scales or sizes must hold {len(lengths)} numbers, not {given[0].size}")
    values = given[0].value().reshape(-1)
    if given[0] is scales:
        require((np.isfinite(values) & (values > 0)).all(), f"scales must be positive, not {values.tolist()}")
        return [(int(scale * np.float32(size)), float(scale)) for size, scale in zip(lengths, values, strict=True)]
    pairs = list(zip(lengths, map(int, values), strict=True))
    fits = all(new >= 0 and (old or not new) for old, new in pairs)
    require(fits, f"{list(lengths)} cannot become {values.tolist()}")
    ratios = [new / old if old else 1 for old, new in pairs]
    if policy == "stretch":
        return [(new, ratio) for (_, new), ratio in zip(pairs, ratios, strict=True)]
    require(policy in ("not_larger", "not_smaller"), f"keep_aspect_ratio_policy cannot be {policy!r}")
    common = min(ratios) if policy == "not_larger" else max(ratios)
    return [(int(common * size + 0.5), common) for size in lengths]


def _narrowed(y: Tensor, dtype: DType) -> Tensor:
    if dtype.kind in ("int", "uint"):
        least, greatest = dtype.bounds
        y = clip(nearest(y), least, greatest if dtype.bits < 32 else float(np.nextafter(np.float32(greatest), 0)))
    return y.astype(dtype)


@operator()
def Resize(
    X: Tensor,
    roi: Tensor | None = None,
    scales: Tensor | None = None,
    sizes: Tensor | None = None,
    *,
    mode: str = "nearest",
    coordinate_transformation_mode: str = "half_pixel",
    nearest_mode: str = "round_prefer_floor",
    cubic_coeff_a: float = -0.75,
    antialias: int = 0,
    exclude_outside: int = 0,
    extrapolation_value: float = 0.0,
    keep_aspect_ratio_policy: str = "stretch",
    axes: list[int] | None = None,
    opset: int = 19,
) -> Tensor:
    """Scales any axes, by the nearest element or by linear or cubic interpolation."""
    if opset == 10:  # whose second input is the scales
        return Upsample(X, scales if roi is None else roi, mode=mode)
    require(mode in ("nearest", "linear", "cubic"), f"mode cannot be {mode!r}")
    require(nearest_mode in _ROUNDINGS, f"nearest_mode cannot be {nearest_mode!r}")
    chosen = axes_of(range(X.ndim) if axes is None else axes, X.ndim)
    extents = _extents([X.shape[axis] for axis in chosen], scales, sizes, keep_aspect_ratio_policy)
    regions = [(0.0, 1.0)] * len(chosen)
    crops = coordinate_transformation_mode == "tf_crop_and_resize"
    if crops and roi is not None and roi.size:
        require(roi.size == 2 * len(chosen), f"roi must hold {2 * len(chosen)} numbers, not {roi.size}")
        regions = [(float(start), float(end)) for start, end in roi.value().reshape(2, -1).T]
    every = {
        at: _Axis(X.shape[at], *extent, region) for at, extent, region in zip(chosen, extents, regions, strict=True)
    }
    # As in ONNX Runtime, a region does not crop the batch or channels of an image unless they are resized.
    cropped = range(2 if X.ndim >= 4 else 0, X.ndim)
    changed = {at: axis for at, axis in every.items() if axis.scale != 1 or (axis.region != (0, 1) and at in cropped)}
    shape = [changed[at].resized if at in changed else size for at, size in enumerate(X.shape)]
    if 0 in shape or not changed:
        return X if all(shape) else empty(shape, X.dtype)

    sources = {at: axis.sources(coordinate_transformation_mode) for at, axis in changed.items()}
    if mode == "nearest":
        y = look_up(X, {at: _ROUNDINGS[nearest_mode](it).clip(0, X.shape[at] - 1) for at, it in sources.items()})
    else:
        cubic = cubic_coeff_a if mode == "cubic" else None
        filters = {at: _taps(changed[at], it, cubic, antialias, exclude_outside) for at, it in sources.items()}
        y = _narrowed(apply_filters(X, filters), X.dtype)
    for at, source in sources.items():
        if crops and (outside := (source < 0) | (source > X.shape[at] - 1)).any():
            y = where(along_axis(constant(outside), at, X.ndim), constant(extrapolation_value).astype(X.dtype), y)
    return y


@operator()
def Upsample(X: Tensor, scales: Tensor | None, *, mode: str = "nearest") -> Tensor:
    """The forerunner of Resize, whose coordinates start at a corner."""
    require(mode in ("nearest", "linear", "bilinear"), f"mode cannot be {mode!r}")
    if mode != "nearest":
        return Resize(X, scales=scales, mode="linear", coordinate_transformation_mode="asymmetric")
    sources = {}
    extents = _extents(X.shape, scales, None, "stretch")
    for at, (size, (resized, scale)) in enumerate(zip(X.shape, extents, strict=True)):
        if scale != 1:
            source = _Axis(size, resized, scale).sources("asymmetric") if resized else np.empty(0)
            sources[at] = (np.ceil if scale < 1 else np.floor)(source).clip(0, size - 1)
    return look_up(X, sources)
