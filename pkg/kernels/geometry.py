"""The geometry of a sliding window, as ONNX's convolution and pooling attributes give it."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

import numpy as np

from ..dtypes import Array
from ..errors import LimitError, require
from ..layout import Shape, ceil_div
from ..limits import MAX_ELEMENTS, check_host_size
from .steps import Uniforms

Sizes = Sequence[int]


def _checked(
    rank: int, kernel: Sizes, strides: Sizes | None, dilations: Sizes | None, pads: Sizes | None, auto_pad: str
) -> tuple[Sizes, Sizes, Sizes]:
    """Strides, dilations and pads, with their defaults."""
    strides, dilations, pads = strides or [1] * rank, dilations or [1] * rank, pads or [0] * 2 * rank
    for name, values in {"kernel_shape": kernel, "strides": strides, "dilations": dilations}.items():
        fits = len(values) == rank and min(values, default=0) > 0
        require(fits, f"{name} must be {rank} positive numbers, one for each spatial axis, not {list(values)}")
    require(len(pads) == 2 * rank and min(pads) >= 0, f"pads must be {2 * rank} numbers >= 0, not {list(pads)}")
    require(auto_pad in ("", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"), f"auto_pad cannot be {auto_pad!r}")
    return strides, dilations, [0] * 2 * rank if auto_pad == "VALID" else pads


@dataclass(frozen=True)
class Window:
    """Along each spatial axis, output o and tap t meet input `o * strides + t * dilations - before`."""

    input: Shape
    kernel: Shape
    strides: Shape
    dilations: Shape
    before: Shape
    after: Shape
    output: Shape

    def __post_init__(self) -> None:
        if max(self.extent) > MAX_ELEMENTS:
            raise LimitError(f"with its pads the input has the sizes {self.extent}, and the limit is {MAX_ELEMENTS:,}")

    @staticmethod
    def of(
        input: Sequence[int],
        kernel: Sequence[int],
        *,
        strides: Sequence[int] | None = None,
        dilations: Sequence[int] | None = None,
        pads: Sequence[int] | None = None,
        auto_pad: str = "NOTSET",
        ceil_mode: int = 0,
    ) -> "Window":
        rank = len(input)
        strides, dilations, pads = _checked(rank, kernel, strides, dilations, pads, auto_pad)
        axes = []
        for axis, (size, taps, stride, dilation) in enumerate(zip(input, kernel, strides, dilations, strict=True)):
            span = (taps - 1) * dilation + 1
            before, after = pads[axis], pads[rank + axis]
            if auto_pad.startswith("SAME"):
                total = max((ceil_div(size, stride) - 1) * stride + span - size, 0)
                before = total // 2 if auto_pad == "SAME_UPPER" else ceil_div(total, 2)
                after = total - before
            room = before + size + after - span
            output = (ceil_div(room, stride) if ceil_mode else room // stride) + 1
            if ceil_mode and (output - 1) * stride >= before + size:
                output -= 1  # a window may overhang the end, but not start past it
            require(output >= 0 or size == 0, f"a window of {span} does not fit an axis of {size} with its pads")
            axes.append((size, taps, stride, dilation, before, after, max(output, 0)))
        return Window(*zip(*axes, strict=True))

    @staticmethod
    def transposed(
        output: Sequence[int],
        kernel: Sequence[int],
        *,
        output_padding: Sequence[int] | None = None,
        output_shape: Sequence[int] | None = None,
        pads: Sequence[int] | None = None,
        auto_pad: str = "NOTSET",
        strides: Sequence[int] | None = None,
        dilations: Sequence[int] | None = None,
    ) -> "Window":
        """The window of the convolution that ConvTranspose undoes. Here `after` may be negative."""
        rank = len(output)
        strides, dilations, pads = _checked(rank, kernel, strides, dilations, pads, auto_pad)
        extras = output_padding or [0] * rank
        require(len(extras) == rank and min(extras) >= 0, f"output_padding must be {rank} numbers >= 0, not {extras}")
        require(not output_shape or len(output_shape) in (rank, rank + 2), f"output_shape must hold {rank} sizes")
        axes = []
        for axis, (count, taps, stride, dilation) in enumerate(zip(output, kernel, strides, dilations, strict=True)):
            whole = (count - 1) * stride + (taps - 1) * dilation + 1 + extras[axis]
            before, after = pads[axis], pads[rank + axis]
            if output_shape or auto_pad.startswith("SAME"):
                total = whole - (output_shape[axis - rank] if output_shape else count * stride)
                before = max(total // 2 if auto_pad == "SAME_UPPER" else ceil_div(total, 2), 0)
                after = total - before
            require(before + after <= whole, f"pads of {before} and {after} leave nothing of an axis of {whole}")
            axes.append((whole - before - after, taps, stride, dilation, before, after, count))
        return Window(*zip(*axes, strict=True))

    @property
    def rank(self) -> int:
        return len(self.kernel)

    @property
    def extent(self) -> Shape:
        """The sizes of the padded input."""
        return tuple(map(sum, zip(self.before, self.input, self.after, strict=True)))

    @property
    def taps(self) -> int:
        return prod(self.kernel)

    @property
    def overhang(self) -> Shape:
        """How far the last window reaches past the end of the input."""
        axes = zip(self.input, self.output, self.strides, self.kernel, self.dilations, self.before, strict=True)
        return tuple(max((out - 1) * s + (k - 1) * d + 1 - before - size, 0) for size, out, s, k, d, before in axes)

    @property
    def padded(self) -> bool:
        """Whether some tap falls outside the input."""
        return any(self.before) or any(self.overhang)

    @property
    def unpadded(self) -> tuple[slice, ...]:
        """Where the input lies in the padded input."""
        return tuple(slice(before, before + size) for before, size in zip(self.before, self.input, strict=True))

    def met_by(self, tap: Sequence[int]) -> tuple[slice, ...]:
        """What one tap of every window meets in the padded input."""
        axes = zip(tap, self.dilations, self.strides, self.output, strict=True)
        return tuple(slice(at * dilation, at * dilation + size * stride, stride) for at, dilation, stride, size in axes)

    def counts(self, *, with_pads: bool) -> Array:
        """How many taps of each window meet the input, or also its pads. This broadcasts to the output."""
        counts = np.ones((), np.int64)
        for axis, size in enumerate(self.input):
            low, high = (-self.before[axis], size + self.after[axis]) if with_pads else (0, size)
            check_host_size(counts.size, self.output[axis])
            starts = np.arange(self.output[axis]) * self.strides[axis] - self.before[axis]
            below_low, below_high = (
                np.clip(-((starts - bound) // self.dilations[axis]), 0, self.kernel[axis]) for bound in (low, high)
            )
            met = below_high - below_low
            counts = np.multiply.outer(counts, met if (met != met[:1]).any() else met[:1])
        return counts

    @property
    def uniforms(self) -> Uniforms:
        return {
            "input": self.input,
            "kernel": self.kernel,
            "stride": self.strides,
            "dilation": self.dilations,
            "before": self.before,
            "output": self.output,
        }
