"""The one matrix product. A convolution is the same product, with a window in its loads."""

from math import prod
from typing import NamedTuple

import numpy as np

from ..device.protocol import PACKED_DOT
from ..dtypes import float32, int32, uint32
from ..errors import require
from ..layout import Layout, Shape, broadcast_shapes, ceil_div, round_up
from ..runtime.gpu import Gpu, gpu
from ..runtime.schedules import Schedule, Tile
from ..runtime.store import Choice
from ..tensor import Tensor, empty
from . import winograd
from .choosing import choose
from .copying import channels_last, pack
from .geometry import Window
from .launching import generate, launch
from .pointwise import on_host
from .reduction import SUM, reduce

MAX_STEPS = 16384  # for one invocation; see loops.py
MIN_STEPS = 32  # below this, a share of a split sum costs more than it saves
MIN_PADDED = 12  # a shorter inner axis would grow by more than a quarter
TINY_PRODUCT = 512  # multiply-adds, in one of a batch of products whose outputs are fewer than a workgroup's lanes
WORTH_PACKING = 64  # reads of each element that pay for a copy into the better order


class Blocks(NamedTuple):
    """Weights, [N, depth], that stand for `(code - zero) * scale`, with both [N, blocks] and `size` codes a block."""

    scale: Tensor
    zero: Tensor
    size: int


def as_words(codes: Tensor) -> Tensor:
    """Codes of a few bits, [N, depth], whose rows start at whole words."""
    (n, depth), per_word = codes.shape, 32 // codes.dtype.bits
    return Tensor.of(codes.storage, uint32, Layout((n, depth // per_word), (codes.layout.strides[0] // per_word, 1)))


def _words_in_a_load(codes: Tensor, blocks: Blocks, schedule: Schedule) -> int:
    """Of 4-bit weights with one scale, or 0. Neighbouring lanes load from different rows, so a GPU takes 16 bytes."""
    fits = (words for words in (4, 1) if codes.shape[-1] % (8 * words) == blocks.size % (8 * words) == 0)
    return min(next(fits, 0), 1 if schedule.simd else 4) if codes.dtype.bits == 4 else 0


def _choose_tile(schedule: Schedule, m: int, n: int, quads: int, blockwise: bool) -> Tile:
    def cost(tile: Tile) -> float:
        each = (blockwise and tile.blockwise_cost) or tile.cost
        return round_up(m, tile.height) * round_up(n, tile.width) * round_up(quads, tile.threads_k) * each

    # Where all lanes share their columns, each would unpack the same weights.
    return min(schedule.tiles, key=lambda tile: (blockwise and tile.threads_n == 1, cost(tile)))


def _has_packed_dot(device: Gpu) -> bool:
    """Apple's GPUs list the feature, but Metal has no such instruction, and the emulation is slower than floats."""
    listed = PACKED_DOT in device.adapter.features and "apple" not in device.adapter.name.lower()
    return listed and device.schedule.packed_dot


def _zero_point(zero: Tensor | None, shape: tuple[int, ...]) -> Tensor | None:
    """Spread over the rows of one operand. The commonest zero points, all zero or all equal, cost nothing."""
    known = None if zero is None else zero.known
    if zero is None or (known is not None and not known.any()):
        return None
    if known is not None and known.min() == known.max():
        zero = zero[(0,) * zero.ndim]
    return zero.broadcast_to(shape)


def product(
    a: Tensor,
    b: Tensor,
    *,
    window: Window | None = None,
    a_zero: Tensor | None = None,
    b_zero: Tensor | None = None,
    blocks: Blocks | None = None,
    batch_inside: bool = False,
    choice: Choice | None = None,
) -> Tensor:
    """[*batch, M, N] sums over the last axis of `a`, [*batch, M, depth], and of `b`, [*batch, N, depth].

    With a window, `a` is [*batch, images, *input, depth] and `b` is [*batch, N, *kernel, depth], and M counts the
    output's pixels. Floats are summed in float32 and integers in int32, less their zero points, which broadcast to
    [*batch, M] and [*batch, N]. `batch_inside` stores the result as [M, *batch, N].
    """
    rank = window.rank if window else 0
    batch, depth = a.shape[: -2 - rank], a.shape[-1]
    m, n = a.shape[len(batch)] * prod(window.output if window else ()), b.shape[len(batch)]
    dtype = float32 if a.dtype.kind == "float" else int32
    quads = ceil_div(depth, 4)
    steps = quads * (window.taps if window else 1)

    device = gpu()
    arguments = {"a_zero": a_zero, "b_zero": b_zero, "window": window, "blocks": blocks, "batch_inside": batch_inside}
    choice = choice or choose(device, lambda it: _choose_tile(it, m, n, quads, bool(blocks)), a=a, b=b, **arguments)
    if choice.winograd and window and winograd.suits(a, b, window):
        return winograd.convolve(a, b, window, lambda terms, weights: product(terms, weights, choice=choice))
    tile, busy_groups, _ = choice
    tiles = ceil_div(m, tile.height), ceil_div(n, tile.width)
    groups = prod(batch) * prod(tiles)
    wanted_splits = min(busy_groups // max(groups, 1), steps // (MIN_STEPS * tile.threads_k))
    chunk = min(round_up(ceil_div(steps, max(wanted_splits, 1)), 8), MAX_STEPS)
    splits = ceil_div(steps, chunk) if steps else 1

    axes = list(range(1, len(batch) + 3))
    order = [0, axes[-2], *axes[:-2], axes[-1]] if batch_inside else None
    partial = empty((splits, *batch, m, n), dtype, order)
    a_zero, b_zero = _zero_point(a_zero, (*batch, m)), _zero_point(b_zero, (*batch, n))
    packed = dtype is int32 and a.dtype.bits == b.dtype.bits == 8 and _has_packed_dot(device)
    words = _words_in_a_load(b, blocks, device.schedule) if blocks and not tile.staged else 0
    b = as_words(b) if words else b
    launch(
        "product",
        groups=groups * splits,
        threads=tile.threads,
        reads={"a": a, "b": b, "a_zero": a_zero, "b_zero": b_zero}
        | ({"block_scale": blocks.scale, "block_zero": blocks.zero} if blocks else {}),
        result=partial,
        quads=n % 4 == 0,
        places={"a_batch": a.layout.pick(range(len(batch))), "b_batch": b.layout.pick(range(len(batch)))},
        uniforms={
            "m": m,
            "n": n,
            "depth": depth,
            "quads": quads,
            "steps": steps,
            "chunk": chunk,
            "tiles": tiles,
            "batches": prod(batch),
            "split_stride": prod(batch) * m * n,
            "batch_stride": n if batch_inside else m * n,
            "row_stride": n * prod(batch) if batch_inside else n,
            "a_along": a.layout.strides[len(batch) :],
            "b_along": b.layout.strides[len(batch) :],
            **(window.uniforms if window else {}),
        },
        work=prod(batch) * m * n * depth * (window.taps if window else 1),
        tile=tile,
        words=words,
        subgroups=tile.threads_k > 1 and device.numbers_subgroups,
        block_size=blocks and blocks.size,
        rank=rank,
        padded=bool(window and window.padded),
        shallow=rank > 0 and quads == 1 and tile.threads_k == 1,
        lanes=min(depth, 4) or 4,
        aligned={"a": _reads_quads(a), "b": _reads_quads(b)},
        ragged=depth % 4 > 0 and (depth > 4 or packed),
        packed=packed,
    )
    return partial[0] if splits == 1 else reduce(SUM, partial, [0])


def _reads_quads(x: Tensor) -> bool:
    """Whether four of the last axis are one load. The last load of a row may be partly past its end."""
    return x.shape[-1] >= 4 and x.layout.quad_aligned


def _inner_axis_last(x: Tensor, order: tuple[int, ...], depth: int, reuse: int) -> Tensor:
    """`x` transposed to `order`, and stored for loads of four where that pays. A group has `depth` of it."""
    view = x.transpose(order)
    paddable = depth % 4 == 0 or depth == view.shape[-1] > MIN_PADDED
    if x.layout.repeats or _reads_quads(view) or not (x.storage.constant or (paddable and reuse >= WORTH_PACKING)):
        return view
    return pack(x, order, 4 if paddable else 1).transpose(order)


def _dots(a: Tensor, b: Tensor, shape: Shape) -> Tensor:
    depth = a.shape[-1]
    starts = {
        "row": a.layout._replace(shape=(*a.shape[:-1], 1)),
        "column": b.layout._replace(shape=(*b.shape[:-2], 1, shape[-1])),
    }
    return generate(
        "dots",
        shape,
        a.dtype.computed,
        reads={"a": a, "b": b},
        places={name: layout.broadcast(shape) for name, layout in starts.items()},
        uniforms={"depth": depth, "a_along": a.layout.strides[-1], "b_along": b.layout.strides[-2]},
        work=prod(shape) * depth * (8 if a.dtype.bits == 64 else 1),
    )


def _wide_matmul(a: Tensor, b: Tensor, shape: Shape) -> Tensor:
    if (y := on_host(np.matmul, [a, b], a.dtype, prod(shape))) is not None:
        return y
    if (depth := a.shape[-1]) > MAX_STEPS // 2:  # an invocation may make four outputs
        half = depth // 2
        first = _wide_matmul(a[..., :half], b[..., :half, :], shape)
        return first + _wide_matmul(a[..., half:], b[..., half:, :], shape)
    return _dots(a, b, shape)


def matmul(a: Tensor, b: Tensor, a_zero: Tensor | None = None, b_zero: Tensor | None = None) -> Tensor:
    """NumPy's `matmul`, in float32 or int32 if the type fits. Zero points broadcast to [*batch, M] and [*batch, N]."""
    require(a.ndim and b.ndim, "a matrix product needs operands of rank 1 or more")
    if b.ndim == 1:
        return matmul(a, b[:, None], a_zero, b_zero)[..., 0]
    if a.ndim == 1:
        return matmul(a[None], b, a_zero, b_zero)[..., 0, :]
    (m, depth), n = a.shape[-2:], b.shape[-1]
    require(depth == b.shape[-2], f"the inner sizes of {a.shape} and {b.shape} differ")
    batch = broadcast_shapes(a.shape[:-2], b.shape[:-2])
    if a.dtype.bits == 64:
        return _wide_matmul(a, b, (*batch, m, n))
    tiny = b.ndim > 2 and m * n <= gpu().schedule.threads and 0 < m * n * depth <= TINY_PRODUCT
    if tiny and a.dtype.kind == "float":
        return _dots(a, b, (*batch, m, n))
    a = _inner_axis_last(a, tuple(range(a.ndim)), depth, reuse=n)
    b = _inner_axis_last(b, (*range(b.ndim - 2), b.ndim - 1, b.ndim - 2), depth, reuse=m)
    rows = prod(a.shape[:-1])
    if b.ndim == 2 and (a_zero is None or a_zero.ndim == 0) and (merged := a.layout.reshape((rows, depth))):
        return product(a.viewed(merged), b, a_zero=a_zero, b_zero=b_zero).reshape((*batch, m, n))
    return product(a.broadcast_to((*batch, m, depth)), b.broadcast_to((*batch, n, depth)), a_zero=a_zero, b_zero=b_zero)


def convolve(
    x: Tensor, w: Tensor, window: Window, groups: int, x_zero: Tensor | None = None, w_zero: Tensor | None = None
) -> Tensor:
    """ONNX's convolution without its bias, stored channels-last. `w_zero` is a scalar or one for each filter."""
    images, (filters, depth) = x.shape[0], w.shape[:2]
    order = channels_last(x.ndim)
    a = _inner_axis_last(x, order, depth, reuse=filters // groups * window.taps // prod(window.strides))
    b = _inner_axis_last(w, order, depth, reuse=images * prod(window.output))
    a = a.reshape((images, *window.input, groups, depth)).moveaxis(-2, 0)
    b = b.reshape((groups, filters // groups, *window.kernel, depth))
    b_zero = w_zero if w_zero is None or w_zero.ndim == 0 else w_zero.reshape(b.shape[:2])

    # A 1x1 convolution that visits every pixel is a plain matrix product.
    pointwise = window.taps == 1 and window.input == window.output and not window.padded and max(window.strides) == 1
    if pointwise and (rows := a.layout.reshape((groups, images * prod(window.input), depth))):
        a, b = a.viewed(rows), b.reshape((*b.shape[:2], depth))
    y = product(a, b, window=window if a.ndim > 3 else None, a_zero=x_zero, b_zero=b_zero, batch_inside=True)
    return y.moveaxis(0, 1).reshape((images, *window.output, filters)).moveaxis(-1, 1)
