"""Index maps that treat each axis on its own: padding, and nearest-neighbour resizing."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import prod

import numpy as np

from ..dtypes import Array, uint32
from ..errors import require
from ..layout import Layout
from ..tensor import Tensor, constant
from .launching import generate
from .pointwise import on_host


@dataclass(frozen=True)
class Folded:
    """A tensor with its axes in the order of its storage, and merged where a kernel need not tell them apart."""

    x: Tensor
    axes: dict[int, int]  # what each axis that was kept apart has become
    original: Layout

    @staticmethod
    def of(x: Tensor, apart: Collection[int]) -> "Folded":
        shape: list[int] = []
        strides: list[int] = []
        axes: dict[int, int] = {}
        for axis in _order(x.layout):
            size, stride = x.shape[axis], x.layout.strides[axis]
            if axis in apart:
                axes[axis] = len(shape)
            elif size == 1:
                continue
            elif shape and len(shape) - 1 not in axes.values() and strides[-1] == size * stride:
                size *= shape.pop()
                strides.pop()
            shape.append(size)
            strides.append(stride)
        return Folded(x.viewed(Layout(tuple(shape), tuple(strides), x.layout.offset)), axes, x.layout)

    @property
    def whole_quads(self) -> bool:
        """Whether the last axis is one of the untouched, and can be read four at a time."""
        x = self.x
        untouched = x.ndim - 1 not in self.axes.values()
        return untouched and x.shape[-1] % 4 == 0 and x.layout.quad_aligned and 8 <= x.dtype.bits <= 32

    def shape_with(self, sizes: Mapping[int, int]) -> list[int]:
        changed = {self.axes[axis]: size for axis, size in sizes.items()}
        return [changed.get(axis, size) for axis, size in enumerate(self.x.shape)]

    def unfold(self, y: Tensor) -> Tensor:
        """A row-major result of `shape_with`, with the axes of the original."""
        shape = [y.shape[self.axes[at]] if at in self.axes else size for at, size in enumerate(self.original.shape)]
        return y.viewed(Layout.dense(shape, _order(self.original)))


def _order(layout: Layout) -> Sequence[int]:
    return range(len(layout.shape)) if layout.repeats else layout.order


def _remap(
    x: Tensor, rule: str, sizes: Mapping[int, int], shifts: Mapping[int, int], fill: Tensor | None, **reads: Tensor
) -> Tensor:
    folded = Folded.of(x.raw, sizes)
    moved = {folded.axes[axis]: shift for axis, shift in shifts.items()}
    y = generate(
        "remap",
        folded.shape_with(sizes),
        x.dtype.raw,
        reads={"x": folded.x, "fill": None if fill is None else fill.raw, **reads},
        quads=True,
        uniforms={"shift": [moved.get(axis, 0) for axis in range(folded.x.ndim)]},
        rules=dict.fromkeys(moved, rule),
        whole_quads=folded.whole_quads,
    )
    return folded.unfold(y).view(x.dtype)


def look_up(x: Tensor, sources: Mapping[int, Array]) -> Tensor:
    """Along each axis in `sources`, the elements at those indices."""
    if not sources:
        return x
    sizes = {axis: len(indices) for axis, indices in sources.items()}
    starts = dict(zip(sizes, accumulate(sizes.values(), initial=0), strict=False))
    table = constant(np.concatenate([*sources.values()]).astype(np.int32)).view(uint32)
    return _remap(x, "table", sizes, starts, None, table=table)


def pad(x: Tensor, widths: Sequence[tuple[int, int]], mode: str = "constant", fill: Tensor | None = None) -> Tensor:
    """NumPy's `pad` in the modes "constant", "edge", "reflect" and "wrap". A negative width crops, before padding."""
    require(mode in ("constant", "edge", "reflect", "wrap"), f"mode cannot be {mode!r}")
    shape = [size + before + after for size, (before, after) in zip(x.shape, widths, strict=True)]
    require(min(shape, default=0) >= 0, f"the pads crop more than there is of shape {x.shape}")
    x = x[*(slice(max(-before, 0), after if after < 0 else None) for before, after in widths)]
    fill = constant(0, x.dtype.raw).view(x.dtype) if fill is None else fill
    if not x.size:
        require(mode == "constant" or 0 in shape, f"the mode {mode!r} has nothing to repeat in shape {x.shape}")
        return fill.broadcast_to(shape)
    added = np.maximum(widths, 0)
    sizes = {axis: size for axis, size in enumerate(shape) if size != x.shape[axis]}
    if not sizes:
        return x

    def with_numpy(value: Array, filler: Array) -> Array:
        options: dict[str, Array] = {"constant_values": filler} if mode == "constant" else {}
        return np.asarray(np.pad(value, added, mode, **options))  # type: ignore[call-overload]

    def shift(axis: int) -> int:
        """The periodic modes start a whole number of periods later, so that no coordinate is negative."""
        period = {"wrap": x.shape[axis], "reflect": max(2 * x.shape[axis] - 2, 1)}.get(mode, 2**32)
        return -int(added[axis, 0]) % period

    if (folded := on_host(with_numpy, [x.raw, fill.raw], x.dtype.raw, prod(shape))) is not None:
        return folded.view(x.dtype)
    return _remap(x, mode, sizes, {axis: shift(axis) for axis in sizes}, fill if mode == "constant" else None)
