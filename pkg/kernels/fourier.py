"""The fast Fourier transform, for any length. Here a complex float32 is one uint64 element."""

import numpy as np

from ..dtypes import Array, float32, uint64
from ..layout import Layout
from ..limits import check_host_size
from ..tensor import Tensor, constant
from .launching import generate
from .pointwise import pointwise

RADIX = 8  # small factors are joined up to this, to save passes
MAX_PRIME = 127  # a larger factor costs more than Bluestein's three transforms


def to_complex(real: Tensor, imaginary: Tensor) -> Tensor:
    return pointwise("complex_bits(vec2({0}, {1}))", real, imaginary, dtype=uint64, order=range(real.ndim))


def to_pairs(z: Tensor) -> Tensor:
    """A float32 view with a last axis for the real and the imaginary part."""
    shape, strides, offset = z.layout
    return Tensor.of(z.storage, float32, Layout((*shape, 2), (*(2 * it for it in strides), 1), 2 * offset))


def _table(values: Array) -> Tensor:
    return constant(values.astype(np.complex64).view(np.uint64))


def _times(a: Tensor, b: Tensor) -> Tensor:
    return pointwise("complex_bits(complex_product(complex_from({0}), complex_from({1})))", a, b)


def _conjugate(z: Tensor) -> Tensor:
    return pointwise("{0} ^ vec2u(0u, SIGN_BIT)", z)


def _roots(steps: Array, n: int) -> Array:
    """exp(-2 pi i steps / n). Rounding makes the quarter turns exact, so that real spectra stay real."""
    return np.asarray(np.exp(-2j * np.pi * (steps % n) / n).round(14))


def _radices(n: int) -> list[int] | None:
    """Factors of `n`, one for each pass, or None if it has too large a prime."""
    radices = []
    for radix in (*range(RADIX, 1, -1), *range(RADIX + 1, MAX_PRIME + 1)):
        while n % radix == 0:
            radices.append(radix)
            n //= radix
    return radices or [1] if n == 1 else None


def _bluestein(z: Tensor, n: int, bins: int) -> Tensor:
    """The transform as a convolution with a chirp, which transforms of a convenient length work out."""
    size = 1 << (2 * n - 2).bit_length()
    check_host_size(size, 2)
    chirp = _roots(np.arange(n, dtype=np.int64) ** 2, 2 * n)
    wrapped = np.concatenate([chirp, np.zeros(size - 2 * n + 1), chirp[:0:-1]]).conj() / size
    turns = _table(chirp)
    spectrum = _times(fft(_times(z, turns[: z.shape[1]]), size, size), fft(_table(wrapped)[None], size, size))
    return _times(_conjugate(fft(_conjugate(spectrum), size, bins)), turns[:bins])


def fft(z: Tensor, n: int, bins: int) -> Tensor:
    """The first `bins` bins of the transform of each row of `z`, which is cut or padded with zeros to length `n`."""
    check_host_size(n, 2)
    z = z[:, :n]
    if (radices := _radices(n)) is None:
        return _bluestein(z, n, bins)
    roots, gap = _table(_roots(np.arange(n), n)), n
    for radix in radices:
        gap //= radix
        uniforms = {"bins": n // (gap * radix), "radix": radix, "gap": gap}
        shape = len(z), n if gap > 1 else bins
        work = 4 * radix * shape[0] * shape[1]
        z = generate("fourier", shape, uint64, reads={"x": z, "roots": roots}, uniforms=uniforms, work=work)
    return z
