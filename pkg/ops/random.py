"""Random draws. Each run has fresh numbers, and with a `seed` each session has the same series of runs."""

from collections.abc import Sequence

from ..dtypes import bool_, dtype_of, float32, int32, int64
from ..errors import require
from ..kernels import generate
from ..kernels.arithmetic import where
from ..kernels.functions import exp
from ..kernels.random import normal, random_bits, uniform
from ..kernels.reduction import MAX, SUM, reduce
from ..kernels.scanning import scan
from ..tensor import Tensor, constant, full
from .arguments import scalar
from .registry import operator


@operator()
def RandomUniform(
    *, run: Tensor, shape: Sequence[int], dtype: int = 1, low: float = 0, high: float = 1, seed: float | None = None
) -> Tensor:
    """Numbers that are spread evenly from low to high."""
    return (uniform(random_bits(shape, seed, run), dtype_of(dtype)) * (high - low) + low).astype(dtype)


@operator()
def RandomNormal(
    *, run: Tensor, shape: Sequence[int], dtype: int = 1, mean: float = 0, scale: float = 1, seed: float | None = None
) -> Tensor:
    """Numbers from a normal distribution."""
    return (normal(random_bits(shape, seed, run), dtype_of(dtype)) * scale + mean).astype(dtype)


def _float_type(input: Tensor, code: int) -> int:
    dtype = dtype_of(code or input.dtype)
    require(dtype.kind == "float", f"random numbers cannot be {dtype}: set dtype to a float type")
    return dtype.code


@operator()
def RandomUniformLike(
    input: Tensor, *, run: Tensor, dtype: int = 0, low: float = 0, high: float = 1, seed: float | None = None
) -> Tensor:
    """RandomUniform in the input's shape."""
    return RandomUniform(run=run, shape=input.shape, dtype=_float_type(input, dtype), low=low, high=high, seed=seed)


@operator()
def RandomNormalLike(
    input: Tensor, *, run: Tensor, dtype: int = 0, mean: float = 0, scale: float = 1, seed: float | None = None
) -> Tensor:
    """RandomNormal in the input's shape."""
    return RandomNormal(run=run, shape=input.shape, dtype=_float_type(input, dtype), mean=mean, scale=scale, seed=seed)


@operator()
def Bernoulli(input: Tensor, *, run: Tensor, dtype: int = 0, seed: float | None = None) -> Tensor:
    """1 with the input's probability, and otherwise 0."""
    return (uniform(random_bits(input.shape, seed, run), input.dtype) < input).astype(dtype or input.dtype)


@operator()
def Multinomial(
    input: Tensor, *, run: Tensor, dtype: int = 6, sample_size: int = 1, seed: float | None = None
) -> Tensor:
    """Classes drawn for each row of unnormalized log-probabilities."""
    require(input.ndim == 2 and input.shape[1], f"the input must have the shape (batch, classes), not {input.shape}")
    require(dtype_of(dtype) in (int32, int64), f"dtype must be int32 or int64, not {dtype_of(dtype)}")
    weights = exp(input.astype(input.dtype.computed) - reduce(MAX, input, [1], keepdims=True))
    totals = scan(SUM, weights, 1).astype(float32)
    targets = uniform(random_bits((len(input), sample_size), seed, run), float32) * totals[:, -1:]
    return generate("search", targets.shape, int32, reads={"totals": totals, "targets": targets}).astype(dtype)


@operator()
def Dropout(
    data: Tensor,
    ratio: Tensor | None = None,
    training_mode: Tensor | None = None,
    *,
    run: Tensor,
    opset: int,
    seed: int | None = None,
) -> tuple[Tensor, Tensor]:
    """The input itself, at no cost. In training mode, a random share of it is zeroed and the rest is scaled up."""
    if training_mode is None or not scalar(training_mode, "training_mode"):
        return data, full(data.shape, 1, bool_ if opset >= 10 else data.dtype)
    wide = data.dtype.computed
    share = constant(0.5, wide) if ratio is None else scalar(ratio, "ratio").astype(wide)
    require(share.known is None or 0 <= share.known < 1, f"ratio must be in [0, 1), not {share.known}")
    kept = uniform(random_bits(data.shape, seed, run), wide) >= share
    return where(kept, data.astype(wide) * (1 / (1 - share)), 0).astype(data.dtype), kept
