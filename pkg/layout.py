"""Where a tensor's elements lie in its storage. Transposes, slices and broadcasts only change this."""

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from numbers import Integral
from types import EllipsisType
from typing import NamedTuple

from .errors import InputError, require

Shape = tuple[int, ...]
Index = int | slice | EllipsisType | None


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def round_up(a: int, multiple: int) -> int:
    return ceil_div(a, multiple) * multiple


def axis_of(axis: int, rank: int) -> int:
    """`axis` counted from the front."""
    require(-rank <= axis < rank, f"axis {axis} is out of range for rank {rank}")
    return axis % rank


def axes_of(axes: Sequence[int], rank: int) -> Shape:
    """Distinct `axes`, each counted from the front."""
    counted = tuple(axis_of(axis, rank) for axis in axes)
    require(len(set(counted)) == len(counted), f"axes {list(axes)} name an axis twice")
    return counted


def broadcast_shapes(*shapes: Shape) -> Shape:
    result = []
    for axis in range(-max(map(len, shapes)), 0):
        sizes = {shape[axis] for shape in shapes if len(shape) >= -axis} - {1}
        require(len(sizes) <= 1, f"shapes {' and '.join(map(str, shapes))} do not broadcast")
        result.append(max(sizes, default=1))
    return tuple(result)


def _basic(item: object) -> Index:
    if item is None or isinstance(item, slice | EllipsisType):
        return item
    if isinstance(item, Integral) and not isinstance(item, bool):
        return int(item)
    raise InputError(f"an index is an integer, a slice, ... or None, not a {type(item).__name__}. Use ops.Gather.")


class Layout(NamedTuple):
    """Element (i, j, ...) is at position `offset + i * strides[0] + j * strides[1] + ...`."""

    shape: Shape
    strides: Shape
    offset: int = 0

    @staticmethod
    def dense(shape: Sequence[int], order: Sequence[int] | None = None) -> "Layout":
        """A layout without gaps. `order` lists the axes from outermost to innermost, row-major by default."""
        strides, step = [0] * len(shape), 1
        for axis in reversed(range(len(shape)) if order is None else order):
            strides[axis] = step
            step *= max(shape[axis], 1)
        return Layout(tuple(shape), tuple(strides))

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def order(self) -> Shape:
        """The axes from outermost to innermost."""
        return tuple(sorted(range(len(self.shape)), key=lambda axis: -abs(self.strides[axis])))

    @property
    def contiguous(self) -> bool:
        """Whether element i in row-major order is at position i."""
        return self.offset == 0 and (self.size <= 1 or self.merged().strides == (1,))

    @property
    def repeats(self) -> bool:
        """Whether some axis is a broadcast."""
        return any(size > 1 and stride == 0 for size, stride in zip(self.shape, self.strides, strict=True))

    @property
    def quad_aligned(self) -> bool:
        """Whether every four elements along the last axis fill one aligned group of four positions."""
        outer = (stride for size, stride in zip(self.shape[:-1], self.strides, strict=False) if size > 1)
        return self.strides[-1] == 1 and all(position % 4 == 0 for position in (self.offset, *outer))

    @lru_cache(maxsize=4096)  # noqa: B019 - a layout holds nothing but numbers
    def merged(self) -> "Layout":
        """The same positions in the same order, with as few axes as possible but at least one."""
        shape: list[int] = []
        strides: list[int] = []
        for size, stride in zip(self.shape, self.strides, strict=True):
            if size == 1:
                continue
            if shape and strides[-1] == size * stride:
                shape[-1] *= size
                strides[-1] = stride
            else:
                shape.append(size)
                strides.append(stride)
        return Layout(tuple(shape) or (1,), tuple(strides) or (0,), self.offset)

    def pick(self, axes: Sequence[int]) -> "Layout":
        """These axes in this order. An axis that is left out stays at its first index."""
        return Layout(tuple(self.shape[a] for a in axes), tuple(self.strides[a] for a in axes), self.offset)

    def broadcast(self, shape: Shape) -> "Layout":
        if shape == self.shape:
            return self
        require(broadcast_shapes(self.shape, shape) == shape, f"shape {self.shape} does not broadcast to {shape}")
        kept = (0 if size == 1 else stride for size, stride in zip(self.shape, self.strides, strict=True))
        return Layout(shape, (*[0] * (len(shape) - len(self.shape)), *kept), self.offset)

    def reshape(self, shape: Shape) -> "Layout | None":
        """The same elements in another shape, or None where strides cannot express that."""
        if self.size <= 1:
            return Layout.dense(shape)._replace(offset=self.offset)
        runs = list(zip(*self.merged()[:2], strict=True))
        strides = []
        left, step = runs.pop()
        for size in reversed(shape):
            if left == 1 and size > 1:
                left, step = runs.pop()
            if left % size:
                return None
            strides.append(step)
            left, step = left // size, step * size
        return Layout(shape, tuple(reversed(strides)), self.offset)

    def select(self, key: Sequence[Index]) -> "Layout":
        """NumPy's basic indexing."""
        items = [*map(_basic, key)]
        items += [] if ... in items else [...]
        skipped = len(self.shape) - sum(item is not None and item is not ... for item in items)
        require(skipped >= 0, f"too many indices for shape {self.shape}")
        at = items.index(...)
        items[at : at + 1] = [slice(None)] * skipped
        axes = zip(self.shape, self.strides, strict=True)
        shape, strides, offset = [], [], self.offset
        for item in items:
            size, stride = (1, 0) if item is None else next(axes)
            if isinstance(item, int):
                require(-size <= item < size, f"index {item} is out of range for size {size}")
                offset += item % size * stride
                continue
            chosen = range(size)[item] if isinstance(item, slice) else range(1)
            shape.append(len(chosen))
            strides.append(stride * chosen.step if len(chosen) > 1 else stride)
            offset += chosen.start * stride
        return Layout(tuple(shape), tuple(strides), offset if prod(shape) else 0)
