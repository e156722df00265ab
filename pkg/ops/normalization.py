"""Normalizations. Their statistics are always float32 or wider, whatever `stash_type` asks."""

from collections.abc import Sequence
from math import prod

import numpy as np

from ..dtypes import dtype_of, int32
from ..errors import InputError, require
from ..kernels.arithmetic import equal, where
from ..kernels.functions import absolute, rsqrt, sigmoid, sqrt
from ..kernels.gathering import take
from ..kernels.pointwise import Formula
from ..kernels.reduction import MAX, SUM, reduce
from ..kernels.rows import Normalized, normalize, normalize_sum
from ..layout import Shape, axes_of, axis_of
from ..tensor import Tensor, full
from .arguments import along_axis, plus
from .reduction import mean
from .registry import MICROSOFT, operator

_squared_distance = Formula(lambda x, y: (x - y) ** 2, floats="({0} - {1}) * ({0} - {1})")
_RELATIVE_POWERS = {
    1: Formula(lambda x, y: np.abs(x / y), floats="abs({0} / {1})"),
    2: Formula(lambda x, y: (x / y) ** 2, floats="({0} / {1}) * ({0} / {1})"),
}


def _affine(y: Tensor, scale: Tensor, bias: Tensor | None = None) -> Tensor:
    return plus(y * scale.astype(y.dtype).broadcast_to(y.shape), bias)


def _channels(x: Tensor) -> int:
    require(x.ndim >= 2, f"the input must have a batch and channels, not the shape {x.shape}")
    return x.shape[1]


def _by_channel(x: Tensor, *vectors: Tensor) -> list[Tensor]:
    """Shaped to broadcast along axis 1 of `x`."""
    for vector in vectors:
        require(vector.shape == (_channels(x),), f"{x.shape[1]} channels do not fit parameters of shape {vector.shape}")
    return [along_axis(vector, 1, x.ndim) for vector in vectors]


def _axes_from(axis: int, x: Tensor) -> range:
    return range(axis_of(axis, x.ndim), x.ndim)


def _mean_and_variance(x: Tensor, axes: Shape) -> tuple[Tensor, Tensor]:
    centre = mean(x, axes)
    squares = reduce(SUM, x, axes, keepdims=True, term=_squared_distance, about=centre)
    return centre, squares / prod(x.shape[axis] for axis in axes)


@operator()
def LayerNormalization(
    X: Tensor,
    Scale: Tensor,
    B: Tensor | None = None,
    *,
    axis: int = -1,
    epsilon: float = 1e-5,
    stash_type: int = 1,
    outputs: int,
) -> tuple[Tensor, Tensor, Tensor]:
    """Zero mean and unit variance over all axes from `axis` on, then a scale and a bias."""
    y, centre, inverse, _ = normalize_sum([X], _axes_from(axis, X), epsilon, moments=outputs > 1)
    stash = dtype_of(stash_type)
    return _affine(y, Scale, B).astype(X.dtype), centre.astype(stash), inverse.astype(stash)


@operator()
def SimplifiedLayerNormalization(
    X: Tensor, scale: Tensor, *, axis: int = -1, epsilon: float = 1e-5, stash_type: int = 1, outputs: int
) -> tuple[Tensor, Tensor]:
    """ONNX Runtime's RMSNormalization, which can also give each row's factor."""
    y, _, inverse, _ = normalize_sum([X], _axes_from(axis, X), epsilon, centred=False, moments=outputs > 1)
    return _affine(y, scale).astype(scale.dtype), inverse.astype(dtype_of(stash_type))


@operator()
def RMSNormalization(X: Tensor, scale: Tensor, *, axis: int = -1, epsilon: float = 1e-5, stash_type: int = 1) -> Tensor:
    """Unit root mean square over all axes from `axis` on, then a scale."""
    return SimplifiedLayerNormalization(X, scale, axis=axis, epsilon=epsilon, outputs=1)[0]


@operator()
def InstanceNormalization(input: Tensor, scale: Tensor, B: Tensor, *, epsilon: float = 1e-5) -> Tensor:
    """Zero mean and unit variance in each channel of each image, then a scale and a bias."""
    parameters = _by_channel(input, scale, B)
    return _affine(normalize(input, range(2, input.ndim), epsilon), *parameters).astype(input.dtype)


def _normalize_groups(addends: Sequence[Tensor], groups: int, epsilon: float, total: bool = False) -> Normalized:
    shape, channels = addends[0].shape, _channels(addends[0])
    require(groups > 0 and channels % groups == 0, f"{channels} channels do not divide into {groups} groups")
    split = [x.broadcast_to(shape).reshape((shape[0], groups, channels // groups, *shape[2:])) for x in addends]
    result = normalize_sum(split, range(2, len(shape) + 1), epsilon, total=total)
    return result._replace(y=result.y.reshape(shape), total=result.total.reshape(shape))


@operator()
def GroupNormalization(
    X: Tensor, scale: Tensor, bias: Tensor, *, num_groups: int, epsilon: float = 1e-5, stash_type: int = 1, opset: int
) -> Tensor:
    """Zero mean and unit variance in each group of channels, then a scale and a bias. Opset 18 has one a group."""
    y = _normalize_groups([X], num_groups, epsilon).y
    if opset < 21:
        y = y.reshape((X.shape[0], num_groups, X.shape[1] // num_groups, *X.shape[2:]))
    return _affine(y, *_by_channel(y, scale, bias)).astype(X.dtype).reshape(X.shape)


@operator(domain=MICROSOFT)
def SkipGroupNorm(
    X: Tensor,
    gamma: Tensor,
    beta: Tensor,
    skip: Tensor | None,
    bias: Tensor | None = None,
    *,
    groups: int,
    activation: int,
    channels_last: int = 1,
    epsilon: float = 1e-5,
    outputs: int,
) -> tuple[Tensor, Tensor]:
    """GroupNorm of X + skip + bias, and that sum."""
    require(X.ndim == 4, f"the input must have rank 4, not the shape {X.shape}")
    require(activation in (0, 1), f"the activation must be 0 for none or 1 for SiLU, not {activation}")
    source = -1 if channels_last else 1
    addends = [x := X.moveaxis(source, 1)]
    if skip is not None:
        addends.append(skip[..., None, None] if skip.ndim == 2 else skip.moveaxis(source, 1))
    if bias is not None:
        addends += _by_channel(x, bias)
    y, _, _, total = _normalize_groups(addends, groups, epsilon, total=outputs > 1)
    y = _affine(y, *_by_channel(x, gamma, beta))
    y = y * sigmoid(y) if activation else y
    return y.astype(X.dtype).moveaxis(1, source), total.moveaxis(1, source)


@operator(domain=MICROSOFT)
def GroupNorm(
    X: Tensor,
    gamma: Tensor,
    beta: Tensor,
    *,
    groups: int,
    activation: int,
    channels_last: int = 1,
    epsilon: float = 1e-5,
) -> Tensor:
    """GroupNormalization in either layout, with an optional SiLU."""
    return SkipGroupNorm(
        X,
        gamma,
        beta,
        None,
        groups=groups,
        activation=activation,
        channels_last=channels_last,
        epsilon=epsilon,
        outputs=1,
    )[0]


def _skip_layer(
    addends: Sequence[Tensor | None], gamma: Tensor, beta: Tensor | None, epsilon: float, centred: bool, outputs: int
) -> tuple[Tensor, ...]:
    present = [x for x in addends if x is not None]
    y, *others = normalize_sum(present, [-1], epsilon, centred, moments=outputs > 1, total=outputs > 3)
    return _affine(y, gamma, beta).astype(present[0].dtype), *others


@operator(domain=MICROSOFT)
def SkipLayerNormalization(
    input: Tensor,
    skip: Tensor,
    gamma: Tensor,
    beta: Tensor | None = None,
    bias: Tensor | None = None,
    *,
    epsilon: float = 1e-12,
    outputs: int,
) -> tuple[Tensor, ...]:
    """LayerNormalization of input + skip + bias over the last axis, and that sum, in one kernel."""
    return _skip_layer([input, skip, bias], gamma, beta, epsilon, centred=True, outputs=outputs)


@operator(domain=MICROSOFT)
def SkipSimplifiedLayerNormalization(
    input: Tensor, skip: Tensor, gamma: Tensor, bias: Tensor | None = None, *, epsilon: float = 1e-12, outputs: int
) -> tuple[Tensor, ...]:
    """RMSNormalization of input + skip + bias over the last axis, and that sum, in one kernel."""
    return _skip_layer([input, skip, bias], gamma, None, epsilon, centred=False, outputs=outputs)


@operator(domain=MICROSOFT)
def EmbedLayerNormalization(
    input_ids: Tensor,
    segment_ids: Tensor | None,
    word_embedding: Tensor,
    position_embedding: Tensor,
    segment_embedding: Tensor | None,
    gamma: Tensor,
    beta: Tensor,
    mask: Tensor | None = None,
    position_ids: Tensor | None = None,
    *,
    epsilon: float = 1e-12,
    mask_index_type: int = 0,
    outputs: int,
) -> tuple[Tensor, Tensor, Tensor]:
    """BERT's embeddings, summed and normalized; the length of each sequence under its mask; and the sum."""
    require(input_ids.ndim == 2, f"input_ids must be [batch, sequence], not of shape {input_ids.shape}")
    batch, length = input_ids.shape
    if position_ids is None:
        require(length <= len(position_embedding), f"{length} tokens exceed the {len(position_embedding)} positions")
    positions = position_embedding[:length] if position_ids is None else take(position_embedding, position_ids, 0)
    addends = [take(word_embedding, input_ids, 0), positions]
    if segment_ids is not None:
        if segment_embedding is None:
            raise InputError("segment_ids need a segment_embedding")
        addends.append(take(segment_embedding, segment_ids, 0))
    y, _, _, total = normalize_sum(addends, [-1], epsilon, total=outputs > 2)
    lengths = full([batch], 0, int32) if mask is None else reduce(SUM, equal(mask, 1).astype(int32), [1])
    return _affine(y, gamma, beta).astype(word_embedding.dtype), lengths, total


@operator()
def BatchNormalization(
    X: Tensor,
    scale: Tensor,
    B: Tensor,
    input_mean: Tensor,
    input_var: Tensor,
    *,
    epsilon: float = 1e-5,
    momentum: float = 0.9,
    training_mode: int = 0,
    spatial: int = 1,
    opset: int,
    outputs: int,
) -> tuple[Tensor, ...]:
    """Normalizes each channel with given statistics, or in training with the batch's, which update the given ones."""
    x = (X[:, None] if X.ndim == 1 else X).astype(X.dtype.computed)
    given = [parameter.astype(x.dtype) for parameter in (scale, B, input_mean, input_var)]
    gain, bias, centre, variance = _by_channel(x, *given) if spatial else given
    if not (training_mode or (opset < 14 and outputs > 1)):
        factor = gain * rsqrt(variance + epsilon)
        return (_affine(x, factor, bias - centre * factor).astype(X.dtype).reshape(X.shape),)
    seen = _mean_and_variance(x, (0, *range(2, x.ndim)) if spatial else (0,))
    y = _affine(x - seen[0], gain * rsqrt(seen[1] + epsilon), bias)
    running = [old * momentum + new * (1 - momentum) for old, new in zip((centre, variance), seen, strict=True)]
    statistics = (it.astype(input_mean.dtype).reshape(input_mean.shape) for it in (*running, *seen))
    return y.astype(X.dtype).reshape(X.shape), *statistics


@operator()
def LpNormalization(input: Tensor, *, axis: int = -1, p: int = 2) -> Tensor:
    """Unit L1 or L2 norm along an axis. Zeros stay zeros."""
    require(p in _RELATIVE_POWERS, f"p must be 1 or 2, not {p}")
    # Powers of the elements relative to the largest neither overflow nor vanish.
    peak = reduce(MAX, input, [axis], keepdims=True, term=absolute)
    unit = where((peak > 0) & (peak < np.inf), peak, 1)
    powers = reduce(SUM, input, [axis], keepdims=True, term=_RELATIVE_POWERS[p], about=unit)
    norm = where(equal(peak, 0), 1, powers if p == 1 else sqrt(powers))
    return (input.astype(unit.dtype) / unit * (1 / norm)).astype(input.dtype)


@operator()
def MeanVarianceNormalization(X: Tensor, *, axes: Sequence[int] = (0, 2, 3), epsilon: float = 1e-9) -> Tensor:
    """(X - mean) / (standard deviation + epsilon) over axes."""
    centre, variance = _mean_and_variance(X, axes_of(axes or range(X.ndim), X.ndim))
    return ((X.astype(centre.dtype) - centre) * (1 / (sqrt(variance) + epsilon))).astype(X.dtype)
