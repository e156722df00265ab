"""Which positions a tensor of indices picks out of a layout. Gathering reads them, and scattering writes them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..errors import require
from ..layout import Layout, Shape
from ..tensor import Tensor


@dataclass(frozen=True)
class Selection:
    """Element i is at its place in `base`, moved along the `indexed` axes by the tuple at its place in `indices`."""

    base: Layout
    indexed: Layout
    indices: Tensor  # of the shape of `base`, and then the length of a tuple

    @staticmethod
    def of(base: Layout, indexed: Layout, indices: Tensor) -> "Selection":
        require(indexed.size or not base.size, f"no index fits the empty axes {indexed.shape}")
        return Selection(base, indexed, indices.broadcast_to((*base.shape, len(indexed.shape))))

    @staticmethod
    def slices(layout: Layout, indices: Tensor, axis: int, batch_axes: int = 0) -> "Selection":
        """The last axis of `indices` indexes as many axes from `axis` on. The leading `batch_axes` are shared."""
        picks, stop = indices.shape[batch_axes:-1], axis + indices.shape[-1]
        require(stop <= len(layout.shape), f"shape {layout.shape} is too short for tuples of {indices.shape[-1]}")
        shape = (*layout.shape[:axis], *picks, *layout.shape[stop:])
        strides = (*layout.strides[:axis], *[0] * len(picks), *layout.strides[stop:])
        after = len(layout.shape) - stop
        spread = indices[*[slice(None)] * batch_axes, *[None] * (axis - batch_axes), ..., *[None] * after, :]
        return Selection.of(Layout(shape, strides, layout.offset), layout.pick(range(axis, stop)), spread)

    @staticmethod
    def along(layout: Layout, indices: Tensor, axis: int) -> "Selection":
        """Each element keeps its own coordinates, but for the one along `axis`."""
        sizes = enumerate(zip(indices.shape, layout.shape, strict=False))
        fits = indices.ndim == len(layout.shape) and all(used <= size or at == axis for at, (used, size) in sizes)
        require(fits, f"indices of shape {indices.shape} do not fit shape {layout.shape} beside axis {axis}")
        strides = tuple(0 if at == axis else stride for at, stride in enumerate(layout.strides))
        return Selection.of(Layout(indices.shape, strides, layout.offset), layout.pick([axis]), indices[..., None])

    @property
    def shape(self) -> Shape:
        return self.base.shape

    def transpose(self, axes: Sequence[int]) -> "Selection":
        return replace(self, base=self.base.pick(axes), indices=self.indices.transpose([*axes, len(axes)]))

    @property
    def tuples(self) -> Layout:
        """Where each element's tuple starts."""
        return self.indices.layout.pick(range(len(self.shape)))

    @property
    def in_fours(self) -> bool:
        """Whether every four elements lie evenly spaced, and so do their tuples."""
        return self.base.merged().shape[-1] % 4 == self.tuples.merged().shape[-1] % 4 == 0

    @property
    def quad_aligned(self) -> bool:
        """Whether every four elements share a tuple, and fill one aligned group of four positions."""
        aligned = self.base.merged().quad_aligned and all(stride % 4 == 0 for stride in self.indexed.strides)
        return self.in_fours and aligned and self.tuples.merged().strides[-1] == 0

    @property
    def fault(self) -> str:
        return f"an index is out of range for size {' x '.join(map(str, self.indexed.shape))}"

    def arguments(self, **reads: Tensor) -> dict[str, Any]:
        """What to launch a template with that includes `selection.wgsl.jinja` and also reads `reads`."""
        return {
            "reads": {"indices": self.indices, **reads},
            "places": {"base": self.base, "indexed": self.indexed, "tuples": self.tuples},
            "fault": self.fault,
        }
