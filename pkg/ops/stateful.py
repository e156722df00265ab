"""Layers that replace a key-value cache with a state of fixed size."""

from ..dtypes import float32
from ..errors import require
from ..kernels.functions import exp
from ..kernels.joining import concatenate
from ..kernels.linear_attention import linear_attention
from ..tensor import Tensor, full
from .activation import activate
from .convolution import Conv
from .heads import merge_heads, scale_for, split_heads
from .registry import operator


def _by_head(factor: Tensor, heads: int, like: Tensor, name: str) -> Tensor:
    require(factor.shape[:-1] == like.shape[:2], f"{name} of shape {factor.shape} does not fit the query {like.shape}")
    return split_heads(factor, 1 if factor.shape[2] == 1 else heads, name)


@operator()
def LinearAttention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    past_state: Tensor | None = None,
    decay: Tensor | None = None,
    beta: Tensor | None = None,
    *,
    q_num_heads: int,
    kv_num_heads: int,
    v_num_heads: int = 0,
    update_rule: str = "gated_delta",
    scale: float = 0.0,
    chunk_size: int = 64,
    outputs: int = 1,
) -> tuple[Tensor, ...]:
    """Recurrent attention on one state matrix for each head, with optional decay and the delta rule."""
    require(update_rule in ("linear", "gated", "delta", "gated_delta"), f"there is no update_rule {update_rule!r}")
    for name, given, word in (("decay", decay, "gated"), ("beta", beta, "delta")):
        needed = word in update_rule
        require(needed == (given is not None), f"the rule {update_rule!r} {'needs' if needed else 'takes no'} {name}")
    heads = v_num_heads or kv_num_heads
    q, k = split_heads(query, q_num_heads, "query"), split_heads(key, kv_num_heads, "key")
    v = split_heads(value, heads, "value")
    shared = q_num_heads % kv_num_heads == heads % kv_num_heads == 0
    shared &= not v_num_heads or q_num_heads == kv_num_heads
    require(shared, f"{q_num_heads} query heads and {heads} value heads cannot share {kv_num_heads} key heads")
    fits = query.shape[:2] == key.shape[:2] == value.shape[:2] and q.shape[3] == k.shape[3] > 0
    require(fits, f"the query {query.shape}, key {key.shape} and value {value.shape} do not fit together")
    shape = len(q), heads, k.shape[3], v.shape[3]
    state = full(shape, 0, query.dtype) if past_state is None else past_state
    require(state.shape == shape, f"past_state must have the shape {shape}, not {state.shape}")
    y, *states = linear_attention(
        q,
        k,
        v,
        state,
        None if decay is None else _by_head(exp(decay.astype(float32)), heads, query, "decay"),
        None if beta is None else _by_head(beta, heads, query, "beta"),
        scale=scale_for(q, scale),
        every_state=outputs > 2,
    )
    return merge_heads(y), *(it.astype(state.dtype) for it in states)


@operator()
def CausalConvWithState(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    past_state: Tensor | None = None,
    *,
    activation: str = "none",
    dilation: int = 1,
) -> tuple[Tensor, Tensor]:
    """A causal depthwise convolution along one axis, which hands its last inputs on to the next call."""
    require(
        activation in ("none", "silu", "swish"), f"activation must be 'none', 'silu' or 'swish', not {activation!r}"
    )
    fits = input.ndim == weight.ndim == 3 and weight.shape[:2] == (input.shape[1], 1) and weight.shape[2] > 0
    require(fits, f"the weight {weight.shape} must be [channels, 1, taps] for an input of shape {input.shape}")
    require(dilation >= 1, f"dilation must be 1 or more, not {dilation}")
    batch, channels, length = input.shape
    history = (weight.shape[2] - 1) * dilation
    past = full((batch, channels, history), 0, input.dtype) if past_state is None else past_state
    require(past.shape == (batch, channels, history), f"past_state must hold {history} samples, not shape {past.shape}")
    if not input.size:
        return input, past
    samples = concatenate([past, input], 2)
    y = Conv(samples, weight, bias, group=channels, dilations=[dilation if history else 1])
    return activate(y, "" if activation == "none" else "Swish"), samples[:, :, length:]
