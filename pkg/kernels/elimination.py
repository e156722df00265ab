"""Gaussian elimination with partial pivoting."""

import numpy as np

from ..dtypes import float32
from ..tensor import Tensor, full
from .arithmetic import equal, where
from .functions import absolute
from .gathering import take_along
from .launching import generate
from .pointwise import on_host
from .sorting import extreme_index


def determinants(x: Tensor) -> Tensor:
    """Of [count, n, n], in the computed type. Each step is parallel over all that is left of all the matrices."""
    count, dtype = len(x), x.dtype.computed
    if (y := on_host(lambda value: np.linalg.det(value.astype(np.float64)), [x], dtype, count)) is not None:
        return y
    product = full([count], 1, dtype)
    for left in reversed(range(x.shape[1])):
        column = x[:, :, 0].astype(dtype)
        pivots = extreme_index(absolute(column), 1, greatest=True)
        leads = take_along(column, pivots, 1)
        product *= where(equal(pivots, 0), leads, -leads)[:, 0]
        x = generate("eliminate", (count, left, left), float32, reads={"x": x, "pivots": pivots})
    return product
