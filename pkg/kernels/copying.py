"""Moving elements into another order, on their raw bits."""

from collections.abc import Sequence

from ..dtypes import to_bytes
from ..layout import Layout
from ..runtime.storage import HOST_LIMIT
from ..tensor import Tensor, constant_from_bytes
from .pointwise import pointwise


def writable_copy(x: Tensor, order: Sequence[int] | None = None) -> Tensor:
    """A copy that a kernel makes, so that later launches may write into it."""
    return pointwise("{0}", x.raw, order=range(x.ndim) if order is None else order).view(x.dtype)


def copy(x: Tensor, order: Sequence[int] | None = None) -> Tensor:
    """`x` without gaps, its axes stored in `order` from outermost to innermost. Row-major by default."""
    value = x.raw.on_host() if x.storage.constant and x.size else None
    if value is None or x.nbytes > max(x.storage.nbytes, HOST_LIMIT):
        return writable_copy(x, order)
    # A constant that has not gone to the GPU yet can go there in the right order.
    return constant_from_bytes(
        to_bytes(value.transpose(order or range(x.ndim)), x.dtype), x.dtype, Layout.dense(x.shape, order)
    )


def pack(x: Tensor, order: Sequence[int]) -> Tensor:
    """`x` with its axes stored in `order`.

    A weight is moved once and for all: the tensor itself switches to the new storage, so that the old one is freed
    and later plans find nothing left to do.
    """
    if x.layout.pick(order).contiguous:
        return x
    if not x.storage.constant:
        return copy(x, order)
    key = x.dtype.bits, x.layout, tuple(order)
    if key not in x.storage.repacked:
        x.storage.repacked[key] = copy(x, order).storage
    x.storage, x.layout = x.storage.repacked[key], Layout.dense(x.shape, order)
    return x


def channels_last(rank: int) -> tuple[int, ...]:
    """The order in which axis 1 is innermost."""
    return 0, *range(2, rank), 1
