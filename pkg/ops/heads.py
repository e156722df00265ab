"""Views and small steps that the attention operators share."""

from ..errors import InputError, UnsupportedError, require
from ..kernels.joining import concatenate
from ..tensor import Tensor


def split_heads(x: Tensor, heads: int, name: str) -> Tensor:
    """[batch, token, head * size] as [batch, head, token, size]."""
    fits = x.ndim == 3 and heads > 0 and x.shape[2] % heads == 0
    require(fits, f"{name} of shape {x.shape} cannot be split into {heads} heads")
    return x.reshape((*x.shape[:2], heads, x.shape[2] // heads)).moveaxis(2, 1)


def merge_heads(x: Tensor) -> Tensor:
    batch, heads, tokens, size = x.shape
    return x.moveaxis(1, 2).reshape((batch, tokens, heads * size))


def scale_for(q: Tensor, scale: float | None) -> float:
    """The attribute, or one over the root of the head size where it is absent or zero."""
    return scale or float(max(q.shape[-1], 1) ** -0.5)


def after_past(k: Tensor, v: Tensor, past_key: Tensor | None, past_value: Tensor | None) -> tuple[Tensor, Tensor]:
    if past_key is None and past_value is None:
        return k, v
    if past_key is None or past_value is None:
        raise InputError("past_key and past_value must be given together")
    return concatenate([past_key, k], 2), concatenate([past_value, v], 2)


def refuse(**inputs: Tensor | None) -> None:
    for name, value in inputs.items():
        if value is not None:
            raise UnsupportedError(f"the input {name} is not supported")
