"""One race, the same natively and in a browser."""

import statistics
import time
import types
from collections.abc import Awaitable, Callable, Coroutine, Generator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import onnx_wgsl as ow

from .trial import Array, Cache, Feeds, Trial

Provider = Literal["webgpu", "cpu"]
Run = Callable[[], Coroutine[Any, None, Sequence[Array]]]  # One run of a trial.
OpenPeer = Callable[[Trial, Provider], Awaitable[Run]]
Clock = Callable[[], float]


@dataclass(frozen=True)
class Race:
    trial: Trial
    stand_in: Trial | None
    schedule: str | None
    runs: int


@dataclass(frozen=True)
class Result:
    """Times are in seconds, and medians where a run repeats."""

    name: str
    peer_name: str
    adapter: str
    software: bool
    schedule: str
    ours: float
    peer: float
    cpu: float
    ours_first: float
    peer_first: float
    host: float
    dispatches: int
    bytes_bound: int
    peak_bytes: int
    shaders: int


def runner(session: ow.InferenceSession, feeds: Feeds, cache: Cache) -> Run:
    inputs: dict[str, Any] = {name: ow.Tensor(x) if name in cache.inputs else x for name, x in feeds.items()}
    names = [output.name for output in session.get_outputs()]

    async def run_with_cache() -> list[Array]:
        results = await session.run_async(None, inputs, on_gpu=True, donate=cache.updates)
        inputs.update({name: results[names.index(output)] for name, output in cache.updates.items()})
        return [await results[0].numpy_async()]

    return run_with_cache if cache.inputs else partial(session.run_async, None, inputs)


async def run_race(race: Race, open_peer: OpenPeer, host_clock: Clock) -> Result:
    """Call this in a new process or browser, so that the first runs find nothing compiled."""
    trial = race.trial
    # This also loads the peer's code, which is no more part of its first run than our imports are of ours.
    cpu = await _cpu_seconds(await open_peer(trial, "cpu"), race.runs)

    ow.configure(schedule=race.schedule, baseline=trial.baseline)
    start = time.perf_counter()
    run = runner(await ow.InferenceSession.create(trial.model), trial.feeds, trial.cache)
    outputs = await run()
    ours_first = time.perf_counter() - start
    trial.check("onnx-wgsl", outputs)

    gpu = await ow.connect()
    peer_trial = race.stand_in if race.stand_in and gpu.adapter.software else trial
    start = time.perf_counter()
    run_peer = await open_peer(peer_trial, "webgpu")
    peer_outputs = await run_peer()
    peer_first = time.perf_counter() - start
    replace(peer_trial, tolerance=peer_trial.peer_tolerance).check("ONNX Runtime", peer_outputs)

    ours, peer = [], []
    for _ in range(race.runs):
        ours.append(await _seconds(run()))
        peer.append(await _seconds(run_peer()))
    host = [await _busy_seconds(run(), host_clock) for _ in range(race.runs)]
    with ow.watch() as kernels:
        trial.check("a replay in onnx-wgsl", await run())

    return Result(
        name=trial.name,
        peer_name=peer_trial.name,
        adapter=f"{gpu.adapter.name}, {gpu.adapter.backend}",
        software=gpu.adapter.software,
        schedule=gpu.schedule.name,
        ours=statistics.median(ours),
        peer=statistics.median(peer),
        cpu=cpu,
        ours_first=ours_first,
        peer_first=peer_first,
        host=statistics.median(host),
        dispatches=len(kernels),
        bytes_bound=sum(kernel.bytes_bound for kernel in kernels),
        peak_bytes=gpu.pool.peak,
        shaders=len(gpu.pipelines),
    )


async def _cpu_seconds(run: Run, runs: int) -> float:
    """Timed apart, since the CPU provider's threads keep spinning after a run and would slow a software adapter."""
    await run()
    return statistics.median([await _seconds(run()) for _ in range(runs)])


async def _seconds(work: Awaitable[object]) -> float:
    start = time.perf_counter()
    await work
    return time.perf_counter() - start


@types.coroutine
def _busy_seconds(work: Coroutine[Any, None, object], clock: Clock) -> Generator[Any, None, float]:
    """Await `work`, counting only the time between its suspensions."""
    busy = 0.0
    while True:
        start = clock()
        try:
            awaited = work.send(None)
        except StopIteration:
            return busy + clock() - start
        busy += clock() - start
        yield awaited
