"""A tensor as a template sees it: facts that go in the source, and sizes that go in uniforms."""

from dataclasses import dataclass
from functools import cached_property

from ..dtypes import DType
from ..layout import Layout
from ..runtime.gpu import Gpu
from ..tensor import Tensor
from .steps import Uniforms


def is_inline(tensor: Tensor) -> bool:
    """A single value that the host knows travels as a uniform, and needs no binding."""
    return (
        tensor.storage.static and tensor.dtype.bits >= 8 and tensor.size > 0 and tensor.layout.merged().strides == (0,)
    )


def bindings(tensor: Tensor, gpu: Gpu) -> int:
    return 0 if is_inline(tensor) else tensor.storage.pages(gpu)


@dataclass(frozen=True)
class Place:
    """A layout under a name."""

    name: str
    layout: Layout

    @property
    def rank(self) -> int:
        return len(self.layout.shape)

    @cached_property
    def runs(self) -> Layout:
        return self.layout.merged()

    @property
    def stepping(self) -> str:
        """How four elements from a multiple of four lie: "dense", "same", "strided", or else "scattered"."""
        if len(self.runs.shape) > 1 and self.runs.shape[-1] % 4:
            return "scattered"
        if self.runs.strides[-1] == 0:
            return "same"
        return "dense" if self.runs.quad_aligned else "strided"

    @property
    def in_whole_quads(self) -> bool:
        return self.stepping == "dense" and self.layout.size % 4 == 0

    @property
    def uniforms(self) -> Uniforms:
        values: Uniforms = {
            "size": self.layout.size,
            "shape": self.layout.shape,
            "stride": self.layout.strides,
            "offset": self.layout.offset,
            "run": self.runs.shape,
            "step": self.runs.strides,
        }
        return {f"{self.name}_{key}": value for key, value in values.items()}


@dataclass(frozen=True)
class Operand(Place):
    dtype: DType
    pages: int  # the bindings that it takes
    value: int  # its bits, if it takes none

    @staticmethod
    def of(name: str, tensor: Tensor, gpu: Gpu) -> "Operand":
        value = int(tensor.raw[(0,) * tensor.ndim].value()) if is_inline(tensor) else 0
        return Operand(name, tensor.layout, tensor.dtype, bindings(tensor, gpu), value)

    @property
    def inline(self) -> bool:
        return self.pages == 0

    @property
    def uniforms(self) -> Uniforms:
        return {**super().uniforms, f"{self.name}_value": (self.value, self.value >> 32)}
