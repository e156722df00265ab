"""Indices as data."""

import numpy as np

from ..dtypes import int32, int64
from ..runtime.storage import HOST_LIMIT
from ..tensor import Tensor, constant
from .launching import generate


def count_to(size: int) -> Tensor:
    """0, 1, ... as int32. A short count is on the host, where shape arithmetic can use it."""
    if 4 * size <= HOST_LIMIT:
        return constant(np.arange(size), int32)
    return generate("count", (size,), int32, quads=True)


def checked_counts(x: Tensor, most: int, name: str) -> Tensor:
    """As int32. One that is negative or above `most` fails the run."""
    fault = f"{name} must be from 0 to {most}"
    return generate("bounded", x.shape, int32, reads={"x": x.astype(int64)}, uniforms={"most": most}, fault=fault)
