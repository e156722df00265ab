"""A window over each channel on its own: pooling, and depthwise convolution."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

import numpy as np

from ..dtypes import float32, float64, int32, int64
from ..errors import LimitError
from ..layout import Layout, Shape, ceil_div
from ..runtime.gpu import gpu
from ..tensor import Tensor, empty
from .copying import channels_last, pack
from .geometry import Window
from .launching import generate, launch
from .loops import MAX_TURNS, loop_turns
from .reduction import SUM, Reducer, reduce
from .remapping import pad

SHARED_TAPS = 256  # a larger pool is a reduction, which several invocations share
UNROLLED_TAPS = 32
UNROLLED_TERMS = 256  # taps times outputs
_INFINITY_BITS = {"float16": 0x7C00, "bfloat16": 0x7F80, "float32": 0x7F800000, "float64": 0x7FF00000}  # the high word


@dataclass(frozen=True)
class Block:
    """The outputs of one invocation, along the last spatial axes."""

    shape: Shape
    kernel: Shape
    strides: Shape
    dilations: Shape
    before: int | None  # the last axis's padding, if rows are loaded by quads

    @staticmethod
    def of(window: Window, shape: Shape, *, row_quads: bool) -> "Block":
        kernel, strides, dilations = (
            it[len(it) - len(shape) :] for it in (window.kernel, window.strides, window.dilations)
        )
        return Block(shape, kernel, strides, dilations, window.before[-1] if row_quads else None)

    @property
    def size(self) -> int:
        return prod(self.shape)

    def loads(self) -> list[tuple[Shape, list[tuple[int, Shape, int]]]]:
        """Each load's offset from the block's corner, with its uses: an output, a tap, and the part of a quad."""
        uses = defaultdict(list)
        for (at, output), tap in product(enumerate(np.ndindex(self.shape)), np.ndindex(self.kernel)):
            offsets = [o * s + t * d for o, s, t, d in zip(output, self.strides, tap, self.dilations, strict=True)]
            part = 0
            if self.before is not None:
                part = (offsets[-1] - self.before) % 4
                offsets[-1] -= self.before + part
            uses[tuple(offsets)].append((at, tap, part))
        return sorted(uses.items())


def _block_shape(window: Window, width: int, spare: int) -> Shape:
    """As many outputs as keep the shader short, and no more than `spare`, so that the adapter stays busy."""
    if window.kernel[-1] > UNROLLED_TAPS:
        return ()
    while width > 1 and (width > spare or width >= 2 * window.output[-1]):
        width //= 2
    taps = prod(window.kernel[-2:])
    if window.rank == 1 or taps > UNROLLED_TAPS:
        return (width,)
    overlapping = window.kernel[-2] > window.strides[-2] and window.dilations[-2] == 1
    tall = overlapping and 2 * width <= min(spare, UNROLLED_TERMS // taps) and window.output[-2] > 1
    return 2 if tall else 1, width


def _check_taps(window: Window, outputs: int) -> None:
    """For a kernel in which an invocation may walk the window for this many outputs in turn."""
    if (turns := loop_turns(window.kernel)) > (most := MAX_TURNS // outputs):
        raise LimitError(f"a window of {list(window.kernel)} takes {turns:,} steps, and the limit is {most:,}")


def _reduce_windows(reducer: Reducer, x: Tensor, window: Window) -> Tensor:
    widths = [(0, 0), (0, 0), *zip(window.before, window.overhang, strict=True)]
    x = pad(x, widths, fill=reducer.start(x.dtype).astype(x.dtype))
    along = x.layout.strides[2:]
    steps = [stride * it for by in (window.strides, window.dilations) for stride, it in zip(along, by, strict=True)]
    windows = Layout((*x.shape[:2], *window.output, *window.kernel), (*x.layout.strides[:2], *steps), x.layout.offset)
    return reduce(reducer, x.viewed(windows), range(-window.rank, 0))


def _division(x: Tensor, y: Tensor, window: Window, *, channel_quads: bool, weighted: bool) -> dict[str, Any]:
    """How invocations share the outputs, as arguments of the launch."""
    schedule, channels_inside = gpu().schedule, _channels_inside(x)
    threads, channels = schedule.threads, y.shape[1] // 4 if channel_quads else y.shape[1]
    spare = len(y) * channels * prod(window.output) // (2 * schedule.busy_groups * threads)
    if channels_inside:
        shape = _block_shape(window, 4, spare)
    else:
        shape = _block_shape(window, 8 if schedule.simd else 4, max(spare, 4))
    in_fours = not channels_inside and bool(shape) and shape[-1] % 4 == 0
    row_quads = in_fours and 8 <= x.dtype.bits <= 32 and window.input[-1] % 4 == 0 and x.layout.quad_aligned

    blocks = [*map(ceil_div, window.output, (*[1] * (window.rank - len(shape)), *shape))]
    count = len(y) * prod(blocks)
    channel_per_group = weighted and schedule.simd and count >= threads // 2  # so that all lanes want one weight
    pieces = ceil_div(count, threads) if channel_per_group else count
    return {
        "groups": channels * pieces if channel_per_group else ceil_div(channels * pieces, threads),
        "threads": threads,
        "quads": channel_quads or (in_fours and window.output[-1] % 4 == 0),
        "uniforms": {**window.uniforms, "blocks": blocks, "block_count": count, "pieces": pieces, "channels": channels},
        "block": Block.of(window, shape, row_quads=row_quads),
        "channel_quads": channel_quads,
        "row_quads": row_quads,
        "channels_inside": channels_inside,
        "channel_per_group": channel_per_group,
    }


def _channels_inside(x: Tensor) -> bool:
    return x.layout.strides[1] == 1 and x.shape[1] > 1


def slide(
    reducer: Reducer,
    x: Tensor,
    window: Window,
    *,
    w: Tensor | None = None,
    x_zero: Tensor | None = None,
    w_zero: Tensor | None = None,
) -> Tensor:
    """Fold each window of `x`, [N, C, *input], leaving out the padding. The result keeps the order of `x`.

    `w`, [C * multiplier, *kernel], weighs the taps. `x_zero` is a scalar, and `w_zero` one for each filter.
    """
    plain = w is None and x_zero is None
    if plain and (window.taps > SHARED_TAPS or x.dtype is float64):
        return _reduce_windows(reducer, x, window)
    _check_taps(window, 1)
    channels, last = x.shape[1] if w is None else len(w), channels_last(x.ndim)
    dtype = x.dtype.computed if plain or x.dtype is float64 else float32 if x.dtype.kind == "float" else int32
    y = empty((len(x), channels, *window.output), dtype, last if _channels_inside(x) else None)
    together = channels == x.shape[1] and channels % 4 == 0 and x.layout.pick(last).quad_aligned
    channel_quads = together and 8 <= x.dtype.bits <= 32 and not (w is not None and w.layout.repeats)
    if w is not None and channel_quads and not w.moveaxis(0, -1).layout.quad_aligned:
        w = pack(w, (*range(1, w.ndim), 0))
    launch(
        "window",
        reads={
            "x": x,
            "w": w,
            "x_zero": x_zero,
            "w_zero": None if w_zero is None else w_zero.broadcast_to([channels]),
            "identity": reducer.start(dtype if reducer is SUM else x.dtype),
        },
        result=y,
        work=y.size * window.taps,
        padded=window.padded,
        multiplier=channels // max(x.shape[1], 1),
        combine=reducer.spelling(dtype),
        **_division(x, y, window, channel_quads=channel_quads, weighted=w is not None),
    )
    return y


def depthwise(
    x: Tensor, w: Tensor, window: Window, x_zero: Tensor | None = None, w_zero: Tensor | None = None
) -> Tensor:
    """A convolution in which each filter of `w`, [filters, 1, *kernel], reads one channel."""
    if w.storage.constant:
        pack(w, (*range(1, w.ndim), 0))  # the weight itself, before a view of it is taken
    return slide(SUM, x, window, w=w[:, 0], x_zero=x_zero, w_zero=w_zero)


def locate(x: Tensor, wanted: Tensor, window: Window, numbering: Layout) -> Tensor:
    """For each window of `x`, the position in `numbering` of its first element that equals the one `wanted`."""
    _check_taps(window, 4)
    return generate(
        "locate",
        wanted.shape,
        int64,
        order=wanted.layout.order,
        reads={"x": x.raw, "wanted": wanted.raw},
        places={"numbering": numbering},
        uniforms=window.uniforms,
        work=wanted.size * window.taps,
        infinity=_INFINITY_BITS.get(x.dtype.name),
    )
