"""A model with its inputs and the right answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Feeds = dict[str, Array]


def relative_error(got: Array, want: Array) -> float:
    """The largest difference, as a share of the largest expected magnitude."""
    expected = want.astype(np.float64)
    return float(np.abs(got - expected).max() / np.abs(expected).max())


class WrongResultError(Exception):
    """Nothing is timed until it gives the right answer."""


@dataclass(frozen=True)
class Trial:
    name: str
    model: bytes
    feeds: Feeds
    expected: Sequence[Array]
    tolerance: float

    def check(self, runtime: str, outputs: Sequence[Array]) -> None:
        for got, want in zip(outputs, self.expected, strict=True):
            if (got.dtype, got.shape) != (want.dtype, want.shape):
                raise WrongResultError(
                    f"{self.name}: {runtime} gave {got.dtype} {got.shape}, not {want.dtype} {want.shape}"
                )
            error = relative_error(got, want)
            if not error <= self.tolerance:  # True of NaN too.
                raise WrongResultError(f"{self.name}: {runtime} is off by {error:.2g}; the limit is {self.tolerance:g}")
