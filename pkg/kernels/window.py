"""A window over each channel on its own: pooling, and depthwise convolution."""

from ..dtypes import float32, int32
from ..errors import LimitError
from ..tensor import Tensor
from .copying import channels_last, pack
from .geometry import Window
from .launching import generate
from .reduction import SUM, Reducer

MAX_TAPS = 30_000  # Mesa 22 silently stops looping at 65,535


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
    if window.taps > MAX_TAPS:
        raise LimitError(f"a window of {window.taps:,} elements is larger than the limit of {MAX_TAPS:,}")
    channels = x.shape[1] if w is None else w.shape[0]
    multiplier = channels // max(x.shape[1], 1)
    dtype = x.dtype.computed if w is None and x_zero is None else float32 if x.dtype.kind == "float" else int32
    last = channels_last(x.ndim)
    order = last if x.layout.strides[1] == 1 else tuple(range(x.ndim))
    quads = (
        multiplier == 1
        and channels % 4 == 0
        and 8 <= x.dtype.bits <= 32
        and x.layout.pick(last).quad_aligned
        and not (w is not None and w.layout.repeats)
    )
    if w is not None and quads and not w.moveaxis(0, -1).layout.quad_aligned:
        w = pack(w, (*range(1, w.ndim), 0))
    return generate(
        "window",
        (x.shape[0], channels, *window.output),
        dtype,
        order=order,
        reads={
            "x": x,
            "w": w,
            "x_zero": x_zero,
            "w_zero": None if w_zero is None else w_zero.broadcast_to([channels]),
            "identity": reducer.start(dtype if reducer is SUM else x.dtype),
        },
        quads=quads,
        uniforms=window.uniforms,
        kernel=window.kernel,
        padded=window.padded,
        multiplier=multiplier,
        combine=reducer.spelling(dtype),
    )


def depthwise(
    x: Tensor, w: Tensor, window: Window, x_zero: Tensor | None = None, w_zero: Tensor | None = None
) -> Tensor:
    """A convolution in which each filter of `w`, [filters, 1, *kernel], reads one channel."""
    if w.storage.constant:
        pack(w, (*range(1, w.ndim), 0))  # the weight itself, before a view of it is taken
    return slide(SUM, x, window, w=w[:, 0], x_zero=x_zero, w_zero=w_zero)
