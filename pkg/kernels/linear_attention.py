"""Attention whose memory is one matrix for each head, updated token by token."""

from ..dtypes import float32
from ..layout import ceil_div
from ..tensor import Tensor, empty
from .joining import concatenate
from .launching import launch
from .loops import MAX_LOOPS

THREADS = 32


def linear_attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    state: Tensor,
    decay: Tensor | None,
    beta: Tensor | None,
    *,
    scale: float,
    every_state: bool,
) -> tuple[Tensor, Tensor, Tensor]:
    """The answers, the last state, and with `every_state` the state after each token, [batch, token, ...].

    A state is [batch, head, key size, value size], and the other tensors are [batch, head, token, size]. The factors
    `decay` and `beta` broadcast to the keys of each head of the state.
    """
    batch, heads, tokens, size = v.shape
    readers, tiles = q.shape[1] // k.shape[1], ceil_div(size, THREADS)
    decay, beta = (None if x is None else x.broadcast_to((batch, heads, tokens, k.shape[3])) for x in (decay, beta))
    answers = empty((batch, heads * readers, tokens, size), q.dtype, (0, 2, 1, 3))
    history = [empty((batch, 0, *state.shape[1:]), float32)]
    together = MAX_LOOPS // (readers + 2)
    for first in range(0, tokens, together):
        end = min(first + together, tokens)
        states = empty((batch, end - first if every_state else 1, *state.shape[1:]), float32)
        launch(
            "linear_attention",
            groups=batch * heads * tiles,
            threads=THREADS,
            reads={"q": q, "k": k, "v": v, "before": state.moveaxis(2, 3), "decay": decay, "beta": beta},
            writes={"answers": answers, "states": states},
            uniforms={"first": first, "end": end, "tiles": tiles, "scale": float(scale)},
            work=(end - first) * state.size * (readers + 2),
            every_state=every_state,
        )
        state = states[:, -1]
        history += [states] if every_state else []
    return answers, state, concatenate(history, 1)
