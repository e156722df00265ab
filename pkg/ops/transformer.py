"""The attention operators that ONNX Runtime's optimizers and model builder write."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from ..dtypes import float32, int32
from ..errors import InputError, UnsupportedError, require
from ..kernels.arithmetic import maximum, where
from ..kernels.attention import UNBOUNDED, Attending
from ..kernels.joining import concatenate
from ..kernels.product import matmul
from ..kernels.rotary import Rotation, append, rotate
from ..kernels.rows import normalize
from ..tensor import Tensor, constant, full
from .arguments import per_channel, scalar
from .heads import after_past, merge_heads, scale_for, split_heads
from .registry import MICROSOFT, operator


def _refuse(**inputs: Tensor | None) -> None:
    for name, value in inputs.items():
        if value is not None:
            raise UnsupportedError(f"the input {name} is not supported")


def _cut(x: Tensor, sizes: Sequence[int], name: str) -> list[Tensor]:
    require(x.shape[-1:] == (sum(sizes),), f"{name} of shape {x.shape} cannot be cut into sizes {list(sizes)}")
    return [x[..., start:end] for start, end in pairwise(accumulate(sizes, initial=0))]


def _visible(mask: Tensor, batch: int, queries: int, keys: int) -> Tensor:
    """Any of ONNX Runtime's padding masks as booleans that broadcast to [batch, head, query, key]."""
    if mask.shape in ((batch,), (2 * batch,), (3 * batch + 2,)):  # ends, and in the second form starts as well
        key, bounds = constant(np.arange(keys), int32), mask[:, None, None, None]
        before_end = key < bounds[:batch]
        return before_end & (key >= bounds[batch:]) if len(mask) == 2 * batch else before_end
    if mask.ndim == 4:
        return mask[:, :, keys - queries : keys, :keys] > 0
    require(mask.ndim in (2, 3), f"a mask of shape {mask.shape} does not fit {batch} sequences of {keys} keys")
    return (mask[:, None, None] if mask.ndim == 2 else mask[:, None]) > 0


def _attending(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    past: Sequence[Tensor | None],
    padding: Tensor | None,
    bias: Tensor | None,
    *,
    scale: float = 0.0,
    unidirectional: int = 0,
    mask_filter_value: float = -10000.0,
) -> Attending:
    keys, values = after_past(k, v, past[0], past[1])
    if padding is not None:
        visible = _visible(padding, q.shape[0], q.shape[2], keys.shape[2])
        penalty = where(visible, 0, constant(mask_filter_value, float32))
        bias = penalty if bias is None else penalty + bias.astype(float32)
    right = 0 if unidirectional and q.shape[2] > 1 else UNBOUNDED
    return Attending(q, keys, values, scale_for(q, scale), bias, right=right, offset=keys.shape[2] - k.shape[2])


def _heads_of(qkv: Tensor, heads: int, sizes: Sequence[int] | None = None) -> list[Tensor]:
    parts = _cut(qkv, sizes or [qkv.shape[-1] // 3] * 3, "the projection")
    require(len(parts) == 3, f"qkv_hidden_sizes must hold 3 sizes, not {len(parts)}")
    return [split_heads(part, heads, "the projection") for part in parts]


def _halves(past: Tensor | None) -> Sequence[Tensor | None]:
    require(
        past is None or (past.ndim == 5 and len(past) == 2), "past must have the shape [2, batch, head, token, size]"
    )
    return (None, None) if past is None else list(past)


def _with_present(attending: Attending, like: Tensor, outputs: int) -> tuple[Tensor, ...]:
    present = [concatenate([attending.k[None], attending.v[None]], 0)] if outputs > 1 else []
    return merge_heads(attending.output().astype(like.dtype)), *present


@operator(domain=MICROSOFT)
def Attention(
    input: Tensor,
    weights: Tensor,
    bias: Tensor | None = None,
    mask_index: Tensor | None = None,
    past: Tensor | None = None,
    attention_bias: Tensor | None = None,
    past_sequence_length: Tensor | None = None,
    *,
    num_heads: int,
    qkv_hidden_sizes: list[int] | None = None,
    scale: float = 0.0,
    unidirectional: int = 0,
    mask_filter_value: float = -10000.0,
    do_rotary: int = 0,
    past_present_share_buffer: int = 0,
    outputs: int = 1,
) -> tuple[Tensor, ...]:
    """Self-attention together with its projection to queries, keys and values."""
    if do_rotary or past_present_share_buffer:
        raise UnsupportedError("do_rotary and past_present_share_buffer are not supported")
    require(
        input.ndim == 3 and weights.ndim == 2, f"the input {input.shape} and weights {weights.shape} need ranks 3 and 2"
    )
    qkv = matmul(input, weights)
    qkv = qkv if bias is None else qkv + bias.astype(qkv.dtype).broadcast_to(qkv.shape)
    q, k, v = _heads_of(qkv.astype(input.dtype), num_heads, qkv_hidden_sizes)
    attending = _attending(
        q,
        k,
        v,
        _halves(past),
        mask_index,
        attention_bias,
        scale=scale,
        unidirectional=unidirectional,
        mask_filter_value=mask_filter_value,
    )
    return _with_present(attending, input, outputs)


@operator(domain=MICROSOFT)
def QAttention(
    input: Tensor,
    weight: Tensor,
    bias: Tensor,
    input_scale: Tensor,
    weight_scale: Tensor,
    mask_index: Tensor | None = None,
    input_zero_point: Tensor | None = None,
    weight_zero_point: Tensor | None = None,
    past: Tensor | None = None,
    *,
    num_heads: int,
    scale: float = 0.0,
    unidirectional: int = 0,
    mask_filter_value: float = -10000.0,
    do_rotary: int = 0,
    past_present_share_buffer: int = 0,
    outputs: int = 1,
) -> tuple[Tensor, ...]:
    """Self-attention whose projection is a product of 8-bit integers."""
    if do_rotary or past_present_share_buffer:
        raise UnsupportedError("do_rotary and past_present_share_buffer are not supported")
    require(
        input.ndim == 3 and weight.ndim == 2, f"the input {input.shape} and weight {weight.shape} need ranks 3 and 2"
    )
    columns = weight.shape[1]
    input_zero = None if input_zero_point is None else scalar(input_zero_point, "input_zero_point")
    weight_zero = None if weight_zero_point is None else per_channel(weight_zero_point, columns, "weight_zero_point")
    sums = matmul(input, weight, input_zero, weight_zero).astype(float32)
    factor = scalar(input_scale, "input_scale").astype(float32) * per_channel(
        weight_scale, columns, "weight_scale"
    ).astype(float32)
    q, k, v = _heads_of((sums * factor + bias.astype(float32).broadcast_to(sums.shape)).astype(bias.dtype), num_heads)
    attending = _attending(
        q,
        k,
        v,
        _halves(past),
        mask_index,
        None,
        scale=scale,
        unidirectional=unidirectional,
        mask_filter_value=mask_filter_value,
    )
    return _with_present(attending, bias, outputs)


def _unpacked(query: Tensor, key: Tensor | None, value: Tensor | None, heads: int) -> list[Tensor]:
    """Queries, keys and values by head, out of the forms that MultiHeadAttention takes."""
    given = [x for x in (query, key, value) if x is not None]
    parts: list[Tensor] = []
    for x, name in zip(given, ("query", "key", "value"), strict=False):
        if x.ndim == 5:
            parts.extend(x.transpose((3, 0, 2, 1, 4)))
        else:
            parts.append(x if x.ndim == 4 else split_heads(x, heads, name))
    require(len(parts) == 3, f"inputs of shapes {[x.shape for x in given]} do not hold a query, a key and a value")
    return parts


@operator(domain=MICROSOFT)
def MultiHeadAttention(
    query: Tensor,
    key: Tensor | None = None,
    value: Tensor | None = None,
    bias: Tensor | None = None,
    key_padding_mask: Tensor | None = None,
    attention_bias: Tensor | None = None,
    past_key: Tensor | None = None,
    past_value: Tensor | None = None,
    past_sequence_length: Tensor | None = None,
    cache_indirection: Tensor | None = None,
    *,
    num_heads: int,
    scale: float = 0.0,
    unidirectional: int = 0,
    mask_filter_value: float = -10000.0,
    outputs: int = 1,
) -> tuple[Tensor, ...]:
    """Self- or cross-attention on projected inputs, which may be packed together."""
    _refuse(past_sequence_length=past_sequence_length, cache_indirection=cache_indirection)
    parts = _unpacked(query, key, value, num_heads)
    if bias is not None:
        biases = _cut(bias, [num_heads * x.shape[3] for x in parts], "the bias")
        cached = key is not None and key.ndim == 4  # such keys and values have their bias already
        for at in range(1 if cached else 3):
            parts[at] += biases[at].reshape((num_heads, 1, -1))
    q, k, v = parts
    past = past_key, past_value
    if outputs == 1:  # ONNX Runtime sees the past only through the present outputs
        past, attention_bias = (None, None), None if attention_bias is None else attention_bias[..., : k.shape[2]]
    attending = _attending(
        q,
        k,
        v,
        past,
        key_padding_mask,
        attention_bias,
        scale=scale,
        unidirectional=unidirectional,
        mask_filter_value=mask_filter_value,
    )
    scores = [attending.stages().masked.astype(query.dtype)] if outputs > 3 else []
    return merge_heads(attending.output().astype(query.dtype)), attending.k, attending.v, *scores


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
    _refuse(k_scale=k_scale, v_scale=v_scale, query_seqlens=query_seqlens)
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
    scores = stages.weights if qk_output == 2 else where(stages.masked > -np.inf, stages.masked, 0)
    return y, keys, values, scores[..., :total].astype(query.dtype)
