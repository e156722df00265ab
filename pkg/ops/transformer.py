"""The attention operators that ONNX Runtime's optimizers and model builder write."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

from ..dtypes import float32
from ..errors import UnsupportedError, require
from ..kernels.arithmetic import where
from ..kernels.attention import UNBOUNDED, Attending
from ..kernels.counting import count_to
from ..kernels.joining import concatenate
from ..kernels.product import matmul
from ..tensor import Tensor, constant
from .arguments import per_channel, plus, scalar
from .heads import after_past, merge_heads, refuse, scale_for, split_heads
from .registry import MICROSOFT, operator


def _cut(x: Tensor, sizes: Sequence[int], name: str) -> list[Tensor]:
    require(x.shape[-1:] == (sum(sizes),), f"{name} of shape {x.shape} cannot be cut into sizes {list(sizes)}")
    return [x[..., start:end] for start, end in pairwise(accumulate(sizes, initial=0))]


def _visible(mask: Tensor, batch: int, queries: int, keys: int) -> Tensor:
    """Any of ONNX Runtime's padding masks as booleans that broadcast to [batch, head, query, key]."""
    if mask.shape in ((batch,), (2 * batch,), (3 * batch + 2,)):  # ends, and in the second form starts as well
        key, bounds = count_to(keys), mask[:, None, None, None]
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


def _self_attention(
    qkv: Tensor,
    padding: Tensor | None,
    past: Tensor | None,
    bias: Tensor | None,
    outputs: int,
    *,
    num_heads: int,
    qkv_hidden_sizes: Sequence[int] = (),
    do_rotary: int = 0,
    rotary_embedding_dim: int = 0,
    past_present_share_buffer: int = 0,
    **attributes: Any,
) -> tuple[Tensor, ...]:
    if do_rotary or past_present_share_buffer:
        raise UnsupportedError("do_rotary and past_present_share_buffer are not supported")
    sizes = qkv_hidden_sizes or [qkv.shape[-1] // 3] * 3
    require(len(sizes) == 3, f"qkv_hidden_sizes must hold 3 sizes, not {len(sizes)}")
    require(past is None or (past.ndim == 5 and len(past) == 2), "past must be [2, batch, head, token, size]")
    q, k, v = (split_heads(part, num_heads, "the projection") for part in _cut(qkv, sizes, "the projection"))
    attending = _attending(q, k, v, (None, None) if past is None else list(past), padding, bias, **attributes)
    present = [concatenate([attending.k[None], attending.v[None]], 0)] if outputs > 1 else []
    return merge_heads(attending.output().astype(qkv.dtype)), *present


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
    outputs: int = 1,
    **attributes: Any,
) -> tuple[Tensor, ...]:
    """Self-attention together with its projection to queries, keys and values."""
    qkv = plus(matmul(input, weights), bias).astype(input.dtype)
    return _self_attention(qkv, mask_index, past, attention_bias, outputs, **attributes)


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
    outputs: int = 1,
    **attributes: Any,
) -> tuple[Tensor, ...]:
    """Self-attention whose projection is a product of 8-bit integers."""
    columns = weight.shape[-1]
    input_zero = None if input_zero_point is None else scalar(input_zero_point, "input_zero_point")
    weight_zero = None if weight_zero_point is None else per_channel(weight_zero_point, columns, "weight_zero_point")
    input_scale, weight_scale = scalar(input_scale, "input_scale"), per_channel(weight_scale, columns, "weight_scale")
    factor = input_scale.astype(float32) * weight_scale.astype(float32)
    qkv = plus(matmul(input, weight, input_zero, weight_zero).astype(float32) * factor, bias)
    return _self_attention(qkv.astype(bias.dtype), mask_index, past, None, outputs, **attributes)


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
    outputs: int = 1,
    **attributes: Any,
) -> tuple[Tensor, ...]:
    """Self- or cross-attention on projected inputs, which may be packed together."""
    refuse(past_sequence_length=past_sequence_length, cache_indirection=cache_indirection)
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
    attending = _attending(q, k, v, past, key_padding_mask, attention_bias, **attributes)
    scores = [attending.stages().masked.astype(query.dtype)] if outputs > 3 else []
    return merge_heads(attending.output().astype(query.dtype)), attending.k, attending.v, *scores
