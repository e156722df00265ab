"""One race, the same natively and in a browser."""

import statistics
import types
from collections.abc import Awaitable, Callable, Coroutine, Generator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import onnx_wgsl as ow
from onnx_wgsl.tools.race import Provider, Run, Side, time_sides

from .trial import Array, Cache, Feeds, Forfeit, Trial

OpenPeer = Callable[[Trial, Provider], Awaitable[Run]]
Clock = Callable[[], float]

SIDES: tuple[Side, ...] = "ours", "webgpu", "cpu"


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


def _caller(operator: str, feeds: Feeds) -> Run:
    async def call() -> list[Array]:
        return [await getattr(ow.ops, operator)(*feeds.values()).numpy_async()]

    return call


async def run_race(race: Race, open_peer: OpenPeer, host_clock: Clock) -> Result | Forfeit:
    """Call this in a new process or browser, so that the first runs find nothing compiled."""
    trial = race.trial
    ow.configure(schedule=race.schedule, baseline=trial.baseline)
    peer_trial = trial

    async def open_ours() -> Run:
        nonlocal peer_trial
        if trial.operator:
            return _caller(trial.operator, trial.feeds)
        session = await ow.InferenceSession.create(trial.model)
        peer_trial = race.stand_in if race.stand_in and session.gpu.adapter.software else trial
        return runner(session, trial.feeds, trial.cache)

    starting: Side | None = None  # The side that has been opened last, until its first result has passed.

    async def start(side: Side) -> Run:
        nonlocal starting
        starting = side
        return await (open_ours() if side == "ours" else open_peer(peer_trial if side == "webgpu" else trial, side))

    def check(side: Side, outputs: Sequence[Array]) -> None:
        nonlocal starting
        if side == "ours":
            trial.check("onnx-wgsl", outputs)
        elif side == "webgpu":
            replace(peer_trial, tolerance=peer_trial.peer_tolerance).check("ONNX Runtime", outputs)
        starting = None

    try:
        timings = await time_sides({side: partial(start, side) for side in SIDES}, race.runs, check)
    except Exception as error:
        if starting in (None, "ours"):
            raise
        reason = str(error).removeprefix(f"{peer_trial.name}: ").splitlines()[0]
        return Forfeit(f"Not raced, for the peer's failure on {trial.name}: {reason}")
    run, gpu = timings["ours"].run, await ow.connect()
    host = [await _busy_seconds(run(), host_clock) for _ in range(race.runs)]
    with ow.watch() as kernels:
        trial.check("a replay in onnx-wgsl", await run())

    return Result(
        name=trial.name,
        peer_name=peer_trial.name,
        adapter=f"{gpu.adapter.name}, {gpu.adapter.backend}",
        software=gpu.adapter.software,
        schedule=gpu.schedule.name,
        ours=timings["ours"].median,
        peer=timings["webgpu"].median,
        cpu=timings["cpu"].median,
        ours_first=timings["ours"].first,
        peer_first=timings["webgpu"].first,
        host=statistics.median(host),
        dispatches=len(kernels),
        bytes_bound=sum(kernel.bytes_bound for kernel in kernels),
        peak_bytes=gpu.pool.peak,
        shaders=len(gpu.pipelines),
    )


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
