"""Windows laid back over their input and summed: Col2Im, and with a product before it, transposed convolution."""

from collections.abc import Sequence
from dataclasses import replace
from math import prod

import numpy as np

from ..dtypes import Array, bool_, float64
from ..errors import LimitError
from ..layout import ceil_div
from ..limits import check_host_size
from ..tensor import Tensor, constant
from .copying import channels_last, pack
from .geometry import Window
from .launching import generate
from .loops import MAX_LOOPS_PER_OUTPUT, loop_turns
from .product import matmul, product
from .reduction import MAX, SUM


def _overlap_on_host(x: Array, window: Window) -> Array:
    padded = [b + size + max(a, 0) for b, size, a in zip(window.before, window.input, window.after, strict=True)]
    lead = x.shape[: -2 * window.rank]
    check_host_size(*lead, *padded)
    y, whole = np.zeros((*lead, *padded)), (slice(None),) * len(lead)
    for tap in np.ndindex(window.kernel):
        y[whole + window.met_by(tap)] += x[whole + tap]
    return y[whole + window.unpadded]


def overlap_add(x: Tensor, window: Window, order: Sequence[int] | None = None) -> Tensor:
    """[*lead, *window.input] in the type `x.dtype.computed`, from `x`, [*lead, *window.kernel, *window.output]."""
    if x.dtype is float64:
        return constant(_overlap_on_host(x.value(), window))
    axes = zip(window.kernel, window.dilations, window.strides, window.output, strict=True)
    met = [min(ceil_div(taps * dilation, stride), count) for taps, dilation, stride, count in axes]
    if (turns := loop_turns(met)) > MAX_LOOPS_PER_OUTPUT:
        raise LimitError(f"overlaps of {met} windows take {turns:,} steps, and the limit is {MAX_LOOPS_PER_OUTPUT:,}")
    lead = x.shape[: -2 * window.rank]
    innermost = order[-1] if order else len(lead)
    quads = innermost < len(lead) and lead[innermost] % 4 == 0 and x.moveaxis(innermost, -1).layout.quad_aligned
    return generate(
        "overlap",
        (*lead, *window.input),
        x.dtype.computed,
        order=order,
        reads={"x": x},
        quads=quads and x.dtype.kind == "float",
        uniforms=window.uniforms,
        work=prod((*lead, *window.input, *met)),
        rank=window.rank,
        dilated=max(window.dilations) > 1,
        combine=(MAX if x.dtype is bool_ else SUM).spelling(x.dtype),
    )


def _columns(a: Tensor, b: Tensor, window: Window) -> tuple[Tensor, Window]:
    """Every pixel times every tap."""
    (groups, images), (filters, depth) = a.shape[:2], b.shape[-2:]
    pixels = a.reshape((groups, images * prod(window.output), depth))
    y = matmul(pixels, b.reshape((groups, window.taps * filters, depth)).moveaxis(1, 2))
    return y.reshape((groups, images, *window.output, *window.kernel, filters)), window


def _phases(a: Tensor, b: Tensor, window: Window) -> tuple[Tensor, Window]:
    """Where the stride divides the kernel, each phase of the output is a plain convolution with its share of the taps.

    That sums the overlaps inside the product, and leaves windows of one stride that lie side by side.
    """
    (groups, images), (filters, depth), rank, strides = a.shape[:2], b.shape[-2:], window.rank, window.strides
    taps = tuple(size // stride for size, stride in zip(window.kernel, strides, strict=True))
    skipped, before = zip(*map(divmod, window.before, strides), strict=True)
    counts = tuple(ceil_div(b + size, stride) for b, size, stride in zip(before, window.input, strides, strict=True))
    lead = tuple((count - 1) * d - skip for count, d, skip in zip(taps, window.dilations, skipped, strict=True))
    plain = Window(window.output, taps, (1,) * rank, window.dilations, lead, (0,) * rank, counts)

    b = b.reshape((groups, *(size for pair in zip(taps, strides, strict=True) for size in pair), filters, depth))
    b = b[:, *[slice(None, None, -1), slice(None)] * rank]
    b = b.transpose((0, *range(2, 2 * rank + 1, 2), 2 * rank + 1, *range(1, 2 * rank, 2), 2 * rank + 2))
    batch = (groups, *strides[:-1])  # in storage, only the last axis's phases are next to the filters
    b = b.reshape((*batch, strides[-1] * filters, *taps, depth))
    a = a[:, *[None] * (rank - 1)].broadcast_to((*batch, *a.shape[1:]))
    y = product(a, b, window=plain, batch_inside=True).moveaxis(-2, 1)
    side_by_side = replace(window, kernel=strides, dilations=(1,) * rank, before=before, output=counts)
    return y.reshape((groups, images, *counts, *strides, filters)), side_by_side


def convolve_transposed(x: Tensor, w: Tensor, window: Window, groups: int) -> Tensor:
    """ONNX's ConvTranspose without its bias, stored channels-last. No multiplication meets an inserted zero."""
    images, rank, depth, filters = len(x), window.rank, x.shape[1] // groups, w.shape[1]
    last, taps_first = channels_last(x.ndim), (*range(2, w.ndim), 1, 0)
    a = (x if depth % 4 or x.layout.pick(last).quad_aligned else pack(x, last)).transpose(last)
    a = a.reshape((images, *window.output, groups, depth)).moveaxis(-2, 0)
    b = pack(w, taps_first).transpose(taps_first).reshape((*window.kernel, filters, groups, depth)).moveaxis(-2, 0)

    axes = zip(window.kernel, window.strides, window.dilations, strict=True)
    divides = all(stride == 1 or (taps % stride == 0 and dilation == 1) for taps, stride, dilation in axes)
    divides &= x.dtype is not float64  # which only `matmul` takes to the host
    y, windows = (_phases if divides else _columns)(a, b, window)

    shape = (images, *window.input, groups * filters)
    in_order = y.transpose((1, *(at for d in range(rank) for at in (2 + d, 2 + rank + d)), 0, -1))
    if divides and in_order.layout.contiguous:
        whole = in_order.reshape((images, *map(prod, zip(windows.output, windows.kernel, strict=True)), shape[-1]))
        return whole[:, *windows.unpadded].moveaxis(-1, 1)
    columns = y.transpose((1, 0, -1, *range(2 + rank, 2 + 2 * rank), *range(2, 2 + rank)))
    summed = overlap_add(columns, windows, order=(0, *range(3, 3 + rank), 1, 2))
    return summed.reshape((images, groups * filters, *window.input))
