"""Fourier transforms, and the mel filter bank."""

from math import prod

import numpy as np

from ..dtypes import dtype_of, float32, float64
from ..errors import require
from ..kernels.arithmetic import equal, maximum, where
from ..kernels.counting import count_to
from ..kernels.fourier import fft, to_complex, to_pairs
from ..layout import Layout, axis_of
from ..limits import check_host_size
from ..tensor import Tensor, constant, full
from .arguments import scalar
from .registry import operator


def _whole(x: Tensor | None, name: str, default: int = 0) -> int:
    value = default if x is None else scalar(x, name).ints()[0]
    require(value > 0, f"{name} must be positive, not {value}")
    return value


def _widened_signal(x: Tensor) -> Tensor:
    require(x.ndim >= 2 and x.shape[-1] in (1, 2), f"shape {x.shape} must end in 1 for real or 2 for complex samples")
    return x.astype(x.dtype.computed)


def _transform(x: Tensor, n: int, bins: int, inverse: bool = False) -> Tensor:
    """[..., samples, 1 or 2] to [..., bins, 2], in float32 or float64."""
    *batch, samples, parts = x.shape
    real, imaginary = x[..., 0], x[..., 1] if parts == 2 else full((*batch, samples), 0, x.dtype)
    if x.dtype is float64:
        check_host_size(*batch, n, 2)
        z = (np.fft.ifft if inverse else np.fft.fft)(real.value() + 1j * imaginary.value(), n)[..., :bins]
        return constant(np.stack([z.real, z.imag], -1))
    # Swapping the two parts before and after turns the transform into its inverse.
    rows = (to_complex(imaginary, real) if inverse else to_complex(real, imaginary)).reshape((prod(batch), samples))
    y = to_pairs(fft(rows, n, bins).reshape((*batch, bins)))
    return y[..., ::-1] / n if inverse else y


def _real_inverse(x: Tensor, n: int) -> Tensor:
    """The missing bins mirror those given, so each but the first and the middle counts twice in the real part."""
    x = x[..., : n // 2 + 1, :]
    check_host_size(x.shape[-2])
    counts = np.where(2 * np.arange(x.shape[-2]) % n, 2, 1)
    return _transform(x * constant(counts, x.dtype)[:, None], n, n, inverse=True)[..., :1]


@operator()
def DFT(
    input: Tensor, dft_length: Tensor | None = None, axis: Tensor | None = None, *, inverse: int = 0, onesided: int = 0
) -> Tensor:
    """The discrete Fourier transform along an axis, or its inverse, in O(n log n) for any length."""
    along = axis_of(-2 if axis is None else scalar(axis, "axis").ints()[0], input.ndim)
    require(along < input.ndim - 1, "the last axis holds real and imaginary parts, and cannot be transformed")
    x = _widened_signal(input).moveaxis(along, -2)
    to_real = inverse and onesided
    n = _whole(dft_length, "dft_length", 2 * (x.shape[-2] - 1) if to_real else x.shape[-2])
    y = _real_inverse(x, n) if to_real else _transform(x, n, n // 2 + 1 if onesided else n, bool(inverse))
    return y.astype(input.dtype).moveaxis(-2, along)


@operator()
def STFT(
    signal: Tensor,
    frame_step: Tensor,
    window: Tensor | None = None,
    frame_length: Tensor | None = None,
    *,
    onesided: int = 1,
) -> Tensor:
    """The Fourier transforms of overlapping, windowed frames."""
    require(signal.ndim in (2, 3), f"the signal must be [batch, samples, 1 or 2], not of shape {signal.shape}")
    x = signal[..., None] if signal.ndim == 2 else signal
    (batch, samples, parts), strides, offset = x.layout
    step = _whole(frame_step, "frame_step")
    n = _whole(frame_length, "frame_length", samples if window is None else window.size)
    require(n <= samples, f"a frame of {n} is longer than the signal's {samples} samples")
    shape = batch, (samples - n) // step + 1, n, parts
    frames = _widened_signal(x.viewed(Layout(shape, (strides[0], step * strides[1], *strides[1:]), offset)))
    if window is not None:
        require(window.shape == (n,), f"a window of shape {window.shape} does not fit frames of {n}")
        frames *= window.astype(frames.dtype)[:, None]
    return _transform(frames, n, n // 2 + 1 if onesided else n).astype(signal.dtype)


@operator()
def MelWeightMatrix(
    num_mel_bins: Tensor,
    dft_length: Tensor,
    sample_rate: Tensor,
    lower_edge_hertz: Tensor,
    upper_edge_hertz: Tensor,
    *,
    output_datatype: int = 1,
) -> Tensor:
    """[bins, bands]: triangular filters, evenly spaced on the mel scale."""
    bands, n = _whole(num_mel_bins, "num_mel_bins"), _whole(dft_length, "dft_length")
    rate = _whole(sample_rate, "sample_rate")
    low, high = (float(scalar(edge, "an edge").exported().value()) for edge in (lower_edge_hertz, upper_edge_hertz))
    require(0 <= low <= high <= rate / 2, f"the edges {low} and {high} must rise from 0 to at most {rate / 2} Hz")
    # The corners are whole bins, so like any index they are worked out on the host.
    check_host_size(max(bands, n))
    hertz = 700 * np.expm1(np.linspace(np.log1p(low / 700), np.log1p(high / 700), bands + 2, endpoint=False))
    dtype = dtype_of(output_datatype)
    wide = float64 if dtype is float64 else float32
    corners, bins = constant((n + 1) * hertz // rate, wide), count_to(n // 2 + 1).astype(wide)[:, None]
    left, peak, right = corners[:-2], corners[1:-1], corners[2:]
    slope = where(bins < peak, (bins - left) / (peak - left), (right - bins) / (right - peak))
    return where(equal(bins, peak), 1, maximum(slope, 0)).astype(dtype)
