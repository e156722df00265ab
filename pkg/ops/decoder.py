"""GroupQueryAttention: one dispatch appends to the key-value cache, and one attends to it."""

from collections.abc import Sequence
from math import inf

from ..dtypes import float32
from ..errors import InputError, UnsupportedError, require
from ..kernels.arithmetic import maximum, where
from ..kernels.attention import UNBOUNDED, Attending
from ..kernels.caching import append
from ..kernels.rotary import Rotation, rotate
from ..kernels.rows import normalize
from ..tensor import Tensor, full
from .arguments import scalar
from .heads import merge_heads, refuse, scale_for, split_heads
from .registry import MICROSOFT, operator


def _grouped_heads(query: Tensor, key: Tensor | None, value: Tensor | None, heads: int, kv_heads: int) -> list[Tensor]:
    if key is None and value is None:
        packed = split_heads(query, heads + 2 * kv_heads, "the packed query")
        return [packed[:, :heads], packed[:, heads : heads + kv_heads], packed[:, heads + kv_heads :]]
    if key is None or value is None:
        raise InputError("key and value must be given together")
    require(key.shape == value.shape, f"key {key.shape} and value {value.shape} must have one shape")
    return [
        split_heads(query, heads, "query"),
        split_heads(key, kv_heads, "key"),
        split_heads(value, kv_heads, "value"),
    ]


def _normalized(x: Tensor, weight: Tensor | None, epsilon: float) -> Tensor:
    return x if weight is None else (normalize(x, [3], epsilon, centred=False) * weight.astype(float32)).astype(x.dtype)


def _room_for(total: Tensor, rows: int) -> int:
    """The greater of the two. While `rows` suffice, that is the same for every token, and so is the plan."""
    return maximum(scalar(total, "total_sequence_length"), rows).ints()[0]


def _caches(
    k: Tensor, v: Tensor, past: Sequence[Tensor | None], last: Tensor, total: Tensor, rotation: Rotation | None
) -> tuple[Tensor, Tensor]:
    past_k, past_v = (v[:, :, :0] if x is None else x for x in past)
    fits = past_k.shape == past_v.shape and past_k.ndim == 4 and past_k[:, :, :0].shape == k[:, :, :0].shape
    require(fits, f"past_key {past_k.shape} and past_value {past_v.shape} do not fit keys of shape {k.shape}")
    if past_k.dtype is not v.dtype:
        raise UnsupportedError(f"a key-value cache of {past_k.dtype} is not supported beside {v.dtype}")
    capacity = _room_for(total, past_k.shape[2])
    require(capacity >= k.shape[2], f"total_sequence_length is less than the {k.shape[2]} new tokens")
    return append(k, v, past_k, past_v, last, capacity, rotation)


@operator(domain=MICROSOFT)
def GroupQueryAttention(
    query: Tensor,
    key: Tensor | None,
    value: Tensor | None,
    past_key: Tensor | None,
    past_value: Tensor | None,
    seqlens_k: Tensor,
    total_sequence_length: Tensor,
    cos_cache: Tensor | None = None,
    sin_cache: Tensor | None = None,
    position_ids: Tensor | None = None,
    attention_bias: Tensor | None = None,
    head_sink: Tensor | None = None,
    k_scale: Tensor | None = None,
    v_scale: Tensor | None = None,
    q_norm_weight: Tensor | None = None,
    k_norm_weight: Tensor | None = None,
    query_seqlens: Tensor | None = None,
    *,
    num_heads: int,
    kv_num_heads: int,
    scale: float = 0.0,
    softcap: float = 0.0,
    causal: int = 1,
    local_window_size: int = -1,
    do_rotary: int = 0,
    rotary_interleaved: int = 0,
    smooth_softmax: int = 0,
    qk_output: int = 0,
    qk_norm_epsilon: float = 1e-6,
    q_norm_epsilon: float | None = None,
    k_norm_epsilon: float | None = None,
    outputs: int = 1,
) -> tuple[Tensor, ...]:
    """A decoder's attention: grouped heads, rotary embedding, and a key-value cache that grows or has a fixed size."""
    refuse(k_scale=k_scale, v_scale=v_scale, query_seqlens=query_seqlens)
    q, k, v = _grouped_heads(query, key, value, num_heads, kv_num_heads)
    require(seqlens_k.size == len(q), f"seqlens_k must hold {len(q)} values, not shape {seqlens_k.shape}")
    last = seqlens_k.reshape((len(q),))
    q = _normalized(q, q_norm_weight, q_norm_epsilon or qk_norm_epsilon)
    k = _normalized(k, k_norm_weight, k_norm_epsilon or qk_norm_epsilon)
    rotation = None
    if do_rotary:
        if cos_cache is None or sin_cache is None:
            raise InputError("do_rotary needs cos_cache and sin_cache")
        rotation = Rotation(cos_cache, sin_cache, bool(rotary_interleaved))
        rotation.check(q.shape[3])
    if rotation and position_ids is not None:
        q, k = (rotate(x, rotation, position_ids) for x in (q, k))
        rotation = None
    keys, values = _caches(k, v, (past_key, past_value), last, total_sequence_length, rotation)
    if head_sink is None and smooth_softmax == 1:
        head_sink = full((num_heads,), 0, float32)
    seen = keys.shape[2]
    if attention_bias is not None:
        seen = attention_bias.shape[-1]
        require(_room_for(total_sequence_length, seen) == seen, "attention_bias is shorter than total_sequence_length")
    attending = Attending(
        q,
        keys[:, :, :seen],
        values[:, :, :seen],
        scale_for(q, scale),
        attention_bias,
        softcap,
        left=local_window_size - 1 if local_window_size > 0 else UNBOUNDED,
        right=0 if causal else UNBOUNDED,
        lengths=last,
        uncounted=1,
        padded=True,
        sinks=None if head_sink is None else head_sink.broadcast_to((num_heads,)),
        rotation=rotation,
    )
    y = merge_heads(attending.output().astype(query.dtype))
    if outputs <= 3:
        return y, keys, values
    require(qk_output in (1, 2), f"the output output_qk needs qk_output to be 1 or 2, not {qk_output}")
    stages = attending.stages()
    (total,) = total_sequence_length.ints()
    scores = stages.weights if qk_output == 2 else where(stages.masked > -inf, stages.masked, 0)
    return y, keys, values, scores[..., :total].astype(query.dtype)
