"""A decoder's key-value cache. Keys may be rotated on their way into it."""

from ..layout import ceil_div
from ..tensor import Tensor, empty
from .copying import writable_copy
from .joining import assign
from .launching import launch
from .rotary import Rotation

THREADS = 64


def _with_capacity(past: Tensor, capacity: int) -> Tensor:
    batch, heads, filled, size = past.shape
    if filled == capacity:
        return writable_copy(past)
    cache = empty((batch, heads, capacity, size), past.dtype)
    assign(cache[:, :, :filled], past)
    return cache


def append(
    k: Tensor, v: Tensor, past_k: Tensor, past_v: Tensor, last: Tensor, capacity: int, rotation: Rotation | None
) -> tuple[Tensor, Tensor]:
    """The caches with `capacity` rows, and with `k` and `v` ending at row `last[batch]`, or starting at row 0.

    All are [batch, head, token, size]. Only the GPU reads `last`, so one plan serves every position.
    """
    batch, heads, tokens, size = k.shape
    filled = past_k.shape[2]
    keys, values = _with_capacity(past_k, capacity), _with_capacity(past_v, capacity)
    rows = tokens + capacity - filled
    if rows:
        launch(
            "append",
            groups=ceil_div(batch * heads * rows * ceil_div(size, 4), THREADS),
            threads=THREADS,
            reads={"k": k, "v": v, "last": last, **(rotation.reads if rotation else {})},
            writes={"k_cache": keys, "v_cache": values},
            uniforms={"rows": rows, "filled": filled},
            fault="seqlens_k does not fit the key-value cache or cos_cache",
            interleaved=rotation and rotation.interleaved,
        )
    return keys, values
