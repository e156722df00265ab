"""Random numbers without state: each is a hash of a key, the number of the run, and its own index."""

import os
from collections.abc import Sequence
from math import tau

import numpy as np

from ..dtypes import DType, float32, float64, uint64
from ..tensor import Tensor, constant
from .functions import cos, log, sqrt
from .launching import generate
from .pointwise import pointwise


def random_bits(shape: Sequence[int], seed: float | None, run: Tensor) -> Tensor:
    """A uint64 for each element."""
    key = np.frombuffer(os.urandom(8), np.uint64)[0] if seed is None else np.float64(seed).view(np.uint64)
    return generate("random", shape, uint64, reads={"run_number": run, "key": constant(key)})


def uniform(bits: Tensor, dtype: DType) -> Tensor:
    """In [0, 1), from the leading bits. The result is float64 if `dtype` is, and otherwise float32."""
    if dtype is float64:
        return pointwise(None, bits, dtype=float64, host=lambda value: (value >> 11) * 2.0**-53)
    return pointwise("f32({0}.y >> 8u) * 0x1p-24f", bits, dtype=float32)


def normal(bits: Tensor, dtype: DType) -> Tensor:
    """Standard normal, by the Box-Muller transform of the two words."""
    return sqrt(log(1 - uniform(bits, dtype)) * -2) * cos(uniform(pointwise("{0}.yx", bits), dtype) * tau)
