"""Moving elements into another order, on their raw bits."""

from collections.abc import Sequence
from math import prod

from ..dtypes import to_bytes
from ..layout import Layout, Shape, ceil_div, round_up
from ..runtime.gpu import gpu
from ..runtime.storage import HOST_LIMIT
from ..tensor import Tensor, constant_from_bytes, empty
from .launching import launch
from .pointwise import pointwise
from .steps import Move

TILE = 32
MIN_TILED = 4096  # elements; a smaller copy is better left to fuse with its neighbours


def writable_copy(x: Tensor, order: Sequence[int] | None = None) -> Tensor:
    """A copy that a kernel makes, so that later launches may write into it."""
    return pointwise("{0}", x.raw, order=range(x.ndim) if order is None else order).view(x.dtype)


def _copy_by_tiles(x: Tensor, order: Sequence[int]) -> Tensor | None:
    """Where the innermost axis changes, a tile can be read along the old one and written along the new one."""
    runs = x.layout.pick(order).merged()
    if 1 not in runs.strides[:-1] or x.layout.repeats or x.size < MIN_TILED:
        return None
    old, new = runs.strides.index(1), len(runs.shape) - 1
    axes = [*(axis for axis in range(new) if axis != old), new, old]
    source, target = runs.pick(axes), Layout.dense(runs.shape).pick(axes)
    sides = source.shape[-2:]
    quads = 8 <= x.dtype.bits <= 32 and source.quad_aligned and sides[0] % 4 == sides[1] % 4 == 0
    schedule = gpu().schedule
    if not quads and (schedule.simd or min(sides) < TILE // 2 or x.dtype.bits < 32):
        return None
    # Each invocation turns a square of four quads in its registers, or else the tile turns in workgroup memory.
    across = min(2 if schedule.simd else TILE // 4, 1 << (sides[1] // 4).bit_length() - 1)
    tile = (4 * schedule.threads // across, 4 * across) if quads else (TILE, TILE)
    tiles = [*map(ceil_div, sides, tile)]
    batch = range(len(axes) - 2)
    y = empty(x.shape, x.dtype.raw, order)
    launch(
        "transpose",
        groups=x.size // prod(sides) * prod(tiles),
        threads=schedule.threads,
        reads={"x": x.raw},
        result=y,
        quads=quads,
        places={"source": source.pick(batch), "destination": target.pick(batch)},
        uniforms={
            "sides": sides,
            "tiles": tiles,
            "read_stride": source.strides[-2],
            "write_stride": target.strides[-1],
        },
        moves=[Move(x.raw, y.layout)],
        tile=tile,
    )
    return y.view(x.dtype)


def copy(x: Tensor, order: Sequence[int] | None = None) -> Tensor:
    """`x` without gaps, its axes stored in `order` from outermost to innermost. Row-major by default."""
    value = x.raw.on_host() if x.storage.constant and 0 < x.nbytes <= max(x.storage.nbytes, HOST_LIMIT) else None
    if value is None:
        tiled = _copy_by_tiles(x, order or range(x.ndim))
        return writable_copy(x, order) if tiled is None else tiled
    # A constant that has not gone to the GPU yet can go there in the right order.
    data = to_bytes(value.transpose(order or range(x.ndim)), x.dtype)
    return constant_from_bytes(data, x.dtype, Layout.dense(x.shape, order))


def regrouped(x: Tensor, shape: Shape) -> Tensor:
    """A copy in another shape. Images whose channels are last stay so when only those change, as in a shuffle."""
    same_pixels = len(shape) == 4 <= x.ndim and (shape[0], *shape[2:]) == (x.shape[0], *x.shape[-2:])
    if same_pixels and min(shape[2:]) > 1 and 0 < x.layout.order[-1] < x.ndim - 2:
        order = 0, x.ndim - 2, x.ndim - 1, *range(1, x.ndim - 2)
        return copy(x, order).viewed(Layout.dense(shape, channels_last(4)))
    return copy(x).viewed(Layout.dense(shape))


def pack(x: Tensor, order: Sequence[int], multiple: int = 1) -> Tensor:
    """`x` with its axes stored in `order`, and the innermost padded with anything to a `multiple`.

    A weight is moved once and for all: the tensor itself switches to the new storage, so that the old one is freed
    and later plans find nothing left to do.
    """
    shape = tuple(round_up(size, multiple) if axis == order[-1] else size for axis, size in enumerate(x.shape))
    padded = x.viewed(x.layout._replace(shape=shape))  # WGSL makes it safe to read past the end
    if padded.layout.pick(order).contiguous:
        return x
    key = x.dtype.bits, padded.layout, tuple(order)
    storage = x.storage.repacked.get(key) or (copy if shape == x.shape else writable_copy)(padded, order).storage
    layout = Layout.dense(shape, order)._replace(shape=x.shape)
    if not x.storage.constant:
        return Tensor.of(storage, x.dtype, layout)
    x.storage.repacked[key] = storage
    x.storage, x.layout = storage, layout
    return x


def channels_last(rank: int) -> tuple[int, ...]:
    """The order in which axis 1 is innermost."""
    return 0, *range(2, rank), 1
