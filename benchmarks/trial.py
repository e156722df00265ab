"""A model with its inputs and the right answer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Feeds = dict[str, Array]
Model = bytes | Path | str  # A file may have external data beside it. In a browser, its URL stands for it.
Measure = Callable[[Array, Array], float]  # How far a result is from the right one.

FRAME, HOP, SLACK = 1024, 256, 2048  # Samples of sound.


def embedding_error(got: Array, want: Array) -> float:
    """One less the cosine between the mean token vectors of two encodings, for the worst text of a batch."""
    if got.shape != want.shape:
        return inf
    a, b = (x.mean(1, np.float64) for x in (got, want))
    return float(1 - ((a * b).sum(-1) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1)).min())


def spectral_error(got: Array, want: Array) -> float:
    """The relative distance between the spectrograms of two sounds.

    Like a listener, it ignores phase, and forgives a sound that comes a little early or late.
    """
    if abs(got.size - want.size) > SLACK:
        return inf
    frames = (np.lib.stride_tricks.sliding_window_view(x.ravel(), FRAME)[::HOP] for x in (got, want))
    a, b = (np.abs(np.fft.rfft(it * np.hanning(FRAME))) for it in frames)
    reach = SLACK // HOP + 1
    misses = [np.linalg.norm(a[max(at - reach, 0) : at + reach] - frame, axis=1).min() for at, frame in enumerate(b)]
    return float(np.linalg.norm(misses) / np.linalg.norm(b))


@dataclass(frozen=True)
class Cache:
    """Inputs that stay on the GPU from run to run. With any, only the first output is read back."""

    inputs: Sequence[str] = ()
    updates: Mapping[str, str] = field(default_factory=dict)  # For some of them, the output that overwrites it.


class WrongResultError(Exception):
    """Nothing is timed until it gives the right answer."""


@dataclass(frozen=True)
class Forfeit:
    """A race that did not take place, because the peer failed or its answer was wrong."""

    reason: str


@dataclass(frozen=True)
class Trial:
    name: str
    model: Model
    feeds: Feeds
    expected: Sequence[Array]
    tolerance: float
    peer_tolerance: float
    measure: Measure
    cache: Cache
    baseline: bool
    operator: str | None

    def check(self, runtime: str, outputs: Sequence[Array]) -> float:
        """The largest error, if it is within the tolerance."""
        errors = []
        for got, want in zip(outputs, self.expected, strict=True):
            errors.append(error := self.measure(got, want))
            if got.dtype != want.dtype or not error <= self.tolerance:  # True of NaN too.
                raise WrongResultError(
                    f"{self.name}: {runtime} gave {got.dtype} {got.shape} for {want.dtype} {want.shape}, "
                    f"off by {error:.2g}; the limit is {self.tolerance:g}"
                )
        return max(errors)
