"""Times work on the GPU: with timestamp queries, or else with the host's clock around single submissions."""

import time
from collections.abc import Awaitable, Callable, Sequence
from math import ceil
from typing import NamedTuple

from ..context import holding
from ..device.protocol import MOST_PASSES, TIMESTAMPS, Command
from ..execution.recording import Recording
from ..runtime.dispatch import Kernel, submitter
from ..runtime.gpu import Gpu, lock
from ..tensor import Tensor

LONG_ENOUGH = 0.005  # seconds; browsers round timestamps to a tenth of a millisecond
MOST_REPEATS = 256


class Span(NamedTuple):
    kernel: Kernel
    seconds: float


def has_timestamps(gpu: Gpu) -> bool:
    return TIMESTAMPS in gpu.adapter.features


async def _seconds(gpu: Gpu, passes: Sequence[Sequence[Command]]) -> list[float]:
    with lock:
        gpu.queue.flush()
    if not has_timestamps(gpu):
        return [await _submitted_alone(gpu, commands) for commands in passes]
    batches = [await gpu.device.time(passes[at : at + MOST_PASSES]) for at in range(0, len(passes), MOST_PASSES)]
    return [max(float(end - start), 0) / 1e9 for batch in batches for start, end in batch.reshape(-1, 2)]


async def _submitted_alone(gpu: Gpu, commands: Sequence[Command]) -> float:
    recorded = gpu.device.record(commands)
    await gpu.device.drain()
    start = time.perf_counter()
    with lock:
        gpu.device.submit([recorded])
    await gpu.device.drain()
    return time.perf_counter() - start


async def time_kernels(gpu: Gpu, run: Callable[[], Awaitable[object]]) -> list[Span]:
    """Call `run`, and time each kernel that it dispatches."""
    spans: list[Span] = []

    async def submit(parts: list[tuple[Kernel, int, Command]]) -> None:
        times = await _seconds(gpu, [[command] for *_, command in parts])
        for (kernel, first_group, _), seconds in zip(parts, times, strict=True):
            earlier = spans.pop().seconds if first_group else 0  # a long dispatch comes in parts
            spans.append(Span(kernel, earlier + seconds))

    with holding(submitter, submit):
        await run()
    return spans


class Job:
    """The kernels behind one tensor, ready to run again and again."""

    def __init__(self, gpu: Gpu, result: Tensor) -> None:
        self._gpu = gpu
        self._recording = Recording(gpu, [], [result])
        self._repeats = 1

    async def run(self) -> Tensor:
        """Compile and run them. Call this first."""
        await self._recording.build()
        (result,) = await self._recording.replay([])
        assert isinstance(result, Tensor)
        return result

    async def seconds(self) -> float:
        """The time of one run. A short job is repeated within a pass, where the clock's grain hardly shows."""
        while True:
            repeats, total = self._repeats, await self._repeated()
            if total >= LONG_ENOUGH / 2 or repeats == MOST_REPEATS:
                return total / repeats
            self._repeats = min(ceil(repeats * LONG_ENOUGH / max(total, LONG_ENOUGH / 32)), MOST_REPEATS)

    async def _repeated(self) -> float:
        times: list[float] = []

        async def submit(parts: list[tuple[Kernel, int, Command]]) -> None:
            times.extend(await _seconds(self._gpu, [[command for *_, command in parts] * self._repeats]))

        with holding(submitter, submit):
            await self._recording.replay([])
        return sum(times)
