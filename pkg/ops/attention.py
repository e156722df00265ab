"""ONNX's attention, and rotary position embedding."""

from math import inf, nan

from ..dtypes import bool_
from ..errors import require
from ..kernels.attention import UNBOUNDED, Attending
from ..kernels.counting import checked_counts
from ..kernels.joining import concatenate
from ..kernels.rotary import Rotation, rotate
from ..layout import broadcast_shapes
from ..tensor import Tensor, full
from .heads import after_past, merge_heads, scale_for, split_heads
from .registry import INTERNAL, MICROSOFT, operator


def _mask_over(mask: Tensor, q: Tensor, keys: int) -> Tensor:
    """A mask that is too short hides the remaining keys."""
    if mask.dtype not in (bool_, q.dtype):
        mask = mask.astype(q.dtype.computed)
    if mask.ndim == 0 or mask.shape[-1] >= keys:
        return mask
    rest = full((*mask.shape[:-1], keys - mask.shape[-1]), False if mask.dtype is bool_ else -inf, mask.dtype)
    return concatenate([mask, rest], -1)


def _reach(window_size: int) -> int:
    require(window_size >= -1, f"a window size must be -1 or more, not {window_size}")
    return UNBOUNDED if window_size == -1 else window_size


@operator(domain=INTERNAL)
def ScaledAttention(
    q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None = None, *, scale: float, unattended: float = nan
) -> Tensor:
    """Softmax(q @ transposed k * scale + mask) @ v, on tensors of rank 4 whose first two axes broadcast."""
    require(q.ndim == k.ndim == v.ndim == 4, f"q {q.shape}, k {k.shape} and v {v.shape} must have rank 4")
    scores = broadcast_shapes((*q.shape[:3], 1), (*k.shape[:2], 1, k.shape[2]), () if mask is None else mask.shape)
    outer = broadcast_shapes(scores[:2], v.shape[:2])
    q = q.broadcast_to((*outer, scores[2], q.shape[3]))
    k, v = (x.broadcast_to((*outer, *x.shape[2:])) for x in (k, v))
    return Attending(q, k, v, scale, mask, unattended=unattended).output().astype(q.dtype)


@operator()
def Attention(
    Q: Tensor,
    K: Tensor,
    V: Tensor,
    attn_mask: Tensor | None = None,
    past_key: Tensor | None = None,
    past_value: Tensor | None = None,
    nonpad_kv_seqlen: Tensor | None = None,
    *,
    is_causal: int = 0,
    q_num_heads: int = 0,
    kv_num_heads: int = 0,
    scale: float | None = None,
    softcap: float = 0.0,
    left_window_size: int = -1,
    right_window_size: int = -1,
    qk_matmul_output_mode: int = 0,
    softmax_precision: int | None = None,
    outputs: int = 1,
) -> tuple[Tensor, ...]:
    """Scaled dot-product attention with grouped heads, masks, windows and a key-value cache."""
    require(Q.ndim == K.ndim == V.ndim, f"Q {Q.shape}, K {K.shape} and V {V.shape} must have one rank")
    require(0 <= qk_matmul_output_mode <= 3, f"qk_matmul_output_mode must be 0 to 3, not {qk_matmul_output_mode}")
    q, k, v = Q, K, V
    if Q.ndim != 4:
        q, k, v = split_heads(Q, q_num_heads, "Q"), split_heads(K, kv_num_heads, "K"), split_heads(V, kv_num_heads, "V")
    if nonpad_kv_seqlen is not None:
        require(past_key is None, "nonpad_kv_seqlen cannot be combined with past_key")
        require(nonpad_kv_seqlen.shape == Q.shape[:1], f"nonpad_kv_seqlen must have the shape {Q.shape[:1]}")
        nonpad_kv_seqlen = checked_counts(nonpad_kv_seqlen, k.shape[2], "nonpad_kv_seqlen")
    keys, values = after_past(k, v, past_key, past_value)
    attending = Attending(
        q,
        keys,
        values,
        scale_for(q, None) if scale is None else scale,
        None if attn_mask is None else _mask_over(attn_mask, q, keys.shape[2]),
        softcap,
        left=_reach(left_window_size),
        right=0 if is_causal else _reach(right_window_size),
        offset=keys.shape[2] - k.shape[2],
        lengths=nonpad_kv_seqlen,
    )
    stages = attending.stages() if outputs > 3 else None
    y = (attending.weighted(stages.weights) if stages else attending.output()).astype(Q.dtype)
    scores = [stages[qk_matmul_output_mode].astype(Q.dtype)] if stages else []
    return y if Q.ndim == 4 else merge_heads(y), keys, values, *scores


def _embed(x: Tensor, heads: int, rotation: Rotation, positions: Tensor | None, consecutive: bool = False) -> Tensor:
    by_head = x if x.ndim == 4 else split_heads(x, heads, "the input")
    y = rotate(by_head, rotation, positions, consecutive=consecutive).astype(x.dtype)
    return y if x.ndim == 4 else merge_heads(y)


@operator()
def RotaryEmbedding(
    X: Tensor,
    cos_cache: Tensor,
    sin_cache: Tensor,
    position_ids: Tensor | None = None,
    *,
    interleaved: int = 0,
    num_heads: int = 0,
    rotary_embedding_dim: int = 0,
) -> Tensor:
    """Rotate pairs of each head's elements by angles that depend on the token's position."""
    require(X.ndim in (3, 4), f"X must have rank 3 or 4, not shape {X.shape}")
    batch, _, tokens, size = X.shape if X.ndim == 4 else split_heads(X, num_heads, "X").shape
    pairs = (rotary_embedding_dim or size) // 2
    require(cos_cache.shape[-1:] == (pairs,), f"cos_cache must hold {pairs} angles a position, not {cos_cache.shape}")
    if position_ids is None:
        cos_cache, sin_cache = (
            table.broadcast_to((batch, tokens, pairs)).reshape((batch * tokens, pairs))
            for table in (cos_cache, sin_cache)
        )
    return _embed(X, num_heads, Rotation(cos_cache, sin_cache, bool(interleaved)), position_ids)


@operator("RotaryEmbedding", domain=MICROSOFT)
def MicrosoftRotaryEmbedding(
    input: Tensor,
    position_ids: Tensor,
    cos_cache: Tensor,
    sin_cache: Tensor,
    *,
    interleaved: int = 0,
    num_heads: int = 0,
    rotary_embedding_dim: int = 0,
    scale: float = 1.0,
) -> Tensor:
    """Rotary position embedding. A single position is that of the first token, and `scale` has no effect."""
    require(input.ndim in (3, 4), f"the input must have rank 3 or 4, not shape {input.shape}")
    require(cos_cache.ndim == 2 and cos_cache.size, f"cos_cache must be a matrix, not of shape {cos_cache.shape}")
    require(num_heads or not rotary_embedding_dim, "rotary_embedding_dim needs num_heads")
    require(rotary_embedding_dim <= 2 * cos_cache.shape[1], f"cos_cache {cos_cache.shape} has too few angles")
    pairs = rotary_embedding_dim // 2 or cos_cache.shape[1]
    rotation = Rotation(cos_cache[:, :pairs], sin_cache[..., :pairs], bool(interleaved))
    consecutive = position_ids.ndim < 2 and position_ids.size == 1
    return _embed(input, num_heads or input.shape[-1] // (2 * pairs), rotation, position_ids, consecutive)
