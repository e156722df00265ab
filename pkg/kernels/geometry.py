"""The geometry of a sliding window, as ONNX's convolution and pooling attributes give it."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

from ..errors import require
from ..layout import Shape, ceil_div
from .steps import Uniforms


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
        strides, dilations, pads = strides or [1] * rank, dilations or [1] * rank, pads or [0] * 2 * rank
        for name, values in {"kernel_shape": kernel, "strides": strides, "dilations": dilations}.items():
            fits = len(values) == rank and min(values, default=0) > 0
            require(fits, f"{name} must be {rank} positive numbers, one for each spatial axis, not {list(values)}")
        require(len(pads) == 2 * rank and min(pads) >= 0, f"pads must be {2 * rank} numbers >= 0, not {list(pads)}")
        require(auto_pad in ("", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"), f"auto_pad cannot be {auto_pad!r}")
        axes = []
        for axis, (size, taps, stride, dilation) in enumerate(zip(input, kernel, strides, dilations, strict=True)):
            span = (taps - 1) * dilation + 1
            before, after = (0, 0) if auto_pad == "VALID" else (pads[axis], pads[rank + axis])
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

    @property
    def rank(self) -> int:
        return len(self.kernel)

    @property
    def taps(self) -> int:
        return prod(self.kernel)

    @property
    def padded(self) -> bool:
        """Whether some tap falls outside the input."""
        reach = zip(self.input, self.output, self.strides, self.kernel, self.dilations, strict=True)
        return any(self.before) or any((out - 1) * s + (k - 1) * d >= size for size, out, s, k, d in reach)

    @property
    def uniforms(self) -> Uniforms:
        return {
            "input": self.input,
            "kernel": self.kernel,
            "stride": self.strides,
            "dilation": self.dilations,
            "before": self.before,
            "after": self.after,
            "output": self.output,
        }
