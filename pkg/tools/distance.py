"""How far one array is from another, as one number."""

from math import inf

import numpy as np

from ..dtypes import Array


def relative_error(got: Array, want: Array) -> float:
    """The largest difference, as a share of the largest finite magnitude expected. NaN is no distance from NaN."""
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return inf
    differs = (got != want) & ((got == got) | (want == want))
    if not differs.any():
        return 0.0
    with np.errstate(all="ignore"):
        distance = np.abs(got[differs].astype(np.float64) - want[differs]).max()
        error = distance / np.abs(want[np.isfinite(want)].astype(np.float64)).max(initial=0)
    # Wide integers can differ and yet round to the same float.
    return inf if np.isnan(error) else max(float(error), np.finfo(np.float64).tiny.item())
