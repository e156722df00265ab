"""Times this package beside ONNX Runtime, in the same way natively and in a browser."""

import statistics
import time
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from ..dtypes import Array

Provider = Literal["webgpu", "cpu"]  # of ONNX Runtime
Side = Literal["ours", Provider]
Run = Callable[[], Coroutine[Any, None, Sequence[Array]]]  # from arrays to arrays

# The CPU provider goes apart, since its threads keep spinning after a run and would slow a software adapter. Going
# first, it also loads ONNX Runtime's code, which is no more part of its first run than our imports are of ours.
_HEATS: tuple[tuple[Side, ...], ...] = ("cpu",), ("ours", "webgpu")


@dataclass(frozen=True)
class Timing:
    run: Run
    first: float  # seconds to open the model and run it once
    later: list[float] = field(default_factory=list)

    @property
    def median(self) -> float:
        return statistics.median(self.later)


async def time_sides(
    sides: Mapping[Side, Callable[[], Awaitable[Run]]],
    runs: int,
    check: Callable[[Side, Sequence[Array]], object],
    progress: Callable[[int, int], object] | None = None,
) -> dict[Side, Timing]:
    """Open each side and `check` its outputs. Then let them take turns, so that a busy moment slows them alike."""
    timings: dict[Side, Timing] = {}
    for heat in ([side for side in heat if side in sides] for heat in _HEATS):
        for side in heat:
            start = time.perf_counter()
            run = await sides[side]()
            outputs = await run()
            timings[side] = Timing(run, time.perf_counter() - start)
            check(side, outputs)
        for side in heat * runs:
            start = time.perf_counter()
            await timings[side].run()
            timings[side].later.append(time.perf_counter() - start)
            if progress:
                progress(sum(len(it.later) for it in timings.values()), runs * len(sides))
    return timings
