"""Activation functions. A row of the table is an operator, and a name that fused and recurrent operators can give."""

import inspect
from collections.abc import Callable, Sequence
from math import floor
from typing import Any

from ..dtypes import float32, int64
from ..errors import UnsupportedError, require
from ..kernels.arithmetic import clip, maximum, where
from ..kernels.functions import absolute, expm1, gelu, sigmoid, softplus, tanh, tanh_gelu
from ..layout import ceil_div
from ..tensor import Tensor
from .arguments import scalar
from .registry import MICROSOFT, operator

Activation = Callable[..., Tensor]

_by_name: dict[str, Activation] = {}


def activation(name: str, formula: Activation, doc: str, domain: str | None = "") -> None:
    """Register `formula`, which gets its input widened, and the attributes. Without a domain it is no operator."""

    def apply(X: Tensor, **attributes: Any) -> Tensor:
        return formula(_widened(X), **attributes).astype(X.dtype)

    apply.__name__, apply.__doc__ = name, doc
    _by_name[name.lower()] = formula
    if domain is not None:
        operator(domain=domain)(apply)


def _widened(x: Tensor) -> Tensor:
    return x.astype(x.dtype.computed)


def _leaky(x: Tensor, below_zero: Tensor) -> Tensor:
    return where(x < 0, below_zero, x)


def _gelu(x: Tensor, approximate: str = "none") -> Tensor:
    require(approximate in ("none", "tanh"), f"approximate must be 'none' or 'tanh', not {approximate!r}")
    return gelu(x) if approximate == "none" else tanh_gelu(x)


def _swish(x: Tensor, alpha: float = 1.0) -> Tensor:
    return x * sigmoid(x if alpha == 1 else x * alpha)


def _selu(x: Tensor, alpha: float = 1.6732632, gamma: float = 1.050701) -> Tensor:
    return _leaky(x, expm1(x) * alpha) * gamma


def _hard_sigmoid(x: Tensor, alpha: float = 0.2, beta: float = 0.5) -> Tensor:
    return clip(x * alpha + beta, 0, 1)


def _shrink(x: Tensor, lambd: float = 0.5, bias: float = 0.0) -> Tensor:
    real = x if x.dtype.kind == "float" else x.astype(float32)

    def moved(by: float) -> Tensor:
        if real is x:
            return x + by
        below = x.astype(int64) + floor(by)  # integers keep all their bits, and round toward zero
        return (where(real < -by, below + 1, below) if by % 1 else below).astype(x.dtype)

    return where(real < -lambd, moved(bias), where(real > lambd, moved(-bias), 0))


activation("Relu", lambda x: maximum(x, 0), "max(x, 0).")
activation("LeakyRelu", lambda x, alpha=0.01: _leaky(x, x * alpha), "x, or alpha * x below zero.")
activation("ThresholdedRelu", lambda x, alpha=1.0: where(x > alpha, x, 0), "x above alpha, and otherwise 0.")
activation("Elu", lambda x, alpha=1.0: _leaky(x, expm1(x) * alpha), "x, or alpha * (exp(x) - 1) below zero.")
activation("Celu", lambda x, alpha=1.0: _leaky(x, expm1(x / alpha) * alpha), "Elu with a continuous slope.")
activation("Selu", _selu, "gamma * Elu(x).")
activation("Sigmoid", sigmoid, "1 / (1 + exp(-x)).")
activation("Tanh", tanh, "The hyperbolic tangent.")
activation("HardSigmoid", _hard_sigmoid, "alpha * x + beta, held within [0, 1].")
activation("HardSwish", lambda x: x * _hard_sigmoid(x, 1 / 6), "x * HardSigmoid(x), with a slope of 1/6.")
activation("Softplus", softplus, "log(1 + exp(x)), without overflow.")
activation("Softsign", lambda x: x / (absolute(x) + 1), "x / (1 + |x|).")
activation("Mish", lambda x: x * tanh(softplus(x)), "x * tanh(Softplus(x)).")
activation("Swish", _swish, "x * Sigmoid(alpha * x).")
activation("Shrink", _shrink, "0 within lambd of zero, and otherwise x moved toward zero by bias.")
activation("Gelu", _gelu, "x times the standard normal distribution function, or its tanh approximation.")
activation("Gelu", _gelu, "x times the standard normal distribution function.", MICROSOFT)
activation("QuickGelu", lambda x, alpha=1.702: _swish(x, alpha), "x * Sigmoid(alpha * x).", MICROSOFT)
activation("FastGelu", tanh_gelu, "The tanh approximation of Gelu.", None)
activation("Clip", lambda x, low=None, high=None: clip(x, low, high), "x held within bounds.", None)
activation("Affine", lambda x, alpha=1.0, beta=0.0: x * alpha + beta, "alpha * x + beta.", None)
activation("ScaledTanh", lambda x, alpha=1.0, beta=1.0: tanh(x * beta) * alpha, "alpha * tanh(beta * x).", None)
activation("ParametricSoftplus", lambda x, alpha=1.0, beta=1.0: softplus(x * beta) * alpha, "Scaled Softplus.", None)


def _named(name: str) -> Activation:
    if name.lower() not in _by_name:
        raise UnsupportedError(f"the activation {name!r} is not supported")
    return _by_name[name.lower()]


def parameter_count(name: str) -> int:
    """How many numbers an activation takes: none, alpha, or alpha and beta."""
    parameters = inspect.signature(_named(name)).parameters.values()
    return sum(parameter.default is None or isinstance(parameter.default, float) for parameter in parameters)


def activate(x: Tensor, name: str, parameters: Sequence[float] = ()) -> Tensor:
    """The activation that a fused or recurrent operator names, or none for "".

    Missing parameters take their defaults, and those that the activation has no use for are ignored.
    """
    return _named(name)(_widened(x), *parameters[: parameter_count(name)]).astype(x.dtype) if name else x


@operator()
def Clip(input: Tensor, min: Tensor | None = None, max: Tensor | None = None) -> Tensor:
    """The input held within two bounds. Where they cross, `max` wins."""
    low, high = (None if bound is None else scalar(bound, "a bound").astype(input.dtype) for bound in (min, max))
    return clip(input, low, high)


@operator()
def PRelu(X: Tensor, slope: Tensor) -> Tensor:
    """x, or slope * x below zero."""
    return _leaky(X, X * slope.broadcast_to(X.shape))


def _gated(gate: Tensor, value: Tensor, formula: Activation, parameter: float | str) -> Tensor:
    require(gate.shape == value.shape, f"the gate {gate.shape} and the value {value.shape} must have one shape")
    return (formula(_widened(gate), parameter) * value).astype(gate.dtype)


@operator()
def GeGLU(A: Tensor, B: Tensor, *, approximate: str = "none") -> Tensor:
    """Gelu(A) * B."""
    return _gated(A, B, _gelu, approximate)


@operator()
def SwiGLU(A: Tensor, B: Tensor, *, alpha: float = 1.0) -> Tensor:
    """Swish(A) * B."""
    return _gated(A, B, _swish, alpha)


def _biased(x: Tensor, bias: Tensor | None) -> Tensor:
    """Widened, and with a bias for each index of the last axis."""
    if bias is None:
        return _widened(x)
    require(bias.shape == x.shape[-1:], f"the bias must have the shape {x.shape[-1:]}, not {bias.shape}")
    return _widened(x) + bias


@operator(domain=MICROSOFT)
def BiasAdd(X: Tensor, bias: Tensor, skip: Tensor) -> Tensor:
    """X + bias + skip."""
    require(skip.shape == X.shape, f"skip must have the input's shape, {X.shape}, not {skip.shape}")
    return (_biased(X, bias) + skip).astype(X.dtype)


@operator(domain=MICROSOFT)
def BiasGelu(A: Tensor, B: Tensor) -> Tensor:
    """Gelu(A + B)."""
    return gelu(_biased(A, B)).astype(A.dtype)


@operator(domain=MICROSOFT)
def FastGelu(X: Tensor, bias: Tensor | None = None) -> Tensor:
    """The tanh approximation of Gelu(X + bias). A bias of another length than a row repeats across the rows."""
    if bias is None or bias.shape == X.shape[-1:]:
        return tanh_gelu(_biased(X, bias)).astype(X.dtype)
    require(bias.ndim == 1 and bias.size, f"the bias must be a vector, not of shape {bias.shape}")
    repeated = bias.broadcast_to((ceil_div(X.size, bias.size), bias.size)).reshape((-1,))[: X.size]
    return FastGelu(X.reshape((X.size,)), repeated).reshape(X.shape)


@operator(domain=MICROSOFT)
def BiasSplitGelu(X: Tensor, bias: Tensor) -> Tensor:
    """The first half of the last axis of X + bias, times Gelu of its second half."""
    require(X.ndim and X.shape[-1] % 2 == 0, f"the last axis of {X.shape} cannot be halved")
    require(bias.shape == X.shape[-1:], f"the bias must have the shape {X.shape[-1:]}, not {bias.shape}")
    half = X.shape[-1] // 2
    return (_biased(X[..., :half], bias[:half]) * gelu(_biased(X[..., half:], bias[half:]))).astype(X.dtype)
