"""Activation functions."""

from collections.abc import Sequence

from ..errors import UnsupportedError
from ..kernels.arithmetic import clip, maximum
from ..tensor import Tensor
from .arguments import scalar
from .registry import operator


@operator()
def Relu(X: Tensor) -> Tensor:
    return maximum(X, 0)


@operator()
def Clip(input: Tensor, min: Tensor | None = None, max: Tensor | None = None) -> Tensor:
    low, high = (None if bound is None else scalar(bound, "a bound").astype(input.dtype) for bound in (min, max))
    return clip(input, low, high)


def activate(x: Tensor, name: str, parameters: Sequence[float]) -> Tensor:
    """The activation that a fused or recurrent operator names in its attributes."""
    match name:
        case "":
            return x
        case "Relu":
            return Relu(x)
        case "Clip":
            return clip(x, *parameters)
    raise UnsupportedError(f"the activation {name!r} is not supported")
